"""Where the rows' own variance misleads: nested and close models, few groups, heavy tails and few positives."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Lasso, LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import careo

ZERO = {"zero": DummyRegressor(strategy="constant", constant=0)}


def compare(models, X, y, **options):
    return careo.compare(models, X, y, n_jobs=1, findings=False, **options)


def gaps(models, draw, datasets, **options):
    """Data sets by estimate, low and high."""
    found = (compare(models, *draw(np.random.default_rng(i)), **options).difference(*models) for i in range(datasets))
    return np.array([(gap.estimate, gap.low, gap.high) for gap in found]).T


def coverage(intervals, truth):
    return np.mean((intervals[1] <= truth) & (truth <= intervals[2]))


def width_over_ideal(intervals):
    return np.median(intervals[2] - intervals[1]) / (2 * 1.96 * intervals[0].std())


@pytest.mark.parametrize("cv", [None, 10], ids=["repeated", "one round"])
def test_one_weak_term_is_covered(cv):
    def draw(rng):
        x = rng.standard_normal(400)
        return x[:, None], x / 10 + rng.standard_normal(400)

    found = gaps({"constant": Ridge(1e12), "line": LinearRegression()}, draw, 200, cv=cv)
    # The slope gains its square, and estimating it costs the noise's variance over the training rows.
    assert coverage(found, 1 / 100 - 1 / 360) >= 0.95
    assert width_over_ideal(found) < 1.6


def plane(rng):
    X = rng.standard_normal((150, 5))
    return X, X[:, 0] + rng.standard_normal(150)


@pytest.mark.parametrize(
    ("rival", "cv", "widest"),
    [(Ridge(1), None, 2), (Ridge(1), careo.MonteCarlo(10, 0.1), 2), (Lasso(0.01), None, 4)],
    ids=["ridge", "ridge on random splits", "lasso"],
)
def test_close_penalties_are_covered_without_waste(rival, cv, widest):
    found = gaps({"linear": LinearRegression(), "rival": rival}, plane, 100, cv=cv)
    # Cross-validation is unbiased for its training size.
    assert coverage(found, found[0].mean()) >= 0.92
    assert width_over_ideal(found) < widest


def test_the_upper_limit_for_few_groups_is_that_of_a_chi_squared():
    y = np.repeat([1.0, -1.1, 0.9, -1.0, 1.05], 20)
    interval = compare(ZERO, y[:, None], y, groups=np.arange(100) // 20, task="regression").interval("zero")
    assert interval.high == pytest.approx(np.mean(y**2) * 4 / stats.chi2.ppf(0.025, 4))


@pytest.mark.parametrize(("groups", "reason"), [(3, "too_few"), (4, "")])
def test_intervals_take_four_groups(numbers, groups, reason):
    result = compare("linear,knn", *numbers, groups=np.arange(120) % groups)
    assert result.difference("linear", "knn").reason == reason
    assert ("fewer than four" in result.to_dict()["verdict"]) == bool(reason)


def test_a_group_counts_once_in_auc(two_classes):
    result = compare("lda", *two_classes, groups=np.arange(300) % 6, metrics="auc")
    _, low, high = result.interval("lda")
    assert 1 < (high - low) / (2 * stats.t.ppf(0.975, 5) * stats.sem(result.scores()["lda"])) < 2


def test_the_mse_of_heavy_tails_is_covered_and_that_of_normal_errors_pays_little():
    def intervals(draw):
        samples = (draw(np.random.default_rng(i)) for i in range(150))
        return np.array([compare({"mean": Ridge(1e12)}, y[:, None], y).interval("mean") for y in samples]).T

    assert coverage(intervals(lambda rng: rng.standard_t(3, 200)), 3 * (1 + 1 / 180)) >= 0.92
    assert width_over_ideal(intervals(lambda rng: rng.standard_normal(200))) < 1.35


def test_log_loss_leaves_room_for_a_sure_mistake_only_where_a_model_rules_classes_out():
    y = np.arange(200) % 2
    X = (y + np.random.default_rng(0).standard_normal(200) / 6)[:, None]
    result = compare({"votes": KNeighborsClassifier(9), "logistic": "logistic"}, X, y, metrics="log_loss")
    assert result.interval("votes").estimate < 0.05 and result.interval("votes").high > 36 / 200
    assert result.interval("logistic").high < 2 * result.interval("logistic").estimate


def rare(rng):
    y = (rng.random(500) < 0.04).astype(int)
    return rng.standard_normal((500, 3)) + np.outer(y, [2, 0, 0]), y


def test_models_that_rank_few_positives_alike_have_a_narrow_gap():
    found = gaps({"LDA": LinearDiscriminantAnalysis(), "Bayes": GaussianNB()}, rare, 80, metrics="auc")
    assert coverage(found, found[0].mean()) >= 0.92 and width_over_ideal(found) < 1.6


@pytest.mark.parametrize("metric", ["f1", "kappa", "mcc"])
def test_a_model_that_finds_no_positive_is_not_sure_to_find_none(metric):
    estimate, _, high = compare({"m": RidgeClassifier(1e6)}, *rare(np.random.default_rng(0)), metrics=metric).interval(
        "m"
    )
    assert estimate == pytest.approx(0) and high > 0.1


def test_a_run_of_the_first_release_keeps_the_intervals_of_its_own_metric():
    summary = careo.load(Path(__file__).parents[1] / "store" / "format-1").summary("misses").dropna(subset="mean")
    assert len(summary) > 1 and ((summary["low"] < summary["mean"]) & (summary["mean"] < summary["high"])).all()
