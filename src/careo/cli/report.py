"""careo report"""

import click

from careo.cli.output import Output, comparison_file_output_options


@click.command("report")
@click.argument("folder")
@comparison_file_output_options
def command(folder: str, output: Output) -> None:
    """Show the run that is stored in FOLDER, or write its report."""
    from careo.api.load import load

    output.show(load(folder))
