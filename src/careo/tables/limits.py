"""The stated limits. docs/tables.md lists them."""

import sys

from careo.core.errors import InputError

MOST_BYTES = 2 * 2**30 - 1
"""Of a file, after unpacking."""
MOST_EXPANSION = 250
"""Unpacked size over packed size, for content past `ALWAYS_UNPACKED`. Tables seldom pass 50."""
ALWAYS_UNPACKED = 64 * 2**20
MOST_COLUMNS = 100_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_CLASSES = 1000
FEWEST_ROWS = 4
_MEMORY_A_BYTE = 5


def require_size(n_bytes: int, name: str, packed: int | None = None) -> None:
    if n_bytes > MOST_BYTES:
        raise InputError(f"{name} holds more than the limit of 2 GiB. Use a sample of its rows.")
    if packed is not None and n_bytes > max(ALWAYS_UNPACKED, MOST_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which is the limit. If it really is a table, "
            "unpack it yourself first."
        )
    if n_bytes * _MEMORY_A_BYTE > (cap := memory_cap()):
        raise InputError(
            f"{name} is too large to read within this process's limit of {cap / 2**20:,.0f} MiB of memory. "
            "Raise that limit, or use a sample of the rows."
        )


def require_shape(n_rows: int, n_columns: int, name: str, most_cells: int = MOST_CELLS) -> None:
    if n_columns > MOST_COLUMNS:
        raise InputError(f"{name} has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer.")
    if n_rows * n_columns > most_cells:
        raise InputError(
            f"{name} spans {n_rows:,} rows by {n_columns:,} columns, and the limit is {most_cells:,} cells. "
            "Delete any stray cells, or use a sample of the rows."
        )


def memory_cap() -> float:
    if sys.platform == "win32":
        return float("inf")
    import resource

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((cap for cap in caps if cap > 0), default=float("inf"))
