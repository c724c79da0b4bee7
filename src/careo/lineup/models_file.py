"""The user's own models, from a Python file."""

import runpy
import sys
import traceback
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from careo.core.errors import InputError

_EXAMPLE = 'models = {"ridge": Ridge()}'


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
