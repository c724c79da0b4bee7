"""Where engines must decline: the default engine beside our own refit."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo
from benchmarks.speed.families import splits, summarised
from benchmarks.speed.measure import Row, warm


def _cases():
    rng = np.random.default_rng(0)
    few, many = (rng.integers(3, size=(2000, columns)).astype(float) for columns in (6, 20))
    labels, numbers = rng.integers(2, size=2000), rng.normal(size=2000)
    ks = careo.vary(KNeighborsClassifier(), n_neighbors=[1, 5, 15])
    scaled = {name: make_pipeline(StandardScaler(), model) for name, model in ks.items()}
    yield "ordinal, 6 columns, 3 values of k", ks, few, labels, 30
    yield "ordinal, 20 columns, 3 values of k", ks, many, labels, 30
    yield "ordinal, 20 columns, one k, 5 splits", [KNeighborsRegressor()], many, numbers, 5
    yield "ordinal, 20 columns, 3 values of k behind a scaler", scaled, many, labels, 30
    rotation = np.linalg.qr(rng.normal(size=(60, 60)))[0]
    graded = rng.normal(size=(2000, 60)) * np.logspace(0, -12, 60) @ rotation
    yield "condition number 1e12, LinearRegression", [LinearRegression()], graded, numbers, 50
    yield "condition number 1e12, linear", "linear", graded, numbers, 50


def against_refit():
    for work, models, X, y, count in _cases():
        (refit, expected), (auto, result) = (
            warm(lambda: summarised(models, X, y, cv=splits(count), engine=engine), 7)  # noqa: B023
            for engine in ("refit", "auto")
        )
        np.testing.assert_allclose(result.scores(), expected.scores(), rtol=1e-6)
        yield Row(work, refit, auto, "0.91x", 'against engine="refit"')


CASES = {"against_refit": against_refit}
