"""The built-in line-up gives, through its engine, what plain fits and other libraries give."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo

MODELS = [
    "linear",
    "ridge",
    "lasso",
    "knn:k=2,5:weights=uniform,distance",
    "tree",
    "forest:trees=5",
    "boosting:rounds=5",
]
FOLDS = KFold(3, shuffle=True, random_state=0)


def table(kind, n_classes, rows=240):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows), "count": rng.integers(9, size=rows)})
    y = X["a"] + X["count"] / 4 + rng.normal(size=rows)
    if kind != "numbers":
        X["b"] = X["b"].mask(rng.random(rows) < 0.1)
        X["colour"] = rng.choice(["red", "blue", "rare", None], rows, p=[0.5, 0.39, 0.01, 0.1])
        X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=rows), "D")
    if kind == "many levels":
        X["town"] = [f"town {each}" for each in rng.integers(105, size=rows)]
    return X, pd.qcut(y, n_classes, labels=list("xyz")[:n_classes]).astype(str) if n_classes else y


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(("kind", "weighted"), [("numbers", False), ("mixed", False), ("mixed", True)])
def test_the_engine_answers_as_refitting_does(kind, weighted, n_classes):
    X, y = table(kind, n_classes)
    weights = np.random.default_rng(1).exponential(size=len(y)) if weighted else None
    options = {"cv": FOLDS, "sample_weight": weights, "n_jobs": 1, "findings": False}
    models = [*MODELS, *(["logistic"] if n_classes == 2 else [])]
    shared, refitted = (careo.compare(models, X, y, engine=engine, **options) for engine in ("auto", "refit"))
    assert set(shared.summary()["engine"].drop("linear")) == {"own-models"}
    assert shared._run.incidents("unweighted") == refitted._run.incidents("unweighted")
    for side in ("test", "train"):
        pd.testing.assert_frame_equal(shared.scores(on=side), refitted.scores(on=side), rtol=1e-9)
    for name in shared.scores():
        pd.testing.assert_frame_equal(shared.predictions(name), refitted.predictions(name), rtol=1e-7, atol=1e-9)


def test_target_encoding_is_cross_fitted_there_too():
    X, y = table("many levels", 0, rows=4000)
    options = {"cv": FOLDS, "categorical": ["town"], "n_jobs": 1, "findings": False}
    models = ["ridge", "boosting:rounds=5"]
    shared, refitted = (careo.compare(models, X, y, engine=engine, **options) for engine in ("auto", "refit"))
    for side in ("test", "train"):
        pd.testing.assert_frame_equal(shared.scores(on=side), refitted.scores(on=side), rtol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_neighbours_and_boosting_are_the_other_libraries(n_classes):
    X, y = table("numbers", n_classes)
    neighbours = KNeighborsClassifier if n_classes else KNeighborsRegressor
    booster = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
    theirs = {
        "knn(k=4,weights=uniform)": neighbours(4),
        "knn(k=4,weights=distance)": neighbours(4, weights="distance"),
        "boosting(rounds=9)": booster(n_estimators=9, verbose=-1, n_jobs=1),
    }
    result = careo.compare(["knn:k=4:weights=uniform,distance", "boosting:rounds=9"], X, y, cv=FOLDS, findings=False)
    for name, model in zip(result.scores(), theirs.values(), strict=True):
        method = "predict_proba" if n_classes else "predict"
        expected = cross_val_predict(make_pipeline(StandardScaler(), model), X, y, cv=FOLDS, method=method)
        ours = result.predictions(name).sort_values("row").filter(like="proba" if n_classes else "prediction")
        np.testing.assert_allclose(ours.squeeze(), expected, atol=1e-9)


def test_a_test_rows_target_never_reaches_its_prediction():
    X, y = table("mixed", 0)
    split = [(np.arange(40, 240), np.arange(40))]
    before, after = (
        careo.compare(MODELS, X, each, cv=split, findings=False) for each in (y, y.mask(y.index < 40, 9.0))
    )
    for name in before.scores():
        pd.testing.assert_frame_equal(before.predictions(name), after.predictions(name))


def test_ties_among_neighbours_do_not_favour_the_class_that_comes_first():
    X, y = pd.DataFrame({"kind": np.tile(list("abcdefghijklmnopqrst"), 30)}), np.repeat(["first", "last"], 300)
    predicted = careo.compare("knn", X, y, cv=5, findings=False).predictions("knn")["prediction"]
    assert 0.25 < (predicted == "first").mean() < 0.75


def test_the_training_score_of_neighbours_comes_from_a_fair_sample():
    X, y = table("numbers", 0, rows=3000)
    sampled, whole = (careo.compare("knn", X, y, cv=5, engine=engine, findings=False) for engine in ("auto", "refit"))
    assert sampled.summary()["train"].item() != whole.summary()["train"].item()
    assert sampled.summary()["train"].item() == pytest.approx(whole.summary()["train"].item(), rel=0.05)


def test_a_class_that_a_split_never_trained_on_is_refitted():
    X, y = table("numbers", 2)
    y.iloc[0] = "lone"
    result = careo.compare(["forest:trees=3"], X, y, cv=FOLDS, findings=False)
    assert result.summary()["engine"].item() == "own-models+refit" and not result.failures


def test_a_timeout_still_stops_a_built_in_model():
    X, y = table("numbers", 0, rows=5000)
    result = careo.compare(["forest:trees=50000", "baseline"], X, y, cv=2, timeout=0.5, findings=False)
    assert [each.message[:7] for each in result.failures] == ["Timeout"]
