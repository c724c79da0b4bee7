"""careo simulate"""

from pathlib import Path
from typing import Any

import click

from careo.cli.options.fitting import worker_options
from careo.cli.options.models import model_options
from careo.cli.options.output import Output, file_output_options
from careo.core.errors import InputError

_ROWS, _NOISE_SD = 60, 0.3
_ON_A_LINE, _IN_SPACE = "poly:degree=1..9", ["linear", "knn", "tree"]


@click.command("simulate")
@click.option(
    "--truth",
    default="sine",
    metavar="NAME|FILE.py",
    help="sine (the default), bump, step, line, flat or friedman; or a Python file that defines truth(X), "
    "and if you like inputs, noise_sd and at.",
)
@click.option("--rows", "n", type=int, help=f"Rows in each sample; by default {_ROWS}.")
@click.option("--noise-sd", type=float, help=f"Standard deviation of the noise; by default {_NOISE_SD}.")
@click.option("--fixed", is_flag=True, help="Keep the same evenly spread inputs in every sample.")
@click.option("--replicates", type=int, default=2000, show_default=True, help="Number of samples.")
@model_options
@worker_options
@file_output_options
def command(
    truth: str,
    fixed: bool,
    replicates: int,
    models: dict[str, Any],
    workers: dict[str, Any],
    output: Output,
    **given: Any,
) -> None:
    """Fit models to many samples from a known truth, and measure bias², variance and noise apart.

    Without --model, these are polynomials of degree 1 to 9; with several inputs, linear, knn and tree.
    """
    from careo.analyses.simulation.result import simulate
    from careo.analyses.simulation.world import fixed_inputs, width_of

    world: dict[str, Any] = {"noise_sd": _NOISE_SD, **_world(truth)}
    world |= {key: value for key, value in given.items() if value is not None}
    if callable(world["inputs"]):
        world.setdefault("n", _ROWS)
        if fixed:
            world["inputs"] = fixed_inputs(world["inputs"], world["n"], workers["random_state"])
    if models["models"] == "auto":
        models["models"] = _ON_A_LINE if width_of(world["inputs"], world.get("n")) == 1 else _IN_SPACE
    output.show(simulate(**models, **world, replicates=replicates, **workers))


def _world(truth: str) -> dict[str, Any]:
    from careo.analyses.simulation.world import TRUTHS, named_truth
    from careo.cli.options.models import run_file

    if not truth.lower().endswith(".py"):
        named = named_truth(truth)
        return {"truth": named.function, "inputs": named.inputs}
    if not Path(truth).is_file():
        raise InputError(f"there is no file {truth}. Check the path.")
    names = run_file(Path(truth))
    if "truth" not in names:
        raise InputError(f"{truth} does not define `truth`. Add a function such as: def truth(X): return X[:, 0] ** 2")
    own = {key: names[key] for key in ("truth", "inputs", "noise_sd", "at") if key in names}
    return {"inputs": TRUTHS["line"].inputs} | own
