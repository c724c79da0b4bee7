"""Users' names and values: finding one as it was typed, and quoting one in a message."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from careo.core.errors import unknown

_LONGEST_QUOTE = 60
# Controls, line separators, overrides of the writing direction, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_PARTS = 20
"""Of one name that holds commas."""


def folded(name: object) -> str:
    """Without the differences that people do not mean: letter case, spacing and the form of accents."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def position_of(name: object, known: Sequence[Hashable], kind: str = "column", where: str = "") -> int:
    """Where `name` is among the known ones: as written, else as the only one that differs in case or spacing."""
    for form in (str, folded):
        wanted = form(name)
        matches = [position for position, each in enumerate(known) if form(each) == wanted]
        if len(matches) == 1:
            return matches[0]
    raise unknown(kind, shortened(name), map(shortened, known), where)


def listed_names(lists: Iterable[str], known: Iterable[object]) -> list[str]:
    """The names in lists as they were typed. Commas part them, except inside a known name."""
    whole, names = {folded(each) for each in known}, []
    for typed in lists:
        parts = typed.split(",")
        while parts:
            n = next((n for n in range(min(len(parts), _MOST_PARTS), 1, -1) if folded(",".join(parts[:n])) in whole), 1)
            names.append(",".join(parts[:n]).strip())
            del parts[:n]
    return [name for name in names if name]


def possible_names(lists: Iterable[str]) -> tuple[str, ...]:
    """Whatever `listed_names` may give, before any names are known."""
    cut = [typed.split(",") for typed in lists]
    runs = (parts[i : i + n + 1] for parts in cut for i in range(len(parts)) for n in range(_MOST_PARTS))
    return tuple(dict.fromkeys(map(",".join, runs)))


def as_list(values: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def printable(text: str, *, lines: bool = False) -> str:
    """Control characters become visible escapes. With `lines`, line breaks are kept."""
    if lines:
        return "\n".join(map(printable, text.split("\n")))
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(value: object) -> str:
    """Printable, and short enough to stand in a message."""
    text = str(value)
    return printable(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "...")


def examples(items: Any, count: int | None = None, *, most: int = 3) -> str:
    """The first few, and how many more there are. `count` is the number of all, if `items` has only some."""
    more = (len(items) if count is None else count) - most
    listed = ", ".join(map(shortened, items[:most]))
    return f"{listed} and {more:,} more" if more > 0 else listed


def quoted(value: object) -> str:
    return f'"{shortened(value)}"'


def as_texts(values: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(values)))


def telling_name(target: object) -> str:
    """The target's name, or nothing if that is only "y" or a position."""
    name = str(target)
    return name if name != "y" and any(map(str.isalpha, name)) else ""
