"""A user's program. A type checker must see careo's real types, and must catch the mistakes at the end."""

from pathlib import Path
from typing import TYPE_CHECKING, assert_type

import numpy as np
import pandas as pd

import careo

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 3))
y = X[:, 0] + rng.normal(size=100) / 2

result = careo.compare(["baseline", "linear"], X, y, cv=careo.MonteCarlo(20), metrics=["mse", "mae"], n_jobs=1)
assert_type(result, careo.Comparison)
assert_type(result.summary(), pd.DataFrame)
assert_type(result.best_set(), list[str])
assert_type(result.difference("linear", "baseline").low, float)
assert_type(result.findings, list[careo.Finding])
assert_type(result.report("report.html", lang="es"), Path)
assert_type(careo.optimism_curve(500).affordable(0.1), int)
assert careo.gate(result, new="linear", old="baseline")

if TYPE_CHECKING:
    # Under --strict, each of these comments is an error unless its line has one.
    careo.compare("auto", X, y, folds=5)  # type: ignore[call-arg]
    careo.bias_variance("auto", X, y, task="ranking")  # type: ignore[arg-type]
    careo.no_such_function()  # type: ignore[attr-defined]
