"""scikit-learn's scorers as metrics, against `cross_validate`."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.model_selection import KFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB

import careo

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
SIGNAL = X @ [1.0, 0.5, 0] + RNG.normal(size=90)
TARGETS = {"two": (SIGNAL > 0.3).astype(int), "three": np.digitize(SIGNAL, [-0.6, 0.6]), "numbers": SIGNAL + 9}
WORDS = np.where(TARGETS["two"], "bad", "good")
CV = KFold(3)


def compare(models, y, metrics, X=X, **options):
    return careo.compare(models, X, y, metrics=metrics, **{"cv": CV, "n_jobs": 1, "findings": False, **options})


def is_for_numbers(name):
    return get_scorer(name)._score_func.__module__.endswith("_regression")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", TARGETS)
def test_every_scorer_name_gives_scikit_learns_value_on_each_split(kind):
    y = TARGETS[kind]
    names = [name for name in get_scorer_names() if is_for_numbers(name) == (kind == "numbers")]
    models = [Ridge()] if kind == "numbers" else [LogisticRegression(), LinearDiscriminantAnalysis()]
    expected = [cross_validate(model, X, y, cv=CV, scoring=names, return_train_score=True) for model in models]
    working = [name for name in names if np.isfinite(expected[0][f"test_{name}"]).all()]
    assert len(working) >= (13 if kind == "numbers" else 30)
    result = compare(models, y, working)
    for name in working:
        sign = -1 if name.startswith("neg_") else 1
        assert result.scores(name).attrs["higher_is_better"] == (sign > 0), name
        for side in ("test", "train"):
            theirs = np.transpose([each[f"{side}_{name}"] for each in expected])
            np.testing.assert_allclose(result.scores(name, on=side), sign * theirs, atol=1e-9, err_msg=name)
    # What scikit-learn cannot score here is the mean over classes, or is refused before any fit.
    for name in set(names) - set(working) - {"f1", "precision", "recall", "roc_auc"}:
        with pytest.raises(careo.InputError, match=name.removeprefix("neg_")):
            careo.check(models, X, y, metrics=name)
    for name in set(get_scorer_names()) - set(names):
        with pytest.raises(careo.InputError, match="does not suit"):
            careo.check(models, X, y, metrics=name)


def profit(estimator, X, y):
    return np.mean(np.where(estimator.predict(X) == y, X["b"].abs(), -1))


def of_good(y, probability):
    return np.mean((probability - (y == "good")) ** 2)


def of_margins(estimator, X, y):
    return reference.roc_auc_score(y, estimator.decision_function(X))


SCORERS = {
    "f2": (make_scorer(reference.fbeta_score, beta=2, pos_label="good"), 1),
    "macro": (make_scorer(reference.recall_score, average="macro", pos_label=None), 1),
    "own brier": (make_scorer(of_good, greater_is_better=False, response_method="predict_proba"), -1),
    "hinge": (make_scorer(reference.hinge_loss, greater_is_better=False, response_method="decision_function"), -1),
    "ap": (make_scorer(reference.average_precision_score, response_method="decision_function", pos_label="bad"), 1),
    "agreement": (make_scorer(reference.cohen_kappa_score), 1),
    "profit": (profit, 1),
    "margins": (of_margins, 1),
    "default": (lambda estimator, X, y: estimator.score(X, y), 1),
    "wrapped": (lambda estimator, X, y: get_scorer("neg_log_loss")(estimator, X, y), 1),
}


def test_scorer_objects_and_callables_give_scikit_learns_values_and_have_intervals():
    table, scorers = pd.DataFrame(X, columns=list("abc")), {name: each for name, (each, _) in SCORERS.items()}
    result = compare(LogisticRegression(), WORDS, scorers, X=table)
    for name, (scorer, sign) in SCORERS.items():
        expected = cross_val_score(LogisticRegression(), table, WORDS, cv=CV, scoring=scorer)
        np.testing.assert_allclose(result.scores(name).iloc[:, 0], sign * expected, err_msg=name)
        assert result.scores(name).attrs["higher_is_better"] == (sign > 0)
        estimate, low, high = result.interval("LogisticRegression", name)
        assert low < estimate < high, name


def test_probabilities_never_stand_in_for_decision_values_that_a_scorer_insists_on():
    result = compare([LogisticRegression(), GaussianNB()], WORDS, SCORERS["hinge"][0])
    assert result.scores().isna().all().tolist() == [False, True]


def test_a_scorer_that_reads_features_gets_its_own_rows_after_some_were_set_aside():
    table, y = pd.DataFrame(X, columns=list("abc")), np.where(np.arange(90) % 9, WORDS, None)
    kept = np.flatnonzero(np.arange(90) % 9)
    expected = cross_val_score(GaussianNB(), table.iloc[kept], WORDS[kept], cv=CV, scoring=profit)
    np.testing.assert_allclose(compare(GaussianNB(), y, profit, X=table).scores("profit").iloc[:, 0], expected)


def test_a_callable_may_return_a_dict_and_a_loss_is_seen_to_be_one():
    def counts(estimator, X, y):
        table = reference.confusion_matrix(y, estimator.predict(X))
        return {"tp": table[1, 1], "fp": table[0, 1]}

    result, expected = (
        compare(GaussianNB(), WORDS, counts),
        cross_validate(GaussianNB(), X, WORDS, cv=CV, scoring=counts),
    )
    for name in ("tp", "fp"):
        np.testing.assert_allclose(result.scores(name).iloc[:, 0], expected[f"test_{name}"])
    assert [result.scores(name).attrs["higher_is_better"] for name in ("tp", "fp")] == [True, False]
    for function in (reference.mean_squared_error, reference.median_absolute_error):
        assert compare([DummyRegressor(), Ridge()], SIGNAL, make_scorer(function)).winner().model == "Ridge"


@pytest.mark.parametrize("positive", [None, "good"])
def test_scorers_of_the_positive_class_work_on_words(positive):
    own = careo.Metric("own", reference.recall_score, higher_is_better=True)
    result = compare(GaussianNB(), WORDS, [make_scorer(reference.recall_score), own, "jaccard"], positive=positive)
    for name, scorer in {"recall_score": "recall", "own": "recall", "jaccard": "jaccard"}.items():
        expected = cross_val_score(GaussianNB(), X, (positive or "bad") == WORDS, cv=CV, scoring=scorer)
        np.testing.assert_allclose(result.scores(name).iloc[:, 0], expected)
    assert result.to_dict()["metric"] == "recall"


def test_many_weighted_rows_are_scored_as_scikit_learn_scores_them():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(900, 2)), rng.choice(list("abc"), 900), rng.random(900)
    result = compare(GaussianNB(), y, "f1_weighted", X=X, sample_weight=weights)
    for split, lines in result.predictions("GaussianNB").groupby("split"):
        rows = lines["row"]
        expected = reference.f1_score(y[rows], lines["prediction"], average="weighted", sample_weight=weights[rows])
        assert result.scores().iloc[split, 0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["two", "three"])
def test_the_interval_from_the_confusion_table_is_that_of_the_plain_jackknife(kind):
    plain = careo.Metric("plain", lambda y, p: reference.f1_score(y, p, average="weighted"), higher_is_better=True)
    result = compare(GaussianNB(), TARGETS[kind], ["f1_weighted", plain])
    assert result.interval("GaussianNB") == pytest.approx(result.interval("GaussianNB", "plain"), abs=0.005)


def test_a_metric_that_is_undefined_for_one_model_leaves_the_others_ranked():
    counts = np.random.default_rng(0).poisson(np.exp(1.5 * X[:, 0]))
    models = {"glm": PoissonRegressor(), "mean": DummyRegressor(), "ols": LinearRegression()}
    result = compare(models, counts, "neg_mean_poisson_deviance")
    assert result.summary()["mean"].isna().to_dict() == {"glm": False, "mean": False, "ols": True}
    assert "strictly positive" in " ".join(str(result).split())
    with pytest.raises(careo.InputError, match=r"no model has a score.*strictly positive"):
        compare(LinearRegression(), counts, "neg_mean_poisson_deviance")
    later = compare(models, counts, "mse").summary("neg_mean_poisson_deviance")
    pd.testing.assert_series_equal(later["mean"], result.summary()["mean"])


def test_a_stored_run_knows_its_scorers_by_their_names_without_scikit_learn(tmp_path):
    metrics = {"spread": "neg_median_absolute_error", "size": "neg_mean_squared_error", "fit": SCORERS["default"][0]}
    result = compare([Ridge(), DummyRegressor()], SIGNAL, metrics, store=tmp_path)
    code = (
        f"import careo, sys; run = careo.load({str(tmp_path)!r}); str(run);"
        f"print(*(run.interval('Ridge', name).high for name in {[*metrics, 'neg_mean_squared_error']}));"
        "assert 'sklearn' not in sys.modules"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    expected = [result.interval("Ridge", name).high for name in [*metrics, "mse"]]
    assert list(map(float, printed.split())) == pytest.approx(expected)


def test_stored_scores_are_not_served_to_a_scorer_that_differs(tmp_path):
    y = TARGETS["three"]
    compare(LogisticRegression(), y, "log_loss", store=tmp_path)
    for scorer in ("average_precision", *(make_scorer(reference.fbeta_score, beta=b, average="macro") for b in (1, 3))):
        result = compare(LogisticRegression(), y, {"score": scorer}, store=tmp_path)
        expected = cross_val_score(LogisticRegression(), X, y, cv=CV, scoring=scorer)
        np.testing.assert_allclose(result.scores().iloc[:, 0], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "roc_auc"}, "metrics="),
        ({"metrics": "roc_acu"}, 'Did you mean "roc_auc"'),
        ({"metrics": make_scorer(reference.max_error)}, "does not suit classification"),
        ({"metrics": reference.f1_score}, "make_scorer"),
        ({"metrics": lambda estimator, X, y: estimator.coef_.sum()}, "give no coef_"),
        ({"metrics": {"f1": "recall", "other": "f1"}}, 'same name, "f1"'),
    ],
)
def test_bad_scorers_are_refused_before_any_fit(options, message):
    for function in (careo.check, careo.compare):
        with pytest.raises(careo.InputError, match=message), warnings.catch_warnings(action="error"):
            function(LogisticRegression(), X, WORDS, **options)


def test_a_metric_for_numbers_settles_that_counts_are_no_classes():
    counts = np.random.default_rng(0).poisson(1.2, 90)
    tasks = [
        careo.check("linear", X, counts, metrics=each).to_dict()["task"] for each in ("rmse", "neg_max_error", None)
    ]
    assert tasks == ["regression", "regression", "classification"]
