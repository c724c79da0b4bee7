"""Options that name a table and its columns. The command gets `X`, `y` and the like for the Python call."""

from typing import Any

import click

from careo.cli.options import bundle


def _table(file: str, target: str, task: str | None, classes: str | None) -> dict[str, Any]:
    from careo.reading.table import read_table

    return {
        "X": read_table(file),
        "y": target,
        "task": task,
        "classes": classes.split(",") if classes else None,
    }


table_options = bundle(
    "table",
    _table,
    click.argument("file"),
    click.option("--target", required=True, metavar="COLUMN", help="What to predict."),
    click.option("--task", type=click.Choice(["classification", "regression"])),
    click.option("--classes", metavar="A,B", help="Keep only the rows of these classes."),
)
