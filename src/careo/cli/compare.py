"""careo compare"""

from typing import Any

import click

from careo.cli.models import model_options
from careo.cli.output import Output, comparison_output_options
from careo.cli.plans import plan_options
from careo.cli.tables import table_options
from careo.cli.workers import Storage, store_option, worker_options


@click.command("compare")
@table_options
@model_options
@plan_options
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Such as auc or mae. Repeatable; the first decides the verdict.",
)
@click.option("--race", is_flag=True, help="Stop spending splits on models that are clearly beaten.")
@click.option("--no-findings", "findings", flag_value=False, default=True, help="Skip the findings.")
@worker_options
@store_option
@comparison_output_options
def command(
    table: dict[str, Any], models: dict[str, Any], workers: dict[str, Any], store: Storage, output: Output, **rest: Any
) -> None:
    """Compare models on many identical splits of FILE."""
    from careo.api.compare import compare

    store.show(output, lambda **given: compare(**table, **models, **workers, **rest, **given))
