"""`params=` and early stopping, against `cross_validate` and against what each fit was handed."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import careo

RNG = np.random.default_rng(0)
X = np.c_[np.arange(120.0), RNG.normal(size=(120, 2))]
Y = X[:, 1] + RNG.normal(size=120)
WEIGHTS = RNG.exponential(size=120) ** 3
CV = KFold(3)


class Offset(RegressorMixin, BaseEstimator):
    """Its offsets are meant to be the rows' numbers, which the first column holds."""

    def fit(self, X, y, offset=None, shift=0.0):
        if offset is not None:
            np.testing.assert_array_equal(offset, X[:, 0])
        self.value_ = shift + (offset is not None)
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)


def compare(models, y=Y, **options):
    return careo.compare(models, X, y, **{"cv": CV, "n_jobs": 1, "findings": False, **options})


def predicted(result, model="Offset"):
    assert not result.failures
    return set(result.predictions(model)["prediction"])


def mse(model, params):
    return -cross_val_score(model, X, Y, cv=CV, params=params, scoring="neg_mean_squared_error")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Ridge(), "sample_weight"),
        (make_pipeline(StandardScaler(), Ridge(50)), "ridge__sample_weight"),
        (make_pipeline(StandardScaler(), Ridge(50)), "standardscaler__sample_weight"),
        (GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [0.1, 100]}, cv=2), "ridge__sample_weight"),
    ],
)
def test_scores_are_cross_validates_though_an_engine_would_take_the_model(model, name):
    result = compare({"with": model, "without": KNeighborsRegressor()}, params={name: WEIGHTS})
    np.testing.assert_allclose(result.scores()["with"], mse(model, {name: WEIGHTS}))
    assert f"without takes no fit parameter {name}" in " ".join(str(result).split())


def test_requests_are_followed_under_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        steps = StandardScaler().set_fit_request(sample_weight=False), Ridge().set_fit_request(sample_weight="mass")
        model = make_pipeline(*steps)
        np.testing.assert_allclose(
            compare(model, params={"mass": WEIGHTS}).scores()["Ridge"], mse(model, {"mass": WEIGHTS})
        )


def test_a_step_gets_nothing_that_its_pipeline_was_not_given():
    result = compare({"bare": Offset(), "piped": make_pipeline(StandardScaler(), Offset())}, params={"shift": 3.0})
    assert (predicted(result, "bare"), predicted(result, "piped")) == ({3}, {0})


@pytest.mark.parametrize("form", [np.array, list, pd.Series])
def test_values_follow_their_rows_past_a_holdout_and_rows_set_aside(form):
    y = np.where(np.arange(120) % 7, Y, np.nan)
    options = {"holdout": (X[100:], y[100:]), "params": {"offset": form(X[:, 0])}, "cv": 3, "n_jobs": 1}
    assert predicted(careo.compare(Offset(), X[:100], y[:100], **options)) == {1}


def test_they_reach_other_processes():
    assert predicted(compare(Offset(), params={"offset": X[:, 0], "shift": 2}, timeout=60)) == {3}


def test_they_reach_the_analyses():
    options = {"params": {"offset": X[:, 0], "shift": 99}, "n_jobs": 1, "findings": False}
    for analysis in (careo.bias_variance, careo.learning_curve, careo.optimism):
        result = analysis(Offset(), X, Y, **options)
        assert not result.failures
        assert result.summary().select_dtypes("number").max(axis=None) > 9000


def test_changed_values_are_fitted_anew_and_added_models_get_them(tmp_path):
    for shift in (1, 2):
        result = compare(Offset(), params={"shift": shift}, store=tmp_path)
        assert predicted(result) == {shift}
    assert predicted(result.add({"again": Offset()}), "again") == {2}
    added = careo.load(tmp_path).add({"loaded": Offset()}, X, Y, params={"offset": X[:, 0], "shift": 5}, n_jobs=1)
    assert predicted(added, "loaded") == {6}
    assert predicted(compare(Offset()).add({"new": Offset()}, params={"offset": X[:, 0]}), "new") == {1}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"offset": X[1:, 0]}, '120 rows, but the fit parameter "offset" has 119'),
        ({"sample_weight": [1, 2]}, "has 2 values"),
        ({"ofset": 1}, 'no model takes the fit parameter "ofset"'),
        ({"shift": 1}, '"last__shift"'),
        ({"groups": np.arange(120)}, "groups="),
        ([1], "is a dict"),
    ],
)
def test_bad_ones_are_refused_before_any_fit(params, message):
    with pytest.raises(careo.InputError, match=message):
        careo.check(Pipeline([("last", Offset())]), X, Y, params=params)


