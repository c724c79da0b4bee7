"""careo gate"""

from typing import Any

import click

from careo.cli.options.output import Output, file_output_options
from careo.core.errors import InputError


@click.command("gate")
@click.argument("run")
@click.option("--new", required=True, metavar="MODEL", help="The model that wants to pass.")
@click.option("--old", required=True, metavar="MODEL", help="The model that it would replace.")
@click.option("--margin", type=float, help="How much worse it may be, in the metric's units. Else it must be better.")
@click.option("--metric", metavar="NAME", help="By default, the one that decides the run's verdict.")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
@file_output_options
def command(run: str, markdown: bool, output: Output, **rest: Any) -> int:
    """Pass or fail a new model against an old one, in the folder RUN.

    Exits with 0 for a pass, 1 for a fail, 3 if the data cannot tell, and 2 for bad input.
    """
    from careo.comparison.gate import gate

    if markdown and output.as_json:
        raise InputError("choose --json or --markdown. To have both, write one to a file: -o gate.md.")
    result = gate(run, **rest)
    output.show_stored(result, markdown=markdown)
    return result.exit_code
