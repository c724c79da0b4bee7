"""A fact for the user that the report words in their language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Note:
    key: str
    """`topic.name` of a message in the catalogues."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values, so that a stored run keeps them."""
