"""The reference keeps up with the code."""

import inspect
import re
from pathlib import Path

import careo
from careo.cli.main import COMMANDS
from careo.core.metrics import BUILT_IN

REFERENCE = (Path(__file__).parent.parent / "docs" / "reference.md").read_text("utf-8")


def test_every_public_name_argument_metric_and_command_is_listed():
    members = [name for name in dir(careo.Comparison) if not name.startswith("_")]
    commands = [f"careo {name}" for name in COMMANDS]
    names = [*careo.__all__, *members, *inspect.signature(careo.compare).parameters, *BUILT_IN, *commands]
    assert [name for name in names if not re.search(rf"`(careo\.)?{name}[`(]", REFERENCE)] == []
