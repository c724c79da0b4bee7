import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import max_error
from sklearn.model_selection import GroupShuffleSplit, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import careo
from careo.core.metrics import BUILT_IN
from careo.inference import confidence as shapes
from careo.inference.multiplicity import holm, max_t

PAIR = {"linear": LinearRegression(), "3-NN": KNeighborsRegressor(3)}


class Fragile(RegressorMixin, BaseEstimator):
    """Fails unless a marked value is among its training rows, or the other way round."""

    def __init__(self, mark=0.0, needs_it=True):
        self.mark, self.needs_it = mark, needs_it

    def fit(self, X, y):
        if (self.mark in y) != self.needs_it:
            raise RuntimeError("not today")
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def width(result, model, metric=None):
    return result.interval(model, metric).high - result.interval(model, metric).low


def test_the_digits(digits, shared_data):
    X, y = np.vstack([digits[0], digits[2][0]]), np.concatenate([digits[1], digits[2][1]])
    tests = np.loadtxt(shared_data / "digits" / "r_test_rows.csv", delimiter=",", dtype=int)
    models = {"linear": careo.LeastSquaresClassifier()} | {f"{k}-NN": KNeighborsClassifier(k) for k in range(1, 16, 2)}
    result = careo.compare(models, X, y, cv=[(np.setdiff1d(np.arange(1550), test), test) for test in tests])
    gap = result.difference("linear", "3-NN")
    assert (gap.outcome, round(gap.ratio, 1), round(gap.estimate, 4)) == ("worse", 2.9, 0.0166)
    assert 1 < gap.ratio_low < gap.ratio < gap.ratio_high < 20
    assert {"1-NN", "3-NN", "5-NN"} <= set(result.best_set()) and "linear" not in result.best_set()
    for other, reach in (("linear", 0.0077), ("1-NN", 0.0046), ("5-NN", 0.0040)):
        textbook = result.difference(other, "3-NN", method="corrected_t")
        assert textbook.high - textbook.estimate == pytest.approx(reach, abs=5e-5)
    steadiness = result.consistency().loc["3-NN"]
    assert steadiness["variance"] == pytest.approx(1.886e-5, rel=1e-3)
    assert steadiness["variance_from_test_size"] == pytest.approx(0.0087 * 0.9913 / 330 * (1 - 330 / 1550), rel=0.02)


