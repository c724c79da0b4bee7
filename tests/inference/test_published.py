import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_moons
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import careo
from careo.core.target import Target
from careo.data.plans import published as named

PAIR = {"linear": LinearRegression(), "3-NN": KNeighborsRegressor(3)}


class Column(ClassifierMixin, BaseEstimator):
    """Predicts what one column says."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, self.column].astype(int)


def on_one_test_set(only_a, only_b):
    y = np.arange(120) % 2
    wrong = np.zeros((120, 2), dtype=int)
    wrong[20 : 20 + only_a, 0] = wrong[60 : 60 + only_b, 1] = wrong[110:] = 1
    return careo.compare({"a": Column(0), "b": Column(1)}, y[:, None] ^ wrong, y, cv=[(range(20), range(20, 120))])


def test_the_published_corrected_t_and_its_bayesian_reading():
    X, y = make_moons(100, noise=0.352, random_state=1)
    models = {kernel: SVC(kernel=kernel, random_state=0) for kernel in ("rbf", "linear")}
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    result = careo.compare(models, X, y, cv=cv, metrics="auc", n_jobs=1)
    gap = result.difference("rbf", "linear", method="corrected_t")
    assert (gap.statistic, gap.p_value / 2) == pytest.approx((0.750, 0.227), abs=5e-4)
    assert (gap.low, gap.high) == pytest.approx((-0.016445, 0.036445), abs=1e-6)
    chances = result.posterior("rbf", "linear", margin=0.01)
    assert (chances.worse, chances.equivalent, chances.better) == pytest.approx((0.068, 0.432, 0.500), abs=5e-4)
    assert result.posterior("rbf", "rbf", margin=0.01).equivalent == 1


def test_the_published_values_of_mcnemars_test():
    corrected = on_one_test_set(25, 15).difference("a", "b", method="mcnemar_chi2")
    assert (corrected.statistic, corrected.p_value) == pytest.approx((2.025, 0.15473), abs=5e-6)
    assert (corrected.outcome, corrected.reason) == ("undecided", "test_only")
    exact = on_one_test_set(11, 1).difference("a", "b", method="mcnemar")
    assert (exact.p_value, exact.estimate, exact.outcome) == (pytest.approx(0.00634765625), 0.1, "worse")


def test_a_ratio_on_one_test_set_leaves_out_1_when_the_exact_test_does():
    result = on_one_test_set(6, 0)
    gap, mirror = result.difference("a", "b"), result.difference("b", "a")
    assert gap.outcome == "worse" and 1 < gap.ratio_low < gap.ratio and mirror.ratio < mirror.ratio_high < 1


def test_five_by_two_agrees_with_its_formulas_on_the_runs_own_splits(numbers):
    result = careo.compare(PAIR, *numbers, cv=RepeatedKFold(n_splits=2, n_repeats=5, random_state=0))
    gaps = (result.scores()["linear"] - result.scores()["3-NN"]).to_numpy().reshape(5, 2)
    squares = ((gaps - gaps.mean(axis=1, keepdims=True)) ** 2).sum()
    t, f = gaps[0, 0] / np.sqrt(squares / 5), (gaps**2).sum() / (2 * squares)
    by_t, by_f = (result.difference(*PAIR, method=method) for method in ("5x2cv_t", "5x2cv_f"))
    assert (by_t.statistic, by_t.p_value) == pytest.approx((t, 2 * stats.t.sf(abs(t), 5)))
    assert (by_f.statistic, by_f.p_value) == pytest.approx((f, stats.f.sf(f, 10, 5)))


def losses(X, y, train, test):
    design = np.column_stack([X, np.ones(len(y))])
    return (design[test] @ np.linalg.lstsq(design[train], y[train])[0] - y[test]) ** 2


def test_nested_cross_validation_agrees_with_plain_loops(numbers):
    X, y = numbers
    splits = named.nested_folds(Target(y), np.random.default_rng(0)).splits
    inner, outer = [], []
    for start in range(0, len(splits), 15):
        folds = [split.test for split in splits[start : start + 5]]
        for held in folds:
            rest = np.setdiff1d(np.arange(120), held)
            outer.append(losses(X, y, rest, held))
            inner.append(np.concatenate([losses(X, y, np.setdiff1d(rest, f), f) for f in folds if f is not held]))
    inner, outer = np.array(inner), np.array(outer)
    mse = 0.8 * np.mean((inner.mean(axis=1) - outer.mean(axis=1)) ** 2 - outer.var(axis=1, ddof=1) / 24)
    naive = inner.std(ddof=1) / np.sqrt(120)
    reach = stats.norm.ppf(0.975) * np.clip(np.sqrt(max(mse, 0)), naive, naive * np.sqrt(5))
    centre = inner.mean() - 1.6 * (inner.mean() - outer.mean())
    found = careo.compare(PAIR, X, y).interval("linear", method="nested_cv")
    assert found == pytest.approx((centre, centre - reach, centre + reach))


def test_conservative_z_agrees_with_plain_loops(numbers):
    X, y = numbers
    splits = named.halvings(Target(y), np.random.default_rng(0)).splits
    assert len(splits) == 315 and {len(split.test) for split in splits} == {12}
    first, second = ({*split.train, *split.test} for split in (splits[15], splits[30]))
    assert len(first) == len(second) == 60 and not first & second
    means = np.array([losses(X, y, split.train, split.test).mean() for split in splits]).reshape(21, 15).mean(axis=1)
    reach = stats.norm.ppf(0.975) * np.sqrt(((means[1::2] - means[2::2]) ** 2).sum() / 20)
    found = careo.compare(PAIR, X, y).interval("linear", method="conservative_z")
    assert found == pytest.approx((means[0], means[0] - reach, means[0] + reach))


@pytest.mark.parametrize("method", ["corrected_t", "5x2cv_t", "5x2cv_f", "conservative_z", "nested_cv"])
def test_each_method_finds_a_plain_difference_and_none_in_a_model_against_itself(method, numbers):
    X, y = numbers
    result = careo.compare(["linear", "ridge:alpha=1e6"], X, y + 5 * X[:, 0], cv=10)
    best, worst = result.summary().index
    assert result.difference(best, worst, method=method).outcome == "better"
    assert result.difference(best, best, method=method).outcome == "identical"


@pytest.mark.parametrize(
    ("options", "method", "cause"),
    [
        ({}, "corrected-t", 'Did you mean "corrected_t"'),
        ({}, "mcnemar", "one test set"),
        ({"cv": careo.MonteCarlo(1)}, "mcnemar", "error or accuracy"),
        ({"cv": careo.MonteCarlo(1)}, "corrected_t", "at least 2 splits"),
        ({"cv": "loo", "metrics": "r2"}, "corrected_t", "too small"),
        ({"metrics": "r2"}, "nested_cv", "mean of row losses"),
        ({"groups": np.arange(120) % 12}, "nested_cv", "independent rows"),
        ({"time": np.arange(120)}, "5x2cv_t", "train on the future"),
    ],
)
def test_a_method_that_does_not_apply_says_why(numbers, options, method, cause):
    with pytest.raises(careo.InputError, match=cause):
        careo.compare(PAIR, *numbers, **options).difference(*PAIR, method=method)


def test_the_one_standard_error_choice(numbers):
    result = careo.compare("knn:k=1,5,10,20,40,100", *numbers, cv=10)
    scores = result.scores()
    limit = scores.mean().min() + scores[scores.mean().idxmin()].sem()
    near = scores.columns[scores.mean() <= limit]
    assert len(near) > 1
    assert result.one_standard_error() == near[-1]
    assert result.one_standard_error(list(scores.columns)) == near[0]
    with pytest.raises(careo.InputError, match="simplest first"):
        careo.compare(PAIR, *numbers).one_standard_error()
