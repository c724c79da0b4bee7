"""The reference keeps up with what docstrings do not describe."""

from pathlib import Path

from careo.cli.main import COMMANDS
from careo.core.metrics import BUILT_IN

REFERENCE = (Path(__file__).parent.parent / "docs" / "reference.md").read_text("utf-8")


def test_every_metric_and_command_is_listed():
    names = [*BUILT_IN, *(f"careo {name}" for name in COMMANDS)]
    assert [name for name in names if f"`{name}`" not in REFERENCE] == []