def boosters(library):
    if library == "lightgbm":
        return lightgbm.LGBMRegressor(n_estimators=300, early_stopping_rounds=2, min_child_samples=3)
    if library == "xgboost":
        return pytest.importorskip("xgboost").XGBRegressor(n_estimators=300, early_stopping_rounds=2)
    if library == "catboost":
        return pytest.importorskip("catboost").CatBoostRegressor(iterations=300, early_stopping_rounds=2, depth=2)
    return HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=2, validation_fraction=0.2)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("structure", [{}, {"groups": np.arange(120) % 20}, {"time": np.arange(120)[::-1]}], ids=list)
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost", "sklearn"])
def test_stopping_rows_are_training_rows_and_respect_groups_and_time(library, structure, piped, monkeypatch, capfd):
    if library == "sklearn" and not structure:
        pytest.skip("it takes rows of its own")
    booster, seen = boosters(library), []
    plain_fit = type(booster).fit

    def fit(self, X, y, sample_weight=None, **arguments):
        watched = (
            arguments["eval_set"][0][0] if "eval_set" in arguments else arguments.get("eval_X", arguments.get("X_val"))
        )
        seen.append([np.abs(rows[:, 0]).astype(int) for rows in (X, watched)])
        assert (watched[:, 0] <= 0).all() == piped
        return plain_fit(self, X, y, sample_weight=sample_weight, **arguments)

    monkeypatch.setattr(type(booster), "fit", fit)
    model = make_pipeline(FunctionTransformer(np.negative), booster) if piped else booster
    result = compare({"m": model}, cv=2, sample_weight=1 + WEIGHTS, **structure)
    assert not result.failures
    tests = [lines["row"].to_numpy() for _, lines in result.predictions("m").groupby("split")]
    assert len(seen) == len(tests) == 2
    for (learned, watched), test in zip(seen, tests, strict=True):
        assert not set(test) & {*learned, *watched}
        assert not set(learned) & set(watched)
        assert len(watched) / (len(learned) + len(watched)) == pytest.approx(0.2, abs=0.03)
        if "groups" in structure:
            assert not set(learned % 20) & set(watched % 20)
        if "time" in structure:
            assert watched.max() < learned.min()
    assert capfd.readouterr().out == ""


def test_a_callback_stops_early_and_the_users_own_rows_are_left_alone():
    model = lightgbm.LGBMRegressor(n_estimators=200, learning_rate=0.5, min_child_samples=2, verbose=-1)
    stop = {"callbacks": [lightgbm.early_stopping(2, verbose=False)]}
    assert (compare(model, params=stop).scores(on="train") > 0.1).all(axis=None)
    own = stop | {"eval_X": X[:9] + 1, "eval_y": Y[:9]}
    np.testing.assert_allclose(compare(model, params=own).scores().iloc[:, 0], mse(model, own))


def test_a_search_over_a_booster_stops_early_on_rare_classes_in_words():
    booster = pytest.importorskip("xgboost").XGBClassifier(n_estimators=5, early_stopping_rounds=2)
    y = np.where(Y > 0, "high", "low")
    result = compare(
        careo.prepared(GridSearchCV(booster, {"max_depth": [1, 2]}, cv=2)), y, groups=np.arange(120) % 9, cv=2
    )
    assert not result.failures
    y[:3] = "odd"
    assert not compare(booster, y, time=np.arange(120) % 40, cv=2).failures


@pytest.mark.parametrize("labels", [["yes", "no"], [2, 1]])
def test_lightgbm_stops_at_the_same_round_whatever_the_labels_are(labels):
    booster = lightgbm.LGBMClassifier(n_estimators=200, early_stopping_rounds=3, min_child_samples=3)
    plain, written = (compare(booster, y, metrics="log_loss") for y in (Y > 0, np.where(Y > 0, *labels)))
    np.testing.assert_allclose(written.scores(), plain.scores())
    assert written._run.incidents("warning") == []
