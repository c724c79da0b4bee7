"""A verdict owes nothing to the plan's accidents, nor to the other models in the run."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo
from careo.core.metrics import BUILT_IN

OWN_AUC = careo.Metric("own auc", roc_auc_score, higher_is_better=True, needs="probability")


def compare(models, X, y, **options):
    return careo.compare(models, X, y, **{"n_jobs": 1, "findings": False} | options)


class Guess(DummyClassifier):
    """The commonest class, without the checks that would be most of these tests' time."""

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.shares_ = counts / len(y)
        return self

    def predict_proba(self, X):
        return np.tile(self.shares_, (len(X), 1))

    def predict(self, X):
        return np.full(len(X), self.classes_[self.shares_.argmax() if self.constant is None else -1])


ROWS = 60
PLANS = {
    "default": {},
    "leave-one-out": {"cv": "loo"},
    "unstratified folds": {"cv": KFold(15, shuffle=True, random_state=0)},
    "random splits": {"cv": careo.MonteCarlo(20, 0.2)},
    "groups": {"groups": np.arange(ROWS) // 3},
    "one group out": {"groups": np.arange(ROWS) // 3, "cv": "loo"},
    "time": {"time": np.arange(ROWS)},
}


def noise(kind, plan, seed):
    """Where there are groups, each is of one class."""
    rng = np.random.default_rng(seed)
    X, size = rng.normal(size=(ROWS, 3)), 3 if "group" in plan else 1
    if kind == "numbers":
        return X, rng.normal(size=ROWS)
    positives = {"even classes": 30, "a rare class": 9}[kind]
    return X, np.repeat(rng.permutation(ROWS // size) < positives // size, size).astype(int)


@pytest.mark.parametrize("kind", ["even classes", "a rare class", "numbers"])
@pytest.mark.parametrize("plan", PLANS)
def test_noise_seldom_beats_a_constant(plan, kind, tables=12):
    if kind == "numbers":
        models = {"constant": DummyRegressor(), "a": Ridge(300), "b": KNeighborsRegressor(15)}
        metrics = [name for name, metric in BUILT_IN.items() if metric.task == "regression"]
    else:
        models = {"constant": Guess(), "positive": Guess(constant=1), "a": GaussianNB(), "b": KNeighborsClassifier(3)}
        metrics = [name for name, metric in BUILT_IN.items() if metric.task == "classification"]
    wins = dict.fromkeys(((metric, model) for metric in metrics for model in "ab"), 0)
    for seed in range(tables):
        result = compare(models, *noise(kind, plan, seed), metrics=metrics, random_state=seed, **PLANS[plan])
        for metric, model in wins:
            if result._run.is_defined(BUILT_IN[metric]).any():
                # For these, the best constant always names the positive class.
                constant = "positive" if metric in ("f1", "precision", "recall") else "constant"
                gap = result.difference(model, constant, metric)
                wins[metric, model] += gap.outcome == "better"
    assert max(wins.values()) <= binom.ppf(0.997, tables, 0.025), wins
    assert sum(wins.values()) <= 0.025 * tables * len(wins), wins


def test_the_handicap_of_leaving_one_out_is_allowed_for_in_ones_own_metric():
    own = careo.Metric("own", accuracy_score, higher_is_better=True)
    result = compare([Guess(), KNeighborsClassifier(3)], *noise("even classes", "", 0), cv="loo", metrics=own)
    assert result.scores()["Guess"].max() == 0
    assert result.difference("KNeighborsClassifier", "Guess").outcome == "undecided"


@pytest.fixture
def rare():
    y = (np.arange(300) < 8).astype(int)
    return (np.random.default_rng(0).normal(size=300) + 1.5 * y)[:, None], y


@pytest.mark.parametrize("cv", [None, 10])
@pytest.mark.parametrize("metric", ["auc", "average_precision", OWN_AUC])
def test_models_that_order_rows_alike_are_identical(rare, metric, cv):
    models = {
        "a": LogisticRegression(),
        "b": make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
    }
    result = compare(models | {"constant": "baseline"}, *rare, metrics=metric, cv=cv)
    assert result.difference("a", "b").outcome == "identical"
    assert result.scores().isna().any(axis=None) == (cv == 10) == ("8 of 10 test sets" in repr(result))
    if metric != "average_precision":
        assert result.summary()["mean"]["constant"] == 0.5
        assert result.summary()["mean"]["a"] == pytest.approx(roc_auc_score(rare[1], rare[0]), abs=0.03)


@pytest.mark.parametrize("metric", ["auc", "average_precision", OWN_AUC])
def test_a_plan_that_cannot_rank_gives_the_reason(rare, metric):
    with pytest.raises(careo.InputError, match="no test set here holds two classes"):
        compare("lda", *rare, cv="loo", metrics=metric)
    beside = compare("lda", *rare, cv="loo", metrics=["error", metric])
    assert "no test set holds two classes" in " ".join(repr(beside).split())


def test_r2_in_time_is_over_all_tested_rows():
    rng = np.random.default_rng(0)
    X = np.sin(np.arange(400) / 40)[:, None]
    y = X[:, 0] + rng.normal(size=400) / 3
    result = compare("linear", X, y, time=np.arange(400), metrics="r2")
    predicted = result.predictions("linear")
    assert result.summary()["mean"].item() == pytest.approx(r2_score(y[predicted["row"]], predicted["prediction"]))


class FailsOn(RegressorMixin, BaseEstimator):
    """It fails on the splits that test one of these rows, which the first column numbers."""

    def __init__(self, rows=()):
        self.rows = rows

    def fit(self, X, y):
        if not np.isin(self.rows, X[:, 0]).all():
            raise RuntimeError("no luck")
        self.model_ = Ridge(30).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def worst(y, predicted):
    return np.abs(y - predicted).max()


def median(y, predicted):
    return np.median(np.abs(y - predicted))


@pytest.mark.parametrize("seed", range(8))
def test_a_pairs_difference_does_not_depend_on_the_other_models(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.arange(80), rng.normal(size=(80, 2))])
    y = X[:, 1] + rng.standard_t(3, size=80)
    own = [careo.Metric(function.__name__, function, higher_is_better=False) for function in (worst, median)]
    options = {"cv": [8, careo.MonteCarlo(12, 0.1), "loo"][seed % 3], "metrics": ["mse", "mae", "r2", *own]}
    pair = {"a": Ridge(), "b": FailsOn(rng.choice(80, seed % 2))}
    others = {"c": FailsOn([np.abs(y).argmax()]), "d": FailsOn(rng.choice(80, 2)), "e": "knn", "f": FailsOn([-1])}
    alone, among = compare(pair, X, y, **options), compare(pair | others, X, y, store=tmp_path, **options)
    for result in (among, careo.load(tmp_path)):
        for metric in ("mse", "mae", "r2", "worst", "median"):
            pd.testing.assert_frame_equal(
                *(pd.DataFrame([each.difference("a", "b", metric)]) for each in (alone, result))
            )
            figures = (each.summary(metric).loc[["a", "b"], ["mean", "low", "high"]] for each in (alone, result))
            pd.testing.assert_frame_equal(*figures)
    (listed,) = among.pairs().query("a in ['a', 'b'] and b in ['a', 'b']")["estimate"]
    assert abs(listed) == pytest.approx(abs(alone.difference("a", "b").estimate))
    assert (
        careo.gate(among, new="a", old="b").to_dict()["verdict"]
        == careo.gate(alone, new="a", old="b").to_dict()["verdict"]
    )
    among.report(tmp_path / "report.md")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda X, y: FrozenEstimator(KNeighborsClassifier(1).fit(X, y)),
        lambda X, y: CalibratedClassifierCV(FrozenEstimator(KNeighborsClassifier(1).fit(X, y)), cv=2),
        lambda X, y: make_pipeline(FrozenEstimator(SelectKBest(k=10).fit(X, y)), GaussianNB()),
    ],
)
def test_a_model_that_was_already_fitted_cannot_win(wrap, tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2000)), rng.integers(2, size=100)
    scaled = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), GaussianNB())
    careo.compare({"frozen": wrap(X, y), "fresh": scaled}, X, y, cv=5, n_jobs=1, store=tmp_path)
    result = careo.load(tmp_path)
    assert result.best_set() == ["fresh"] and result.summary()["mean"]["frozen"] < 0.3
    finding = result.findings[0]
    assert (finding.code, finding.severity, finding.models) == ("already-fitted", "critical", ["frozen"])
    assert careo.gate(result, new="frozen", old="fresh").outcome == "undecided"


