"""Options that choose the splits. The command gets them as `cv`."""

from typing import Any

import click

from careo.cli.options import bundle
from careo.core.errors import InputError


def _cv(folds: int | None, splits: int | None, test_size: float | None, loo: bool) -> Any:
    from careo.planning.plans import MonteCarlo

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
