"""Options that the analyses of a table share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from careo.cli.models import model_options
from careo.cli.output import Output, file_output_options
from careo.cli.plans import plan_options
from careo.cli.tables import table_options
from careo.cli.workers import worker_options


def analysis_options(analyse: Callable[..., Any]) -> Callable[..., None]:
    """`analyse` gets the keyword arguments of the Python call, and returns the result to show."""

    @table_options
    @model_options
    @plan_options
    @click.option("--loss", metavar="NAME", help="mse for numbers; error (the default), brier or log_loss for classes.")
    @click.option("--no-findings", "findings", flag_value=False, default=True, help="Skip the checks on the data.")
    @worker_options
    @file_output_options
    @wraps(analyse)
    def command(
        table: dict[str, Any], models: dict[str, Any], workers: dict[str, Any], output: Output, **rest: Any
    ) -> None:
        output.show(analyse(**table, **models, **workers, **rest))

    return command
