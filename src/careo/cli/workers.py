"""Options on how fits are run, which the command gets as arguments for the Python call, and where they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from careo.cli.options import bundle
from careo.cli.output import Output
from careo.core.errors import InputError
from careo.report.streams import tell

if TYPE_CHECKING:
    from careo.api.result import Result

_SECONDS_TO_CONNECT = 10


def _workers(scheduler: str | None, **given: Any) -> dict[str, Any]:
    return given | {"executor": None if scheduler is None else _connect(scheduler)}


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


@dataclass(frozen=True)
class Storage:
    folder: str | None

    def show(self, output: Output, compare: Callable[..., "Result"]) -> None:
        """Runs the comparison in the folder, if there is one, and leaves its report there."""
        from careo.report.voice import Voice

        try:
            result = compare(store=self.folder)
        except KeyboardInterrupt:
            if self.folder is not None:
                tell(Voice(output.lang)("runs.kept", folder=self.folder))
            raise
        output.show(result, folder=self.folder)


store_option = bundle(
    "store",
    Storage,
    click.option("-o", "--output", "folder", metavar="DIR", help="Keep the run and report.html here; a rerun resumes."),
)
