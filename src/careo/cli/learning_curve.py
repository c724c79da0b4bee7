"""careo learning-curve"""

from typing import Any

import click

from careo.cli.options.fitting import analysis_options


def _numbers(text: str) -> list[int]:
    try:
        return [int(each) for each in text.split(",")]
    except ValueError:
        raise ValueError(f'"{text}" is not a list of whole numbers, such as 50,100,200.') from None


@click.command("learning-curve")
@analysis_options
@click.option("--sizes", type=_numbers, metavar="N,N", help="Numbers of training rows; by default five.")
def command(**arguments: Any) -> Any:
    """Measure error and variance against the number of rows of FILE, and say whether more would help."""
    from careo.analyses.learning_curve.result import learning_curve

    return learning_curve(**arguments)
