"""What a rule reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Severity: TypeAlias = Literal["info", "warning", "critical"]
"""A critical finding changes the answer, and stands in the verdict."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    models: list[str] = field(default_factory=list)
    columns: list[Any] = field(default_factory=list)
    values: Mapping[str, Any] = field(default_factory=dict)
    """The figures behind it, as plain JSON values."""
