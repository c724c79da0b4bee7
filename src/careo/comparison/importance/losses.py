"""What a model loses without some columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Loss:
    name: Hashable
    kind: Literal["column", "group", "cluster"]
    """A group is the user's, and a cluster is of columns that can stand in for each other."""
    columns: tuple[Hashable, ...]
    loss: float
    low: float
    high: float
    p_value: float
    """Corrected for the number of columns."""
    matters: bool
    reason: str
    """Why there is no interval, if there is none."""
    failure: str = ""
