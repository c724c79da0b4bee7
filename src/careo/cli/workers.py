"""Options on how fits are run. The command gets them as keyword arguments for the Python call."""

import click

from careo.cli.options import bundle

worker_options = bundle(
    "workers",
    dict,
    click.option("--seed", "random_state", type=int, default=0, help="Seed of the splits and the fits."),
    click.option("--jobs", "n_jobs", type=int, default=-1, help="Cores to use; all by default."),
    click.option("--engine", type=click.Choice(["auto", "refit"]), default="auto", help="refit shares no work."),
)