@pytest.mark.parametrize("scale", [1e-29, 1e29])
def test_the_scale_of_the_target_changes_nothing(scale):
    X, y = noise("numbers", "", 0)
    usual, scaled = (compare("linear,baseline", X, y * each, cv=5).summary()[["low", "high"]] for each in (1, scale))
    pd.testing.assert_frame_equal(usual, scaled / scale**2)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_a_scale_beyond_floating_point_is_refused(scale):
    X, y = noise("numbers", "", 0)
    own = careo.Metric("own", lambda y, predicted: scale * median(y, predicted), higher_is_better=False)
    for attempt in (
        lambda: compare("linear", X, y * scale),
        lambda: compare("linear", X, y, sample_weight=np.full(ROWS, scale)),
        lambda: compare("linear", X, y, metrics=own, cv=3),
        lambda: careo.from_scores(X * scale, n_train=9, n_test=1),
    ):
        with pytest.raises(careo.InputError, match="Rescale"):
            attempt()


@pytest.mark.parametrize("metric", ["recall", "specificity", "jaccard"])
def test_noise_is_not_recommended_for_beating_the_wrong_constant(metric):
    rng = np.random.default_rng(0)
    X, models = rng.normal(size=(200, 3)), [KNeighborsClassifier(1), KNeighborsClassifier(5)]
    on_noise = careo.compare(models, X, (rng.random(200) < 0.4).astype(int), metrics=metric, cv=5, n_jobs=1)
    assert on_noise.recommendation().model is None and "–" not in str(on_noise.recommendation())
    assert careo.compare(models, X, (X[:, 0] > 0.3).astype(int), metrics=metric, cv=5, n_jobs=1).recommendation().model
