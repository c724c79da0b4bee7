"""Options that choose models. The command gets `models` and `scale` for the Python call."""

from pathlib import Path
from typing import Any

import click

from careo.cli.options import bundle
from careo.lineup.models_file import read_models


def _models(specs: tuple[str, ...], models_from: tuple[Path, ...], scale: bool) -> dict[str, Any]:
    return {"models": [*specs, *map(read_models, models_from)] or "auto", "scale": scale}


model_options = bundle(
    "models",
    _models,
    click.option(
        "--model",
        "specs",
        multiple=True,
        metavar="SPEC",
        help="A built-in model, with values if you like: knn:k=1,3,5. Repeatable. One of auto (the default), baseline, "
        "linear, logistic, ridge, lasso, knn, poly, pcr, tree, forest, boosting, lda, qda, naive-bayes, svm.",
    ),
    click.option(
        "--models-from",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE.py",
        help="Run this Python file, and compare its dict `models`.",
    ),
    click.option("--no-scale", "scale", flag_value=False, default=True, help="Built-in models get unscaled features."),
)
