"""careo check"""

from typing import Any

import click

from careo.cli.options.costs import cost_options
from careo.cli.options.fitting import plan_options
from careo.cli.options.models import model_options
from careo.cli.options.output import Output, file_output_options
from careo.cli.options.tables import table_options


@click.command("check")
@table_options
@model_options
@plan_options
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="Repeatable; the first decides the verdict.")
@cost_options
@click.option("--seed", "random_state", type=int, default=0, help="Seed of the splits.")
@file_output_options
def command(table: dict[str, Any], models: dict[str, Any], output: Output, **rest: Any) -> None:
    """Show how FILE is read, and what `careo compare` would do with it."""
    from careo.comparison.check import check

    output.show(check(**table, **models, **rest))
