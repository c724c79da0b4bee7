"""Error rates of `importance`, `by` and the finding `loses-in-segment`, in worlds whose truth is known.

python -m benchmarks.columns_and_segments [DATA SETS] [PART OF A CELL'S NAME]
"""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import careo
from careo.findings.rules import loses_in_segment
from careo.findings.search import apply_rules

QUICK = {"findings": False, "n_jobs": 1}
N_COLUMNS = 10


def least_squares_error(unexplained, n_columns, n_train):
    """The expected test MSE of least squares with an intercept, on independent normal columns."""
    return unexplained * (1 + 1 / n_train) * (n_train - 2) / (n_train - n_columns - 2)


def columns_cell(count, *, n, model="linear", cv=None, classes=False, metric=None, group_size=1):
    """Four of ten columns have an effect, from strong to barely there."""
    slopes = np.zeros(N_COLUMNS)
    slopes[:4] = 1, 0.3, np.sqrt(9 / n), np.sqrt(4 / n)
    groups, tables = np.arange(n) // group_size, []
    for seed in range(count):
        rng = np.random.default_rng([1, seed])
        X, noise = rng.normal(size=(n, N_COLUMNS)), rng.normal(size=n)
        if group_size > 1:
            X, noise = (X + rng.normal(size=X.shape)[groups]) / 2**0.5, (noise + rng.normal(size=n)[groups]) / 2**0.5
        y = (rng.random(n) < expit(2 * X @ slopes)).astype(int) if classes else X @ slopes + noise
        result = careo.compare(
            model, X, y, cv=cv, metrics=metric, groups=groups if group_size > 1 else None, random_state=seed, **QUICK
        )
        tables.append(result.importance().summary().loc[range(N_COLUMNS)])
    loss, low, high, matters = (
        np.array([table[key] for table in tables]) for key in ("loss", "low", "high", "matters")
    )
    # Cross-validation is unbiased for training sets of its own size, so the mean over data sets stands for the truth.
    truth = np.append(loss.mean(axis=0)[:4], np.full(N_COLUMNS - 4, loss[:, 4:].mean()))
    if model == "linear" and not classes and group_size == 1:
        whole = least_squares_error(1, N_COLUMNS, 0.9 * n)
        truth = least_squares_error(1 + slopes**2, N_COLUMNS - 1, 0.9 * n) - whole
    coverage = ((low <= truth) & (truth <= high)).mean(axis=0)
    return {"a useless column matters": matters[:, 4:].any(axis=1).mean(), "lowest coverage": coverage.min()}


def near_copy_cell(count, *, n=500):
    found = alone = 0
    for seed in range(count):
        rng = np.random.default_rng([2, seed])
        X = pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef"))
        y = 0.7 * X["a"] + 0.5 * X["b"] + rng.normal(size=n)
        X["copy"] = X["a"] + 0.05 * rng.normal(size=n)
        matters = careo.compare("linear", X, y, random_state=seed, **QUICK).importance().summary()["matters"]
        found, alone = found + matters.get("a + copy", False), alone + matters[["a", "copy"]].any()
    return {"the pair matters": found / count, "one matters alone": alone / count}


def segments_world(seed, n, slopes_inside, slopes_outside, *, classes=False, group_size=1):
    """Each model knows one of some signs. A sign's square is 1, so equal slopes make the models equal in any segment.

    `kind` has six levels, of which 0 is inside. Five more columns have levels, and five are continuous.
    """
    rng, groups = np.random.default_rng([3, seed]), np.arange(n) // group_size

    def of_groups(values):
        return values[groups]

    signs = of_groups(rng.choice([-1.0, 1.0], size=(n, len(slopes_inside))))
    X = pd.DataFrame(signs).add_prefix("sign").assign(kind=of_groups(rng.permutation(np.arange(groups[-1] + 1) % 6)))
    X = X.assign(**{f"level{count}": rng.integers(count, size=n) for count in range(2, 7)})
    X = X.assign(**{f"number{i}": rng.normal(size=n) for i in range(5)})
    signal = np.where(X["kind"] == 0, signs @ slopes_inside, signs @ slopes_outside)
    noise = rng.normal(size=n) if group_size == 1 else (rng.normal(size=n) + of_groups(rng.normal(size=n))) / 2**0.5
    y = (rng.random(n) < expit(signal)).astype(int) if classes else signal + noise
    return X, y, groups if group_size > 1 else None