@pytest.mark.parametrize("cv", [None, 5, "loo", careo.MonteCarlo(8), careo.MonteCarlo(1)], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_metric_has_intervals_that_agree_with_its_tests(cv, weighted, task, numbers):
    X, y = numbers
    metrics = [name for name, metric in BUILT_IN.items() if metric.task == task]
    metrics = [name for name in metrics if not (cv == "loo" and BUILT_IN[name].traits.ranks)]
    weights = 1 + np.arange(len(y)) % 3 if weighted else None
    y = y > 0 if task == "classification" else y
    result = careo.compare("knn:k=1,20", X, y, cv=cv, metrics=metrics, sample_weight=weights)
    for metric in metrics:
        summary = result.summary(metric)
        assert ((summary["low"] < summary["mean"]) & (summary["mean"] < summary["high"])).all()
        gap, mirror = (result.difference(*summary.index[::step], metric) for step in (1, -1))
        assert gap.estimate == pytest.approx(summary["mean"].iloc[0] - summary["mean"].iloc[1])
        assert (gap.low, gap.high, gap.p_value) == pytest.approx((-mirror.high, -mirror.low, mirror.p_value))
        decided = gap.p_value < 0.05
        assert decided == (not gap.low <= 0 <= gap.high) == (not summary["best"].all())
        # On one small test set, the two may miss the very same rows of a class.
        tie = "identical" if metric in ("recall", "specificity") and gap.outcome == "identical" else "undecided"
        assert (gap.outcome, mirror.outcome) == (("better", "worse") if decided else (tie,) * 2)
        assert (gap.ratio is None) == (metric in ("r2", "auc", "mcc", "kappa"))
        if gap.ratio is not None:
            assert gap.ratio_low < gap.ratio < gap.ratio_high
            assert not (gap.ratio_high < 1 or gap.ratio_low > 1) or decided


def test_a_model_that_never_changes_gets_about_the_usual_interval_of_a_mean():
    y = np.random.default_rng(0).standard_normal(30_000)
    result = careo.compare({"zero": DummyRegressor(strategy="constant", constant=0)}, y[:, None], y, metrics="mae")
    assert 1 < width(result, "zero") / (2 * 1.96 * stats.sem(np.abs(y))) < 1.15


def test_stratified_folds_do_not_hide_the_class_mix():
    y = np.arange(400) < 40
    own = careo.Metric("own", lambda true, predicted: np.mean(true != predicted), higher_is_better=False)
    result = careo.compare({"majority": DummyClassifier()}, np.sin(np.arange(400))[:, None], y, metrics=["error", own])
    assert result.scores()["majority"].std() < 1e-12
    binomial = stats.binomtest(40, 400).proportion_ci(method="wilson")
    for metric in ("error", "own"):
        assert 1 < width(result, "majority", metric) / (binomial.high - binomial.low) < 2.5


def test_no_errors_at_all_still_leaves_room_for_some():
    y = np.arange(100) % 2
    X = (y + np.linspace(0, 0.1, 100))[:, None]
    by_row, by_group = (careo.compare("knn:k=1,3", X, y, groups=groups) for groups in (None, np.arange(100) // 5))
    assert by_row.interval("knn(k=1)") == pytest.approx((0, 0, 0.037), abs=0.002)
    assert by_group.interval("knn(k=1)").high > 3 / 20
    gap = by_row.difference("knn(k=1)", "knn(k=3)")
    assert (gap.outcome, gap.p_value, gap.ratio) == ("identical", 1, None) and gap.low < -0.02


def test_the_five_outcomes(two_classes, classifiers):
    result = careo.compare(classifiers, *two_classes)
    assert result.difference("linear", "1-NN").outcome == "better"
    assert result.difference("1-NN", "linear", "accuracy").outcome == "worse"
    assert result.difference("linear", "15-NN", margin=0.001).outcome == "undecided"
    assert result.difference("linear", "15-NN", margin=0.1).outcome == "equivalent"
    assert result.difference("linear", "linear", margin=0.1).outcome == "identical"
    for margin in (-1, float("nan"), "1%"):
        with pytest.raises(careo.InputError, match="margin"):
            result.difference("linear", "1-NN", margin=margin)
    with pytest.raises(careo.InputError, match='Did you mean "linear"'):
        result.difference("lineal", "1-NN")


def test_rounding_is_not_a_difference(numbers):
    models = {"a": LinearRegression(), "b": Ridge(1e-12, solver="svd"), "c": Ridge(1e-6)}
    result = careo.compare(models, *numbers)
    assert result.difference("a", "b").outcome == "identical"
    assert len(result.best_set()) == 3


@pytest.mark.parametrize("splits", [3, 30])
def test_a_constant_gap_divides_by_nothing(splits):
    scores = np.random.default_rng(0).random(splits)
    table = pd.DataFrame({"a": scores, "b": scores + 0.01, "c": scores})
    table.attrs = {"metric": "mse", "higher_is_better": False}
    result = careo.from_scores(table, n_train=90, n_test=10)
    gap = result.difference("a", "b")
    assert 0 < gap.p_value <= 0.25
    assert (gap.outcome, len(result.best_set())) == (("undecided", 3) if splits == 3 else ("better", 2))
    assert result.difference("a", "c").outcome == "identical"


def test_neither_the_order_of_models_nor_the_direction_of_a_metric_matters(two_classes, classifiers):
    first = careo.compare(classifiers, *two_classes)
    second = careo.compare(dict(reversed(classifiers.items())), *two_classes)
    assert first.to_dict()["verdict"] == second.to_dict()["verdict"]
    errors, accuracies = first.summary(), second.summary("accuracy")
    assert errors["best"].equals(accuracies["best"])
    np.testing.assert_allclose(errors[["low", "high"]], 1 - accuracies[["high", "low"]])


def test_the_scale_of_the_target_does_not_matter(numbers):
    X, y = numbers
    usual = careo.compare(PAIR, X, y).difference(*PAIR)
    for scale in (1e-20, 1e20):
        scaled = careo.compare(PAIR, X, y * scale).difference(*PAIR)
        assert (scaled.low / scale**2, scaled.p_value) == pytest.approx((usual.low, usual.p_value))


def test_copies_of_a_row_in_one_group_count_once(numbers):
    X, y = numbers
    groups = np.repeat(np.arange(len(y)), 9)
    once = careo.compare("linear", X, y)
    assert (
        1 < width(careo.compare("linear", X[groups], y[groups], groups=groups), "linear") / width(once, "linear") < 1.5
    )
    undeclared = list(GroupShuffleSplit(60, test_size=0.2, random_state=0).split(groups, groups=groups))
    assert width(careo.compare("linear", X[groups], y[groups], cv=undeclared), "linear") > 0.7 * width(once, "linear")


@pytest.mark.parametrize(
    ("options", "method", "reason"),
    [
        ({"groups": np.arange(120) % 12}, "groups", ""),
        ({"time": np.arange(120)}, "time", ""),
        ({"cv": TimeSeriesSplit()}, "time", ""),
        ({"time": np.arange(120), "groups": np.arange(120) % 12}, "groups_and_time", ""),
        ({"time": np.arange(120), "groups": np.arange(120) % 12, "cv": TimeSeriesSplit()}, "time", ""),
        ({"cv": ShuffleSplit(1)}, "fixed_test", ""),
        ({"groups": np.arange(120) % 12, "cv": KFold()}, "groups", "cuts_groups"),
        ({"groups": np.arange(120) % 12, "cv": ShuffleSplit(1)}, "groups", "cuts_groups"),
        ({"time": np.arange(120), "cv": KFold()}, "time", "trains_on_future"),
        ({"groups": np.arange(120) % 2}, "groups", "too_few"),
    ],
)
def test_the_splits_choose_the_method_or_the_reason_for_none(numbers, options, method, reason):
    result = careo.compare(PAIR, *numbers, findings=False, **options)
    gap = result.difference(*PAIR)
    assert (gap.method, gap.reason, np.isnan(gap.low)) == (method, reason, bool(reason))
    assert result.summary()["low"].isna().all() == bool(reason)
    assert ("There are no intervals" in result.to_dict()["verdict"]) == bool(reason)
    if reason:
        assert gap.outcome == "undecided" and len(result.best_set()) == 2


def test_an_own_metric_gets_about_the_interval_of_its_built_in_twin(numbers):
    own = careo.Metric("own", lambda true, predicted: np.abs(true - predicted).mean(), higher_is_better=False)
    for cv in (5, "loo"):
        result = careo.compare(PAIR, *numbers, metrics=["mae", own], cv=cv)
        assert width(result, "linear", "own") == pytest.approx(width(result, "linear"), rel=0.3)


def test_an_own_metric_that_grows_with_the_rows_is_judged_on_its_splits(numbers):
    total = careo.Metric("total", lambda true, predicted: np.abs(true - predicted).sum(), higher_is_better=False)
    result = careo.compare(
        PAIR, *numbers, metrics=["mae", total, careo.Metric("max", max_error, higher_is_better=False)]
    )
    assert width(result, "linear", "total") / 12 == pytest.approx(width(result, "linear"), rel=0.5)
    assert result.interval("linear", "max").high < result.scores("max")["linear"].max()


def test_small_test_sets_do_not_pull_the_interval_of_r2_off_the_pooled_value(numbers):
    X, y = numbers
    result = careo.compare("linear", X, y, cv=20, metrics="r2")
    pooled = careo.compare("linear", X, y, cv="loo", metrics="r2").interval("linear").estimate
    assert result.interval("linear").estimate < pooled - 0.1 and pooled + 0.05 < result.interval("linear").high < 1


def test_only_like_splits_are_compared(numbers):
    X, y = numbers
    models = PAIR | {"seldom fails": Fragile(y[0]), "seldom works": Fragile(y[0], needs_it=False)}
    result = careo.compare(models, X, y, cv=careo.MonteCarlo(40, 0.1), findings=False)
    scores, summary = result.scores(), result.summary()
    like = scores[scores["seldom fails"].notna()]
    assert 20 < len(like) < 40
    assert summary.loc["linear", "mean"] == pytest.approx(scores["linear"].mean())
    assert summary.loc["seldom fails", ["splits", "complete"]].tolist() == [len(like), False]
    gap = (like["seldom fails"] - like["linear"]).mean()
    assert result.difference("seldom fails", "linear").estimate == pytest.approx(gap)
    assert np.isnan(summary.loc["seldom works", "mean"]) and not summary.loc["seldom works", "best"]
    rest = scores.drop(like.index)
    assert result.difference("seldom works", "linear").estimate == pytest.approx(
        (rest["seldom works"] - rest["linear"]).mean()
    )
    apart = result.difference("seldom works", "seldom fails")
    assert (apart.outcome, apart.reason) == ("undecided", "no_shared_splits")


def test_a_model_dropped_from_a_race_is_marked_and_costs_the_others_nothing(numbers):
    models = PAIR | {"hopeless": DummyRegressor(strategy="constant", constant=9)}
    result = careo.compare(models, *numbers, cv=careo.MonteCarlo(8), race=True, findings=False)
    summary, scores = result.summary(), result.scores()
    assert summary["splits"].tolist() == [8, 8, 5] and summary["complete"].tolist() == [True, True, False]
    assert summary.loc["linear", "mean"] == pytest.approx(scores["linear"].mean())
    assert "hopeless" not in result.best_set()
    gap = result.difference("hopeless", "linear")
    assert (gap.outcome, gap.estimate) == ("worse", pytest.approx((scores["hopeless"] - scores["linear"]).mean()))
    assert "hopeless was dropped early and not fully evaluated" in result.to_dict()["verdict"]


def test_the_table_of_pairs_is_corrected_and_agrees_with_the_best_set(two_classes):
    result = careo.compare(["linear", "knn:k=1,2,3,9,25"], *two_classes)
    pairs = result.pairs()
    alone = np.array([result.difference(a, b).p_value for a, b in zip(pairs["a"], pairs["b"], strict=True)])
    assert len(pairs) == 15 and (alone <= pairs["p_value"]).all() and (pairs["p_value"] <= holm(alone)).all()
    assert 0 < (pairs["outcome"] == "better").sum() < (alone < 0.05).sum()
    assert set(pairs.loc[pairs["outcome"] == "better", "b"]) == set(result.summary().index) - set(result.best_set())


def test_corrections_against_known_values():
    np.testing.assert_allclose(holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005])), [0.03, np.nan, 0.06, 0.06, 0.02])
    # Tukey's test: all pairs of six independent means, the largest at its 5% point.
    a, b = np.triu_indices(6, 1)
    p_values = np.full(15, 0.5)
    p_values[0] = 2 * stats.norm.sf(stats.studentized_range.ppf(0.95, 6, np.inf) / np.sqrt(2))
    assert max_t(p_values, np.eye(6), (np.eye(6)[a] - np.eye(6)[b]) / np.sqrt(2))[0] == pytest.approx(0.05, abs=0.008)


