"""Findings that are easy to miss or to misread, and advice that must follow from the run's own figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LassoCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import careo
from careo.findings import pricing
from careo.render.translator import Translator
from tests.findings.test_data import honest, visits


def told(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("kind", ["label", "number", "code", "flag"])
def test_a_column_that_does_nearly_all_the_work(found, rng, kind):
    y = rng.random(1000) < 0.38
    filled = y ^ (rng.random(1000) < 0.024)
    values = {
        "label": pd.Series(rng.integers(27, size=1000)).map("boat {}".format).where(filled),
        "number": pd.Series(rng.exponential(size=1000)).where(filled),
        "flag": filled,
    }
    values["code"] = values["number"].round(1)
    table = pd.DataFrame({"fare": rng.normal(size=1000) + 0.5 * y, "age": rng.normal(size=1000), "boat": values[kind]})
    finding = found("logistic,tree", table, y, cv=3)["leaking-column"]
    assert (finding.severity, finding.columns) == ("critical", ["boat"])
    assert min(finding.values["price"]["after"]) > 0.3
    # With other columns that do nearly as well, the task is easy.
    assert "leaking-column" not in found("logistic,tree", table.assign(fare=table.fare + 2.5 * y), y, cv=3)


@pytest.mark.parametrize(("name", "with_age"), [("BIRTH", False), ("dateOfBirth", False), ("date", True)])
def test_a_date_that_describes_the_subject_orders_nothing(found, rng, name, with_age):
    born = pd.Timestamp("1930-01-01") + pd.to_timedelta(rng.integers(19_000, size=600), "D")
    age = 1999 - born.year.to_numpy()
    table = pd.DataFrame({name: born, "x": rng.normal(size=600)} | ({"age": age} if with_age else {}))
    y = table["x"] + ((age - 50) / 15) ** 2
    assert "time-order" not in found("linear,tree", table, y, cv=3)


def test_a_column_that_is_constant_within_the_given_groups_is_their_attribute(found, rng):
    table, who = visits(rng, patients=42)
    table["age"] = rng.permutation(np.r_[50:80, 50:62])[who]
    assert "hidden-groups" not in found(["linear", "knn:k=1"], table, "y", groups=who)


@pytest.mark.parametrize("model", ["ridge", "lasso", "ridge:alpha=1"])
def test_a_penalised_model_is_offered_no_penalty(found, rng, model, in_full):
    table = honest(rng).assign(total=lambda table: table.a + table.b)
    assert "collinear-features" not in found(model, table, "y")
    text = " ".join(in_full(careo.compare("logistic", table.drop(columns="y"), table.y > 0, cv=3)).split())
    assert "only its penalty decides" in text and "ridge" not in text


def test_an_unstable_leader_is_not_told_to_be_less_flexible(rng):
    X = rng.uniform(size=(300, 2))
    y = (np.floor(7 * X).sum(axis=1) % 2).astype(int)
    result = careo.compare("knn:k=1,25", X, y, cv=careo.MonteCarlo(20, 0.5))
    assert result.winner().model == "knn(k=1)"
    assert "No steadier model scores as well" in told(result) and "less flexible" not in told(result)


def test_at_the_noise_floor_only_features_help(rng):
    age = rng.integers(18, 80, size=2000)
    wage = 100 - (age - 50) ** 2 / 30 + 40 * rng.normal(size=2000)
    text = told(careo.bias_variance("poly:degree=1..4", age[:, None] * 1.0, wage))
    assert "needs better features" in text and "needs a more flexible" not in text


def test_a_learning_curve_says_how_both_terms_moved(rng):
    table = honest(rng, noise=0.2)
    result = careo.learning_curve("knn", table, "y")
    (reading,) = (chart.reading for chart in result._document(Translator()).charts() if chart.kind == "decomposition")
    known = result.summary().dropna()
    for term in ("variance", "bias2_plus_noise"):
        assert f"from {known[term].iloc[0]:.4f} to {known[term].iloc[-1]:.4f}" in reading


def test_a_large_lead_over_few_windows_is_not_blamed_on_the_features():
    rng = np.random.default_rng(1)
    x = 6 * np.linspace(0, 1, 120) ** 4 + rng.normal(size=120)
    result = careo.compare("linear", x[:, None], x + rng.normal(size=120) / 2, time=np.arange(120))
    assert "of 10 windows" in told(result) and "too few windows" in told(result)
    assert "better features" not in told(result)


@pytest.mark.parametrize(("options", "suited"), [({}, "auc"), ({"metrics": "accuracy"}, "balanced_accuracy")])
def test_a_rare_class_gets_a_ranking_that_suits_it(worded, rng, monkeypatch, options, suited):
    monkeypatch.setattr("careo.execution.schedule.MOST_PROBABILITIES_KEPT", 0)
    X = rng.normal(size=(1000, 2))
    y = X[:, 0] + rng.normal(size=1000) > 2.66
    result = careo.compare("baseline,lda,knn", X, y, cv=5, **options)
    values = worded(result)["imbalanced-classes"].values
    assert values["suited"] == suited and values["ranking"] == result.summary(suited)["mean"].to_dict()
    assert "imbalanced-classes" not in worded(careo.compare("lda", X, y, cv=5, metrics="auc"))
    assert "imbalanced-classes" not in worded(careo.compare("lda", X, X[:, 0] > 1, cv=5))


@pytest.mark.parametrize(
    ("rows", "careful"),
    [({"groups": np.arange(300) % 30}, GroupKFold(3)), ({"time": np.arange(300)}, TimeSeriesSplit(3))],
)
def test_inner_splits_that_ignore_groups_or_time(found, rng, rows, careful):
    def search(cv):
        return GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 9]}, cv=cv)

    models = {"careless": search(KFold(3)), "careful": search(careful), "plain": search(3), "lasso": "lasso"}
    models["nested"] = GridSearchCV(LassoCV(cv=2, alphas=2), {"tol": [0.1]}, cv=2)
    assert found(models, honest(rng), "y", cv=3, **rows)["inner-splits"].models == ["careless", "nested"]


@pytest.mark.parametrize("analyse", [careo.bias_variance, careo.learning_curve, careo.optimism])
def test_every_analysis_checks_the_data(analyse, rng):
    patients, who = visits(rng)
    leaky = honest(rng).assign(leak=lambda table: 2 * table.y)
    for table, code in ((leaky, "leaking-column"), (patients.assign(patient=who), "hidden-groups")):
        result = analyse(["linear", "knn:k=1"], table, "y")
        assert (result.findings[0].code, result.findings[0].severity) == (code, "critical")
        assert told(result).startswith("A flaw in the data") and result.to_dict()["findings"][0]["code"] == code
    assert analyse("linear", leaky, "y", findings=False).findings == analyse("linear", honest(rng), "y").findings == []


def test_only_users_code_fails_quietly(found, rng, monkeypatch):
    class NeedsEveryColumn(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            assert X.std().min() > 0
            return self

        def predict(self, X):
            return X["leak"] / 2

    leaky = honest(rng).assign(leak=lambda table: 2 * table.y)
    assert found([NeedsEveryColumn()], leaky, "y")["leaking-column"].values["price"] is None
    monkeypatch.delattr(pricing, "mean_scores")
    with pytest.warns(RuntimeWarning, match="NameError"):
        assert "stopped the leaking-column check" in told(careo.compare("linear", leaky, "y", cv=3))
