"""careo report"""

from dataclasses import replace

import click

from careo.cli.options.output import Output, comparison_file_output_options


@click.command("report")
@click.argument("folder")
@click.option("--metric", metavar="NAME", help="Judge by this metric, from the kept predictions. Nothing is fitted.")
@comparison_file_output_options
def command(folder: str, metric: str | None, output: Output) -> None:
    """Show the run that is stored in FOLDER, or write its report."""
    from careo.comparison.result import load

    replace(output, metric=metric).show_stored(load(folder))
