"""careo compare"""

from dataclasses import replace
from typing import Any

import click

from careo.cli.options.costs import cost_options
from careo.cli.options.fitting import plan_options, worker_options
from careo.cli.options.models import model_options
from careo.cli.options.output import Output, comparison_output_options
from careo.cli.options.tables import table_options
from careo.render.literal import tell
from careo.render.translator import Translator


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
@cost_options
@click.option("--race", is_flag=True, help="Stop spending splits on models that are clearly beaten.")
@click.option("--no-findings", "findings", flag_value=False, default=True, help="Skip the findings.")
@worker_options
@click.option("-o", "--output", "store", metavar="DIR", help="Keep the run and report.html here; a rerun resumes.")
@comparison_output_options
def command(
    table: dict[str, Any],
    models: dict[str, Any],
    workers: dict[str, Any],
    store: str | None,
    output: Output,
    **rest: Any,
) -> None:
    """Compare models on many identical splits of FILE."""
    from careo.comparison.compare import compare

    workers["progress"] = replace(workers["progress"], show_result=output.show_unfinished)
    try:
        result = compare(**table, **models, **workers, **rest, store=store)
    except KeyboardInterrupt:
        if store is not None:
            tell(Translator(output.lang)("runs.kept", folder=store))
        raise
    output.show_new(result, store)