def segments_compared(X, y, groups, seed, model="linear", cv=None, metric=None):
    """The comparison, and the finding if there is one."""
    signs = [name for name in X if name.startswith("sign")]
    others = [name for name in X if name not in signs]
    sets = {sign: [sign, *others] if model == "linear" else [sign, f"number{i}"] for i, sign in enumerate(signs)}
    result = careo.compare(model, X, y, features=sets, groups=groups, cv=cv, metrics=metric, random_state=seed, **QUICK)
    return result, next(iter(apply_rules([loses_in_segment.RULE], result._run, result._experiment)), None)


def equal_cell(count, *, n, n_models=2, classes=False, group_size=1, slope=1.0, **how):
    by, finding, searched = np.zeros((3, count), dtype=bool)
    slopes = np.full(n_models, slope)
    for seed in range(count):
        X, y, groups = segments_world(seed, n, slopes, slopes, classes=classes, group_size=group_size)
        result, found = segments_compared(X, y, groups, seed, **how)
        by[seed], finding[seed] = not result.by(X["kind"]).summary()["best"].all(), found is not None
        searched[seed] = result._run.store.attached("weak-spots") is not None
    return {"by": by.mean(), "finding": finding.mean(), "either": (by | finding).mean(), "searched": searched.mean()}


@cache
def reversal(n, lead):
    """The second model wins inside by four standard errors, and loses outside by about `lead` times as much."""
    rng = np.random.default_rng(0)
    signs, noise = rng.choice([-1.0, 1.0], size=(10**6, 2)), rng.normal(size=10**6)

    def slopes(tilt):
        return np.array([1 - tilt, 1 + tilt]), np.array([1 + lead * tilt, 1 - lead * tilt])

    def in_standard_errors(tilt):
        inside, outside = slopes(tilt)
        fitted = (inside + 5 * outside) / 6
        losses = np.square((signs @ inside + noise)[:, None] - signs * fitted)
        gaps = losses[:, 0] - losses[:, 1]
        return gaps.mean() / gaps.std() * np.sqrt(n / 6)

    return slopes(brentq(lambda tilt: in_standard_errors(tilt) - 4, 0, 0.5))


def reversal_cell(count, *, n=4000, lead=1.0, cv=None):
    by = finding = 0
    for seed in range(count):
        result, found = segments_compared(*segments_world(seed, n, *reversal(n, lead)), seed, cv=cv)
        by += not result.by("kind").summary()["best"]["0", "linear[sign0]"]
        finding += found is not None and found.columns == ["kind"] and found.values["segment"]["values"]["value"] == "0"
    return {"by": by / count, "finding": finding / count}


CELLS = {
    "columns: least squares, 100 rows": partial(columns_cell, n=100),
    "columns: least squares, 1,000 rows": partial(columns_cell, n=1000),
    "columns: least squares, 1,000 rows, one round of 10 folds": partial(columns_cell, n=1000, cv=10),
    "columns: tuned ridge, 300 rows": partial(columns_cell, n=300, model="ridge"),
    "columns: two classes, error, 500 rows": partial(columns_cell, n=500, classes=True),
    "columns: two classes, AUC, 500 rows": partial(columns_cell, n=500, classes=True, metric="auc", cv=10),
    "columns: 40 groups of 10 rows": partial(columns_cell, n=400, group_size=10),
    "columns: 10-NN, 300 rows": partial(columns_cell, n=300, model="knn:k=10", cv=5),
    "columns: a near copy, 500 rows": near_copy_cell,
    "equal: least squares, 4,000 rows": partial(equal_cell, n=4000),
    "equal: least squares, 4,000 rows, one round of 5 folds": partial(equal_cell, n=4000, cv=5),
    "equal: four models, 600 rows": partial(equal_cell, n=600, n_models=4),
    "equal: two classes, error, 2,000 rows": partial(equal_cell, n=2000, classes=True),
    "equal: 5-NN, 1,000 rows": partial(equal_cell, n=1000, model="knn:k=5", cv=5),
    "equal: 200 groups of 5 rows": partial(equal_cell, n=1000, group_size=5),
    "reversal: 4,000 rows": reversal_cell,
    "reversal: 4,000 rows, one round of 5 folds": partial(reversal_cell, cv=5),
    "reversal: 4,000 rows, half the lead elsewhere": partial(reversal_cell, lead=0.5),
}


def main(count="400", wanted=""):
    for name, cell in CELLS.items():
        if wanted in name:
            figures = ", ".join(f"{key} {share:.1%}" for key, share in cell(int(count)).items())
            print(f"{name}: {figures}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
