"""The stated limits. docs/tables.md lists them."""

MOST_BYTES = 2 * 2**30 - 1
"""Of a file, after unpacking."""
MOST_EXPANSION = 1000
"""Unpacked size over packed size, for content past `ALWAYS_UNPACKED`. Tables seldom pass 50."""
ALWAYS_UNPACKED = 64 * 2**20
MOST_COLUMNS = 100_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_CLASSES = 1000
FEWEST_ROWS = 4
