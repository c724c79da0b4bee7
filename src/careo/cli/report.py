"""careo report"""

import click

from careo.cli.options.output import Output, comparison_file_output_options


@click.command("report")
@click.argument("folder")
@comparison_file_output_options
def command(folder: str, output: Output) -> None:
    """Show the run that is stored in FOLDER, or write its report."""
    from careo.comparison.result import load

    output.show_stored(load(folder))
