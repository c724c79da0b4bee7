"""How large and how small a figure may be: variances of scores, and products of those, must fit in floating point."""

from careo.core.errors import InputError

LARGEST_SCORE = 1e70
LARGEST_VALUE = 1e30
"""Of a target or a weight. Its square is still a score."""


def require_workable_size(size: float, what: str, largest: float) -> None:
    if size and not 1 / largest < size < largest:
        raise InputError(
            f"{what} has values of about {size:.0e}, too {'large' if size > 1 else 'small'} to compute intervals "
            f"with. Rescale it to between {1 / largest:.0e} and {largest:.0e}."
        )
