"""careo importance"""

from typing import Any

import click

from careo.cli.options.costs import cost_options
from careo.cli.options.fitting import plan_options, worker_options
from careo.cli.options.models import model_options
from careo.cli.options.output import Output, file_output_options
from careo.cli.options.tables import list_option, sets_of_columns, table_options
from careo.core.errors import InputError
from careo.core.names import listed_names


@click.command("importance")
@table_options
@model_options
@click.option("--use", metavar="MODEL", help="Which of several models to study; by default the recommended one.")
@list_option("--columns", "Leave out only these, each in turn.")
@click.option("--together", multiple=True, metavar="NAME=A,B", help="Leave out this group of columns. Repeatable.")
@plan_options
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="What the loss is measured in.")
@cost_options
@click.option("--no-findings", "findings", flag_value=False, default=True, help="Skip the findings.")
@worker_options
@click.option("--store", metavar="DIR", help="Keep the fits here, as compare's -o does; a rerun resumes.")
@file_output_options
def command(
    table: dict[str, Any],
    models: dict[str, Any],
    workers: dict[str, Any],
    use: str | None,
    columns: tuple[str, ...],
    together: tuple[str, ...],
    output: Output,
    **rest: Any,
) -> None:
    """Measure what a model loses when it is trained without each column of FILE."""
    from careo.comparison.check import check
    from careo.comparison.compare import compare
    from careo.comparison.importance.compute import require_known

    names = table["X"].columns
    asked: Any = listed_names(columns, names) if columns else None
    if together:
        groups = sets_of_columns(together, names, "--together")
        if clashes := groups.keys() & set(asked or ()):
            raise InputError(f'"{min(clashes)}" names both a column and a group. Give the group another name.')
        asked = {name: [name] for name in asked or ()} | groups
    if asked is not None or use is not None:
        planned = check(**table, **models, cv=rest["cv"], metrics=rest["metrics"])
        require_known(planned._experiment, use, asked)
    output.show(compare(**table, **models, **workers, **rest).importance(use, asked))
