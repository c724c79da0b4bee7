"""careo bias-variance"""

from typing import Any

import click

from careo.cli.options.fitting import analysis_options


@click.command("bias-variance")
@analysis_options
@click.option(
    "--train-size", "n_train", type=int, help="Rows in a training set; by default as many as the loss allows."
)
def command(**arguments: Any) -> Any:
    """Split each model's loss on FILE into variance and bias² plus noise, and bound the noise."""
    from careo.analyses.bias_variance.result import bias_variance

    return bias_variance(**arguments)
