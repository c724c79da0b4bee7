import math

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import careo

RNG = np.random.default_rng(0)
X = RNG.standard_normal((200, 3))
Y = 2 * X[:, 0] + RNG.standard_normal(200)
NOISE = RNG.standard_normal(200)


def compare(models, y=Y, **options):
    return careo.compare(models, X, y, **{"cv": 10, "findings": False, "n_jobs": 1} | options)


def message(choice, lang="en"):
    return choice.to_dict(lang=lang)["message"]


def test_the_simplest_of_a_tie_is_chosen_whatever_it_is_called():
    result = compare({"penalised": "ridge", "plain": "linear", "bent": "poly:degree=2", "near": "knn:k=1"})
    choice = result.recommendation()
    assert (choice.model, choice.reason) == ("plain", "simplest")
    assert message(choice).startswith("Use plain. It is the simplest of 3 models that this data cannot tell apart")
    assert message(choice, "es").startswith("Use plain. Es el más sencillo de 3 modelos")
    # A bound over all rivals is no tighter than that against any one of them.
    assert choice.regret >= max(result.difference("plain", rival).high for rival in ("penalised", "bent", "near")) > 0


def test_along_a_family_the_most_rigid_of_a_tie_is_chosen():
    choice = compare(careo.vary(Ridge(), alpha=[0.01, 1, 5, 10_000])).recommendation()
    assert (choice.model, choice.reason) == ("Ridge(alpha=5)", "simplest")


def test_where_simplicity_is_unknown_the_leader_is_chosen():
    result = compare({"a": LinearRegression(), "b": Ridge(5)})
    choice = result.recommendation()
    assert (choice.model, choice.reason) == (result.winner().model, "leader")


@pytest.mark.parametrize("metric", ["mse", "r2", "mae"])
def test_a_clear_winner_has_no_regret_and_beats_a_simpler_model(metric):
    choice = compare("baseline,linear,poly:degree=2", Y + 4 * np.abs(X[:, 1])).recommendation(metric)
    assert (choice.model, choice.reason, choice.regret) == ("poly(degree=2)", "best", 0)


def test_a_margin_buys_a_simpler_model_only_if_the_regret_fits_in_it():
    result = compare("linear,poly:degree=2", Y + X[:, 1] ** 2)
    wide, narrow = result.recommendation(margin=10), result.recommendation(margin=0.1)
    assert (wide.model, wide.reason, narrow.model) == ("linear", "within_margin", "poly(degree=2)")
    assert result.difference("linear", "poly(degree=2)").high <= wide.regret <= 10
    with pytest.raises(careo.InputError, match="margin"):
        result.recommendation(margin=-1)


def test_a_rival_that_explodes_neither_is_chosen_nor_inflates_the_regret():
    result = careo.compare("poly:degree=1..15", X[:40, :1], Y[:40], cv=10, findings=False)
    choice = result.recommendation()
    assert choice.model == "poly(degree=1)"
    assert choice.regret < 3 * result.summary()["mean"].min()


@pytest.mark.parametrize("models", ["linear,knn", "baseline,linear", "baseline"])
def test_on_noise_nothing_is_recommended(models):
    choice = compare(models, NOISE).recommendation()
    assert (choice.model, choice.reason) == (None, "no_better_than_constant")
    assert math.isnan(choice.regret) and "constant guess" in message(choice)


def test_without_intervals_the_leader_comes_with_no_bound():
    choice = compare("linear,knn:k=1", groups=np.arange(200) % 2, cv=None).recommendation()
    assert (choice.model, choice.reason) == ("linear", "unsure")
    assert choice.to_dict()["regret"] is None


def test_a_model_that_saw_its_test_rows_is_never_recommended():
    frozen = {"frozen": FrozenEstimator(KNeighborsRegressor(1).fit(X, Y))}
    assert compare(frozen).recommendation().reason == "already_fitted"
    assert compare(frozen | {"line": "linear"}).recommendation().model == "line"


def test_scores_alone_are_enough():
    scores = pd.DataFrame({"a": 0.1 + RNG.random(10) / 100, "b": 0.2 + RNG.random(10) / 100})
    assert careo.from_scores(scores, metric="error", n_train=90, n_test=10).recommendation().model == "a"


@pytest.mark.parametrize("y", [Y, NOISE], ids=["signal", "noise"])
def test_a_stored_run_keeps_the_recommendation_of_a_metric_whose_function_it_lacks(y, tmp_path):
    own = careo.Metric("own", lambda y, p: np.mean(np.abs(y - p)), higher_is_better=False)
    result = compare({"a": LinearRegression(), "b": KNeighborsRegressor()}, y, metrics=own, store=tmp_path / "run")
    assert careo.load(tmp_path / "run").recommendation().to_dict() == result.recommendation().to_dict()
    assert (result.recommendation().model is None) == (y is NOISE)
