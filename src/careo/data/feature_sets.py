"""Named sets of columns, as `features=` and `importance` take them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

from careo.core.errors import InputError
from careo.core.names import as_list, position_of, quoted

Sets: TypeAlias = dict[str, tuple[Hashable, ...]]


def named_sets(
    sets: Mapping[Any, Any], names: Sequence[Hashable] | None, where: str = ""
) -> dict[str, tuple[int, ...]]:
    """Each set's positions among the names, in the order given."""
    if names is None:
        raise InputError("sets of columns need a table, but X has no columns.")
    if not sets:
        raise InputError('no set of columns was given. Name some, like {"base": ["age", "income"]}.')
    places, found = {name: position for position, name in enumerate(names)}, {}
    for label, columns in sets.items():
        if not str(label).strip() or str(label) in found:
            raise InputError(f"each set of columns needs a name of its own; got {quoted(label)}.")
        # A set has no order of its own, and a model may depend on the order of its columns.
        listed = sorted(columns, key=str) if isinstance(columns, set | frozenset) else as_list(columns)
        if not listed:
            raise InputError(f"the set {quoted(label)} is empty. List its columns, or leave it out.")
        own = (
            places[name] if isinstance(name, Hashable) and name in places else position_of(name, names, where=where)
            for name in listed
        )
        found[str(label)] = tuple(dict.fromkeys(own))
    return found


def sets_of_names(sets: Mapping[Any, Any], names: Sequence[Hashable] | None) -> Sets:
    """The same, with each column's name as the table spells it."""
    found = named_sets(sets, names)
    assert names is not None
    return {label: tuple(names[position] for position in positions) for label, positions in found.items()}


def all_columns(sets: Sets) -> list[Hashable]:
    return list(dict.fromkeys(name for own in sets.values() for name in own))


def sets_left(sets: Sets, names: Sequence[Hashable]) -> Sets:
    """Without the columns that were dropped."""
    kept = set(names) if sets else set()
    left = {label: tuple(name for name in own if name in kept) for label, own in sets.items()}
    for label, own in left.items():
        if not own:
            raise InputError(f"every column of the set {quoted(label)} is dropped. Leave the set out.")
    return left
