"""Users' names and values: finding one as it was typed, and quoting one in a message."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from careo.core.errors import unknown

_LONGEST_QUOTE = 60
_MOST_NAMED = 6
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
    raise unknown(kind, printable(name), map(printable, known), where)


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


def printable(value: object) -> str:
    """Short, and with control characters spelled out, so that it cannot steer a terminal."""
    text = str(value)
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def first_few(values: Sequence[object]) -> str:
    return ", ".join(map(printable, values[:_MOST_NAMED])) + ", ..." * (len(values) > _MOST_NAMED)


def quoted(value: object) -> str:
    return f'"{printable(value)}"'
