"""What a rule reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from careo.core.reprs import short_repr

Severity: TypeAlias = Literal["info", "warning", "critical"]
"""A critical finding changes the answer, and stands in the verdict."""


@dataclass(frozen=True)
class Finding:
    """Something that may make a comparison's scores mislead.

    Attributes
    ----------
    code : str
        Its kind, such as "duplicate-rows". `careo explain CODE` gives the reasoning.
    severity : {"info", "warning", "critical"}
        A critical finding changes the answer, and stands in the verdict.
    models : list of str
        The models that it concerns.
    columns : list
        The columns that it concerns.
    values : dict
        The figures behind it, as plain JSON values.
    """

    code: str
    severity: Severity
    models: list[str] = field(default_factory=list)
    columns: list[Any] = field(default_factory=list)
    values: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return short_repr(self)
