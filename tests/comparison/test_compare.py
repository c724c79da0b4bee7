"""The main job, against scikit-learn and published results."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_wine, make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import careo

X, y = make_classification(80, 5, random_state=0)
NINE = ["linear", "knn:k=1,3,5,7,9,11,13,15"]


def test_scores_are_those_of_cross_validate():
    X, y = load_wine(return_X_y=True)
    models = {
        "tree": DecisionTreeClassifier(max_depth=2, max_features=3, random_state=1),
        "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "linear": careo.LeastSquaresClassifier(),
    }
    cv = ShuffleSplit(5, random_state=0)
    result = careo.compare(models, X, y, cv=cv, metrics="accuracy")
    for name, model in models.items():
        expected = cross_validate(model, X, y, cv=cv, return_train_score=True)
        np.testing.assert_allclose(result.scores()[name], expected["test_score"])
        np.testing.assert_allclose(result.scores(on="train")[name], expected["train_score"])
    assert result.summary()["engine"].to_dict() == {"tree": "refit", "knn": "neighbours", "linear": "least-squares"}


def test_the_digits_command_on_the_given_split(cli, shared_data):
    train, test = (shared_data / "digits" / f"zip.{part}.gz" for part in ("train", "test"))
    options = ["--target", 0, "--classes", "5,6", "--model", NINE[0], "--model", NINE[1], "--no-scale"]
    outcome = cli("compare", train, "--holdout", test, *options, "--no-findings", "--json")
    models = {model["name"]: model for model in json.loads(outcome.out)["models"]}
    ordered = [models[name] for name in ["linear", *(f"knn(k={k})" for k in range(1, 16, 2))]]
    assert [round(330 * model["holdout"]) for model in ordered] == [16, 6, 1, 3, 2, 4, 4, 4, 4]
    assert [round(1220 * model["holdout_train"]) for model in ordered] == [6, 0, 6, 7, 8, 9, 11, 16, 17]


def test_the_digits_on_the_splits_that_r_drew(digits, shared_data):
    X, y = (np.concatenate([own, held]) for own, held in zip(digits[:2], digits[2], strict=True))
    tests = np.loadtxt(shared_data / "digits" / "r_test_rows.csv", delimiter=",", dtype=int)
    scores = careo.compare(NINE, X, y, cv=[(np.setdiff1d(range(1550), t), t) for t in tests], scale=False).scores()
    assert (100 * scores[["linear", "knn(k=3)"]].mean()).round(3).tolist() == [2.530, 0.870]
    assert scores["knn(k=3)"].var() == pytest.approx(1.886e-5, abs=5e-9)
    counts = pd.read_csv(shared_data / "digits" / "r_error_counts.csv")
    # R treats nearly equal distances as tied.
    assert ((330 * scores).round().to_numpy() == counts.to_numpy()).sum() == 896


def test_published_results_on_auto(shared_data):
    auto = pd.read_csv(shared_data / "tables" / "Auto.csv")
    X, y = auto[["horsepower"]], auto["mpg"]
    pipelines = [make_pipeline(StandardScaler(), PolynomialFeatures(d), LinearRegression()) for d in range(1, 6)]
    for models in (pipelines, "poly:degree=1..5"):
        means = careo.compare(models, X, y, cv=LeaveOneOut()).scores().mean()
        assert means.round(4).tolist() == [24.2315, 19.2482, 19.3350, 19.4244, 19.0332]
    assert careo.compare("linear", X, y, cv="loo").scores().mean().item() == pytest.approx(24.2315, abs=5e-5)
    halves = careo.compare("linear", X, y, cv=ShuffleSplit(10, test_size=196, random_state=0))
    assert halves.scores().mean().item() == pytest.approx(23.802232661)


def test_published_results_on_hitters_and_prostate(shared_data):
    salary = pd.read_csv(shared_data / "tables" / "Hitters.csv").dropna()["Salary"].to_numpy()
    mean_only = careo.compare([DummyRegressor()], np.c_[range(263)], salary, cv=KFold(5, shuffle=True, random_state=0))
    assert mean_only.scores().mean().item() == pytest.approx(204139.307, abs=1e-3)
    prostate = pd.read_csv(shared_data / "tables" / "prostate.data", sep="\t", index_col=0)
    train, test = (prostate[prostate["train"] == flag].drop(columns="train") for flag in (1, 0))
    given = careo.compare("linear", train.iloc[:, :8], train["lpsa"], holdout=(test.iloc[:, :8], test["lpsa"]))
    assert given.summary()["holdout"].item() == pytest.approx(0.521, abs=5e-4)


def test_probabilities_are_placed_by_one_list_of_classes():
    labels = np.array(list("aabbbc"))
    result = careo.compare(
        {"tree": DecisionTreeClassifier()}, np.c_[[0, 0, 1, 1, 0, 1]], labels, cv=[([0, 1, 2, 3], [4, 5])],
        metrics=["log_loss", "accuracy"],
    )  # fmt: skip
    assert result.predictions("tree")[["proba_a", "proba_b", "proba_c"]].to_numpy().tolist() == [[1, 0, 0], [0, 1, 0]]
    assert result.scores("accuracy").iloc[0, 0] == 0
    assert result.scores().iloc[0, 0] > 30


def test_a_model_without_probabilities_lacks_log_loss_but_has_auc():
    models, cv = {"svm": LinearSVC(), "logistic": LogisticRegression()}, KFold(3)
    result = careo.compare(models, X, y, cv=cv, metrics=["auc", "log_loss"])
    assert result.scores("log_loss").isna().all().to_dict() == {"svm": True, "logistic": False}
    expected = cross_validate(LinearSVC(), X, y, cv=cv, scoring="roc_auc")["test_score"]
    np.testing.assert_allclose(result.scores()["svm"], expected)


@pytest.mark.parametrize(("metric", "function"), [("r2", r2_score), ("f1", f1_score)])
def test_leave_one_out_pools_what_one_row_cannot_score(metric, function):
    task = "regression" if metric == "r2" else "classification"
    result = careo.compare("linear", X, y, cv="loo", metrics=metric, task=task)
    assert result.summary()["mean"].item() == pytest.approx(function(y, result.predictions("linear")["prediction"]))
    assert "pool" in str(result)


def test_text_labels_work_with_f1_and_xgboost():
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBClassifier(n_estimators=3)
    result = careo.compare({"xgb": model}, X, np.array(["no", "yes"])[y], cv=KFold(3), metrics="f1")
    np.testing.assert_allclose(
        result.scores()["xgb"], cross_validate(model, X, y, cv=KFold(3), scoring="f1")["test_score"]
    )
    assert set(result.predictions("xgb")["prediction"]) == {"no", "yes"}


def test_weights_reach_the_fit_and_the_score():
    y = np.tile([0, 0, 0, 1], 10)
    models = {"majority": DummyClassifier(), "knn": KNeighborsClassifier()}
    result = careo.compare(models, X[:40], y, sample_weight=np.where(y, 9, 1), cv=5, metrics="accuracy")
    assert result.summary().loc["majority", "mean"] == pytest.approx(0.75)
    assert [each.model for each in result._run.incidents("unweighted")] == ["knn"]


def test_every_learned_step_is_fitted_inside_the_split():
    noise = np.random.default_rng(0).normal(size=(60, 2000))
    result = careo.compare([make_pipeline(SelectKBest(k=20), LogisticRegression())], noise, np.arange(60) % 2, cv=5)
    assert result.summary()["mean"].item() > 0.35


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_groups_reach_an_inner_splitter(engine):
    groups, cv = np.arange(80) // 4, GroupKFold(3)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]}, cv=GroupKFold(2))
    result = careo.compare({"tuned": search}, X, y, groups=groups, cv=cv, metrics="accuracy", engine=engine)
    chosen = {split: json.loads(each.message) for each in result._run.incidents("choice") for split in each.splits}
    for split, (train, test) in enumerate(cv.split(X, y, groups)):
        search.fit(X[train], y[train], groups=groups[train])
        assert result.scores().loc[split, "tuned"] == pytest.approx(search.score(X[test], y[test]))
        assert chosen[split] == search.best_params_


class Counting(ClassifierMixin, BaseEstimator):
    calls = 0

    def __init__(self, fails_without=None):
        self.fails_without = fails_without

    def fit(self, X, y):
        if self.fails_without is not None and self.fails_without not in X:
            raise RuntimeError("a row is missing")
        X[:] = 0
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        Counting.calls += len(X)
        return (X[:, 0] > 0).astype(int)


def test_each_row_is_predicted_once_a_split_and_the_input_is_untouched():
    Counting.calls, before, model = 0, X.copy(), Counting()
    careo.compare([model], X, y, cv=4, metrics=["error", "f1", "balanced_accuracy"], n_jobs=1)
    assert Counting.calls == 4 * len(X)
    assert np.array_equal(X, before) and not hasattr(model, "classes_")


def test_a_failure_is_shown_once_and_only_like_splits_are_compared():
    result = careo.compare({"fragile": Counting(X[0, 0]), "linear": "linear"}, X, y, cv=KFold(8), n_jobs=1)
    (failure,) = result.failures
    assert (failure.model, failure.splits, failure.message) == ("fragile", [0], "RuntimeError: a row is missing")
    scores = result.scores()
    assert result.summary().loc["linear", "mean"] == pytest.approx(scores["linear"].mean())
    gaps = scores["fragile"][1:] - scores["linear"][1:]
    assert result.difference("fragile", "linear").estimate == pytest.approx(gaps.mean())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"models": [Counting(99.0)]}, "every model failed.*a row is missing"),
        ({"cv": 81}, "81 folds from 80 rows"),
        ({"metrics": "acuracy"}, 'Did you mean "accuracy"'),
        ({"metrics": "mse"}, "does not suit classification"),
        ({"metrics": "log_loss"}, "probabilit"),
        ({"engine": "fast"}, "engine"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(careo.InputError, match=cause):
        careo.compare(**{"models": "linear", "X": X, "y": y, "cv": 3, "n_jobs": 1} | arguments)


def test_a_race_drops_beaten_models_and_keeps_the_winner():
    X, y = make_classification(600, 8, class_sep=2, random_state=0)
    models = {"linear": "linear", "knn": "knn", "guess": DummyClassifier(), "coin": DummyClassifier(strategy="uniform")}
    full, raced = (careo.compare(models, X, y, cv=careo.MonteCarlo(40), race=race) for race in (False, True))
    assert raced.scores().count().to_dict() == {"linear": 40, "knn": 40, "guess": 5, "coin": 5}
    assert raced.best_set() == full.best_set()
    pd.testing.assert_series_equal(raced.summary()["mean"][:2], full.summary()["mean"][:2])
    assert "not fully evaluated" in " ".join(str(raced).split())
