"""How a run was made."""

import platform
import sys
from typing import Any

_LIBRARIES = {
    "careo": "careo",
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "polars": "polars",
    "scikit-learn": "sklearn",
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
}


def describe_origin(seed: int | None) -> dict[str, Any]:
    """The seed and the versions of the libraries in use."""
    versions = {name: sys.modules[module].__version__ for name, module in _LIBRARIES.items() if module in sys.modules}
    return {"seed": seed, "versions": versions | {"Python": platform.python_version()}}
