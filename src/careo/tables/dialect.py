"""What the user said about how a file is written."""

from dataclasses import dataclass

from careo.core.errors import InputError, unknown
from careo.core.names import quoted
from careo.tables.dates import ORDERS, Order
from careo.tables.numbers import MARKS, Mark

MAYBE_GAPS = "careo_maybe_gaps"
"""In a frame's `attrs`: the columns in which its file has a word such as NA, and nothing to show what that means."""
WEIGHTS = "careo_weights"
"""In a frame's `attrs`: the column that holds the weights which its file gave the rows."""

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
"""In order of preference: a comma or a space is the likeliest to stand inside a value."""


@dataclass(frozen=True)
class Dialect:
    """None is for careo to guess."""

    sep: str | None = None
    decimal: Mark | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | int | None = None
    dates: Order | None = None
    encoding: str | None = None
    na: tuple[str, ...] = ()
    text: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.sep is not None and (len(str(self.separator).encode()) != 1 or self.sep in '"\r\n\0'):
            raise InputError(f'the separator is one plain character, "tab" or "space"; got {quoted(self.sep)}.')
        if self.decimal not in (None, *MARKS):
            raise InputError(f'the decimal mark is "." or ","; got {quoted(self.decimal)}.')
        if not isinstance(self.header, bool | None):
            raise InputError(f"header is True or False; got {quoted(self.header)}. For lines above it, use skip.")
        if self.skip is not None and (not isinstance(self.skip, int) or self.skip < 0):
            raise InputError(f"skip is a number of lines, from 0; got {quoted(self.skip)}.")
        if self.dates not in (None, *ORDERS):
            raise unknown("date order", self.dates, ORDERS)

    @property
    def separator(self) -> str | None:
        return None if self.sep is None else {**SEPARATORS, "\\t": "\t", "\\s+": " "}.get(self.sep, self.sep)
