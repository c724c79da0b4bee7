"""Options that name a table and its columns. The command gets `X`, `y` and the like for the Python call."""

from typing import Any

import click

from careo.cli.options import bundle


def _table(file: str, target: str, holdout: str | None, **options: Any) -> dict[str, Any]:
    from careo.reading.table import read_table

    for key in ("features", "drop", "categorical", "classes", "na"):
        options[key] = [part for each in options[key] for part in each.split(",")] or None
    if holdout:
        options["holdout"] = (read_table(holdout), target)
    return {"X": read_table(file), "y": target, **{key: value for key, value in options.items() if value is not None}}


def _columns(flag: str, help: str) -> Any:
    return click.option(flag, multiple=True, metavar="A,B", help=help)


table_options = bundle(
    "table",
    _table,
    click.argument("file"),
    click.option("--target", required=True, metavar="COLUMN", help="What to predict; from 0 if there is no header."),
    click.option("--task", type=click.Choice(["classification", "regression"]), help="By default, the target decides."),
    _columns("--features", "Use only these columns."),
    _columns("--drop", "Leave these columns out."),
    _columns("--categorical", "Treat these columns as categories."),
    _columns("--classes", "Keep only the rows of these classes."),
    click.option("--positive", metavar="LABEL", help="The positive class, of two."),
    click.option("--weight", "sample_weight", metavar="COLUMN", help="Each row's weight in fit and score."),
    click.option("--group", "groups", metavar="COLUMN", help="Rows that share this stay on one side of a split."),
    click.option("--time", metavar="COLUMN", help="Train on the past and test on what follows."),
    click.option("--gap", type=int, metavar="N", help="Distinct times left out between training and test."),
    click.option("--holdout", metavar="FILE", help="Your own test rows: scored, then pooled and split again."),
    click.option("--na", multiple=True, metavar="VALUE", help="A value that stands for missing. Repeatable."),
)
