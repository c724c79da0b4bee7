"""`importance` against a scikit-learn loop that drops each column, and the cost of `by` and of `loses-in-segment`."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import careo
from benchmarks.speed.measure import Row, shared_data, timed, warm
from careo.findings.rules import loses_in_segment
from careo.findings.search import apply_rules
from careo.models.estimators.penalised import RIDGE_PENALTIES


def _table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 50))
    return X, X[:, :10] @ rng.normal(size=10) + 3 * rng.normal(size=5000)


def _against_a_loop(work, ours, theirs, target, *, folds=10, columns=range(50), repeats=5):
    """Both on one core. Our time includes the intervals and the search for clusters."""
    X, y = _table()
    cv = KFold(folds, shuffle=True, random_state=0)

    @threadpool_limits.wrap(1)
    def loop():
        for column in columns:
            cross_val_score(theirs, np.delete(X, column, axis=1), y, cv=cv, scoring="neg_mean_squared_error")

    result = careo.compare(ours, X, y, cv=cv, findings=False, n_jobs=1)
    seconds, _ = (warm if repeats > 1 else timed)(lambda: result.importance(columns=list(columns)).summary(), repeats)
    note = f"{len(columns)} columns left out, {folds} folds, one core"
    return Row(f"Importance, 5,000 x 50: {work}", timed(loop)[0], seconds, target, note)


def linear():
    yield _against_a_loop("least squares", LinearRegression(), LinearRegression(), "100x")
    yield _against_a_loop("ridge", Ridge(), Ridge(), "100x")
    scaled = make_pipeline(StandardScaler(), Ridge())
    yield _against_a_loop("ridge behind a scaler", "ridge:alpha=1", scaled, "100x")
    tuned = make_pipeline(StandardScaler(), RidgeCV(RIDGE_PENALTIES))
    yield _against_a_loop("ridge, tuned anew for each column", "ridge", tuned, "100x")


def forest():
    """Every column costs the same, so a few stand for all."""
    theirs = RandomForestRegressor(20, random_state=0)
    yield _against_a_loop("forest of 20 trees", "forest:trees=20", theirs, "5x", folds=3, columns=range(2), repeats=1)


def by():
    rng, n = np.random.default_rng(0), 1_000_000
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    y, regions = X["a"] + rng.normal(size=n), pd.Series(rng.integers(20, size=n)).map("region {}".format)
    result = careo.compare("baseline,linear,ridge:alpha=9", X, y, findings=False)
    note = f"reference: the limit; 3 models, {len(result.scores())} splits"
    yield Row("by: a million rows, 20 segments", 1, warm(lambda: result.by(regions).summary())[0], "under 1 s", note)


def finding():
    table = careo.read_table(shared_data() / "tables" / "Telco-Customer-Churn.csv")
    result = careo.compare("auto", table, "Churn", findings=False)
    result.recommendation()  # The verdict needs it anyway.
    seconds, _ = timed(lambda: apply_rules([loses_in_segment.RULE], result._run, result._experiment))
    yield Row("loses-in-segment: Telco, default line-up", 0.3, seconds, "under 0.3 s", "reference: the limit")


CASES = {"linear": linear, "forest": forest, "by": by, "finding": finding}
