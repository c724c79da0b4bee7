"""Options that choose models, from specs or from the user's Python file."""

import runpy
import sys
import traceback
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from careo.cli.options import bundle
from careo.core.errors import InputError

_EXAMPLE = 'models = {"ridge": Ridge()}'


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
        "linear, logistic, ridge, lasso, knn, poly, pcr, tree, forest, boosting, lda, qda, naive-bayes, svm. "
        "forest:tuned is tuned inside each training set, and tuned does that for the whole line-up.",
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


def run_file(path: Path) -> dict[str, Any]:
    """Run the file as Python would, and return the names that it defines."""
    # As for a script, modules beside it can be imported; also later, by fits and by workers.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        # Standard output is kept for results.
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name="careo_models_file")
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{path}{where} could not be run: {type(error).__name__}: {error}") from error


def read_models(path: Path) -> Any:
    names = run_file(path)
    if "models" not in names:
        raise InputError(f"{path} does not define `models`. Add a dict of name to estimator, like {_EXAMPLE}.")
    models = names["models"]
    if not isinstance(models, Mapping | list | tuple) or not models:
        raise InputError(f"`models` in {path} must be a dict of name to estimator, like {_EXAMPLE}; got {models!r}.")
    return models
