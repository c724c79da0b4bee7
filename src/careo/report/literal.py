"""Users' text stays text, wherever it is shown."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# Controls, line separators, overrides of the writing direction, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")


def printable(text: str, *, lines: bool = False) -> str:
    """Control characters become visible escapes. With `lines`, line breaks are kept."""
    if lines:
        return "\n".join(map(printable, text.split("\n")))
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def spreadsheet_text(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    if isinstance(value, str) and _FORMULA.match(value.lstrip("'")) and not _NUMBER.fullmatch(value.lstrip("'")):
        return f"'{value}"
    return value


def spreadsheet_frame(frame: "pd.DataFrame") -> "pd.DataFrame":
    """A copy whose cells and column names cannot become formulas, nor steer a terminal. The index is not looked at."""

    def literal(value: Any) -> Any:
        return printable(spreadsheet_text(value)) if isinstance(value, str) else value

    safe = frame.rename(columns=literal)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, column.astype(object).map(literal).to_numpy())
    return safe
