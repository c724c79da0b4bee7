"""How small results show in a notebook: to the digits that mean something, not to sixteen."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

_DIGITS = 4


def short_repr(result: Any) -> str:
    """For a dataclass or a named tuple. A field that has its default is left out."""
    if is_dataclass(result):
        values = {each.name: getattr(result, each.name) for each in fields(result)}
        for each in fields(result):
            if each.default is not MISSING and values[each.name] == each.default:
                del values[each.name]
    else:
        values = result._asdict()
    return f"{type(result).__name__}({', '.join(f'{name}={_rounded(value)!r}' for name, value in values.items())})"


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        # Whole digits all stay: 1278000.0 would pass for an exact figure.
        return float(f"{value:.0f}" if 10**_DIGITS <= abs(value) < 1e15 else f"{value:.{_DIGITS}g}")
    if isinstance(value, Mapping):
        return {key: _rounded(each) for key, each in value.items()}
    return [_rounded(each) for each in value] if isinstance(value, list) else value
