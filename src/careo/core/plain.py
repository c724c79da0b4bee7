"""Values as strict JSON holds them, and notes for the user that are made of those."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Note:
    key: str
    """`topic.name` of a message in the catalogues."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values, so that a stored run keeps them."""


def plain(value: Any) -> Any:
    """Lists, dicts, text and finite numbers only; NaN and infinities become None."""
    if type(value).__module__.startswith("numpy") and hasattr(value, "tolist"):
        value = value.tolist()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
