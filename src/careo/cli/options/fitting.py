"""Options that choose the splits, and how fits are run."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from careo.cli.options import bundle
from careo.cli.options.models import model_options
from careo.cli.options.output import Output, file_output_options
from careo.cli.options.tables import table_options
from careo.core.errors import InputError
from careo.render.progress import Progress

_SECONDS_TO_CONNECT = 10


def _cv(folds: int | None, splits: int | None, test_size: float | None, loo: bool) -> Any:
    from careo.data.plans.choose import MonteCarlo

    random = splits is not None or test_size is not None
    if (folds is not None) + random + loo > 1:
        raise InputError("choose one plan: --folds, --loo, or --splits with --test-size.")
    if random:
        return MonteCarlo(MonteCarlo.splits if splits is None else splits, test_size)
    return "loo" if loo else folds


plan_options = bundle(
    "cv",
    _cv,
    click.option("--folds", type=int, help="One round of k-fold, instead of repeated 10-fold."),
    click.option("--splits", type=int, help="This many random splits."),
    click.option("--test-size", type=float, help="Share or number of test rows in a random split."),
    click.option("--loo", is_flag=True, help="Leave one row, or one group, out."),
)


def _workers(scheduler: str | None, progress: bool | None, **given: Any) -> dict[str, Any]:
    lang = click.get_current_context().params.get("lang")
    executor = None if scheduler is None else _connect(scheduler)
    return given | {"executor": executor, "progress": Progress(progress, lang)}


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install "careo[dask]"') from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'no Dask scheduler answers at "{address}" ({error}). Give the address that `dask scheduler` prints.'
        ) from None
    click.get_current_context().call_on_close(client.close)
    return client


worker_options = bundle(
    "workers",
    _workers,
    click.option("--seed", "random_state", type=int, default=0, help="Seed of the splits and the fits."),
    click.option("--jobs", "n_jobs", type=int, default=-1, help="Cores to use; all by default."),
    click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Stop any one fit that takes longer."),
    click.option("--engine", type=click.Choice(["auto", "refit"]), default="auto", help="refit shares no work."),
    click.option("--progress/--no-progress", default=None, help="By default shown on a terminal only."),
)


def analysis_options(analyse: Callable[..., Any]) -> Callable[..., None]:
    """`analyse` gets the keyword arguments of the Python call, and returns the result to show."""

    @table_options
    @model_options
    @plan_options
    @click.option("--loss", metavar="NAME", help="mse for numbers; error (the default), brier or log_loss for classes.")
    @click.option("--no-findings", "findings", flag_value=False, default=True, help="Skip the checks on the data.")
    @worker_options
    @file_output_options
    @wraps(analyse)
    def command(
        table: dict[str, Any], models: dict[str, Any], workers: dict[str, Any], output: Output, **rest: Any
    ) -> None:
        output.show(analyse(**table, **models, **workers, **rest))

    return command
