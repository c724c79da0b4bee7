"""One forest, fitted and asked to predict on one thread, beside scikit-learn's and, if it is installed, Intel's."""

# Each lambda is called before its loop goes on.
# ruff: noqa: B023

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

import careo
from benchmarks.speed.default import public, simulated
from benchmarks.speed.measure import Row, timed, warm
from benchmarks.speed.usual_script import has_classes, usual_models


def tables():
    for name, (table, target) in {
        "mixed (Telco)": public("Telco"),
        "numbers (red wine)": public("red wine"),
        "continuous, 10,000 x 20": simulated(10_000, 20),
        "wide, 600 x 2,000": simulated(600, 2000),
        "ten classes, 5,000 x 20": simulated(5000, 20, 10),
        "ten classes (8 x 8 digits)": (load_digits(as_frame=True).frame, "target"),
    }.items():
        X, y = table.drop(columns=target), table[target]
        yield name, usual_models(X, y)["forest"][0].fit_transform(X), y.to_numpy(), has_classes(y)


def _loss(kind, X, y, for_classes):
    tested = np.arange(len(y)) % 10 == 0
    predicted = kind(n_estimators=100, random_state=0, n_jobs=1).fit(X[~tested], y[~tested]).predict(X[tested])
    return np.mean(predicted != y[tested] if for_classes else (predicted - y[tested]) ** 2)


def one_forest():
    rivals = {"sklearn": ("scikit-learn", "6x"), "sklearnex": ("Intel's extension", "2x; 1.5x if continuous")}
    for name, *data in tables():
        task = "Classifier" if data[-1] else "Regressor"
        with threadpool_limits(1):
            ours, our_loss = warm(lambda: _loss(getattr(careo, f"Forest{task}"), *data))
            for library in filter(find_spec, rivals):
                kind = getattr(import_module(f"{library}.ensemble"), f"RandomForest{task}")
                theirs, their_loss = timed(lambda: _loss(kind, *data))
                rival, target = rivals[library]
                note = f"against {rival}; loss {our_loss:.3f} against {their_loss:.3f}"
                yield Row(f"one forest, {name}", theirs, ours, target, note)


CASES = {"one_forest": one_forest}
