"""careo by"""

from typing import Any

import click

from careo.cli.options.output import Output, file_output_options
from careo.cli.options.tables import read_column, reading_options


@click.command("by")
@click.argument("run")
@click.option(
    "--data",
    required=True,
    multiple=True,
    metavar="FILE",
    help="The table that has the column. If the run had a holdout, name that file next.",
)
@click.option("--column", required=True, metavar="COLUMN", help="Its values are the segments. It need be no feature.")
@click.option("--row", metavar="COLUMN", help="For an imported run: the column of the rows' ids.")
@click.option("--metric", metavar="NAME", help="By default, the one that decides the run's verdict.")
@reading_options
@file_output_options
def command(
    run: str,
    data: tuple[str, ...],
    column: str,
    row: str | None,
    metric: str | None,
    reading: dict[str, Any],
    output: Output,
) -> None:
    """Score the models of the folder RUN in each segment of the rows. Nothing is fitted."""
    from careo.comparison.result import load, run_of
    from careo.comparison.segments.values import in_order_of_ids

    result = load(run)
    if row is not None and run_of(result).origin.source == "fits":
        raise click.UsageError("--row is for imported runs. This one goes by the order of the table that it compared.")
    values = read_column(data, column, row, reading)
    output.show(result.by(values if row is None else in_order_of_ids(values, run_of(result)), metric))
