"""How a run was made."""

import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, TypeAlias

from careo.core.target import Task

_LIBRARIES = {
    "careo": "careo",
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "polars": "polars",
    "scikit-learn": "sklearn",
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
}


Source: TypeAlias = Literal["fits", "predictions", "item-scores", "scores", "search"]
"""What a run was made from: careo's own fits, or results that were made elsewhere."""


@dataclass(frozen=True)
class Origin:
    """The names of the fields are keys of a stored run's manifest."""

    source: Source = "fits"
    seed: int | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    command: str | None = None
    """The command line that made the run, if any did."""
    scale: bool = True
    findings: bool = True
    seeds: bool = False
    """Whether the splits are one test set under several training seeds."""
    stand_ins: bool = False
    """Whether some rows were only named as training rows, so that their truth is not known."""
    task: Task | None = None
    """For a run without a target: the task that its metric implies."""

    @property
    def has_target(self) -> bool:
        """False for a run of scores, whose rows are only counted."""
        return self.source in ("fits", "predictions")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})


def library_versions() -> dict[str, str]:
    """Of those in use."""
    versions = {name: sys.modules[module].__version__ for name, module in _LIBRARIES.items() if module in sys.modules}
    return versions | {"Python": platform.python_version()}