@pytest.mark.parametrize("errors", [0, 3, 50, 80])
def test_a_binomial_variance_gives_wilsons_interval(errors):
    rate, expected = errors / 80, stats.binomtest(errors, 80).proportion_ci(method="wilson")
    assert shapes.wilson(rate, rate * (1 - rate) / 80, 1 / 80, stats.norm.ppf(0.975)) == pytest.approx(expected)


def test_fiellers_ends_solve_its_equation():
    for ratio in shapes.fieller(3, 2, (0.2, 0.1), 0.2 + 0.1 - 2 * 0.05, 2):
        assert (3 - 2 * ratio) ** 2 == pytest.approx(4 * (0.2 - 2 * ratio * 0.05 + ratio**2 * 0.1))
    assert shapes.fieller(3, 0.5, (0.2, 0.1), 0.3, 2)[1] == np.inf


def test_what_is_remembered_of_a_run_goes_with_it(numbers):
    result = careo.compare(PAIR, *numbers, findings=False)
    result.summary()
    store = weakref.ref(result._run.store)
    del result
    gc.collect()
    assert store() is None


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_a_model_that_explodes_on_one_row_is_beaten(metric):
    X, y = load_diabetes(return_X_y=True)
    result = careo.compare("poly:degree=1,2,15", X[:60, 2:3], y[:60], metrics=metric)
    assert result.best_set() == ["poly(degree=1)", "poly(degree=2)"]
    gap = result.difference("poly(degree=15)", "poly(degree=1)")
    assert gap.outcome == "worse" and gap.low < gap.estimate < gap.high and (metric == "r2" or gap.ratio_low > 1)
    winner = result.winner()
    assert winner.corrected == pytest.approx(winner.mean, rel=0.1, abs=0.1)


@pytest.mark.parametrize("metric", ["mse", "mae", "r2"])
def test_perfect_fits_are_identical_whatever_their_rounding(numbers, metric):
    X, _ = numbers
    result = careo.compare(["linear", "poly:degree=2", "knn:k=3"], X, 3 * X[:, 0] + 1, metrics=metric, cv=5)
    assert set(result.best_set()) == {"linear", "poly(degree=2)"}
    assert result.difference("linear", "poly(degree=2)").outcome == "identical"
    assert result.difference("knn(k=3)", "linear").ratio is None


@pytest.mark.filterwarnings("error")
def test_a_score_too_large_to_square_leaves_only_its_own_model_unranked(numbers):
    result = careo.compare(PAIR | {"wild": DummyRegressor(strategy="constant", constant=1e100)}, *numbers)
    assert np.isfinite(result.summary()["high"]).tolist() == [True, True, False]
