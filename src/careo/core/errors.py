"""The error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or the arguments cannot be used. The message names the cause and the remedy."""


def unknown(kind: str, name: object, known: Iterable[object], where: str = "") -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        remedy = f'Did you mean "{by_folded[nearest[0]]}"?'
    else:
        remedy = f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
    return InputError(f'no {kind} "{name}"{f" in {where}" if where else ""}. {remedy}')
