"""careo optimism"""

from typing import Any

import click

from careo.cli.options.fitting import analysis_options
from careo.cli.options.output import Output, file_output_options


@click.command("optimism")
@click.option("--rows", "n", type=int, required=True, help="Number of training rows.")
@click.option("--noise-sd", type=float, default=1.0, show_default=True, help="σ, the noise's standard deviation.")
@click.option("--gap", type=float, help="The gap to afford, in the units of σ²; by default 0.1σ².")
@file_output_options
def _without_data(output: Output, **arguments: Any) -> None:
    """Give least squares' exact training and test errors, and the parameters that so many rows afford."""
    from careo.analyses.optimism.exact import optimism_curve

    output.show(optimism_curve(**arguments))


class _WithOrWithoutData(click.Command):
    def make_context(self, info_name: str | None, args: list[str], *rest: Any, **extra: Any) -> click.Context:
        if any(argument.partition("=")[0] == "--rows" for argument in args):
            return _without_data.make_context(info_name, args, *rest, **extra)
        return super().make_context(info_name, args, *rest, **extra)


@click.command("optimism", cls=_WithOrWithoutData)
@analysis_options
@click.option("--noise-sd", type=float, help="σ, if known; by default it is estimated.")
@click.option("--replicates", type=int, default=100, show_default=True, help="Simulated fits; 0 also skips .632+.")
def command(**arguments: Any) -> Any:
    """Measure how far training error understates test error on FILE.

    With no data, `careo optimism --rows N [--noise-sd SD] [--gap GAP]` gives least squares' exact curves,
    and the parameters that N rows afford.
    """
    from careo.analyses.optimism.result import optimism

    return optimism(**arguments)
