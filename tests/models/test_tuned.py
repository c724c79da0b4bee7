"""Tuned built-in models and random searches, against scikit-learn's own nested loop."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import careo
from careo.data.intake import make_dataset
from careo.models.candidates import make_candidates
from careo.models.tuned import SPACES

RNG = np.random.default_rng(0)
X = RNG.normal(size=(260, 3))
Y = X[:, 0] * X[:, 1] + X[:, 2] + RNG.normal(size=260)
WORDS = np.where(Y > 0.5, "bad", "good")
MIXED = pd.DataFrame(X, columns=list("abc")).assign(city=RNG.choice(["Lima", "Quito", None], 260))
CV = KFold(2)


def compare(models, X=X, y=WORDS, **options):
    result = careo.compare(models, X, y, **{"cv": CV, "n_jobs": 1, "findings": False, **options})
    assert result.failures == []
    return result


def choices(result):
    chosen = result._run.incidents("choice")
    return {(each.model, split): json.loads(each.message) for each in chosen for split in each.splits}


def assert_as_refitted(models, *data, **options):
    shared, plain = (compare(models, *data, engine=engine, **options) for engine in ("auto", "refit"))
    assert set(shared.summary()["engine"]) == {"search"}
    assert choices(shared) == choices(plain)
    for side in ("test", "train"):
        np.testing.assert_allclose(shared.scores(on=side), plain.scores(on=side), atol=1e-6)
    return shared


def test_each_space_has_twelve_settings():
    for kind in SPACES:
        [candidate] = make_candidates(f"{kind}:tuned", make_dataset(MIXED, WORDS))
        assert len({repr(each) for each in candidate.estimator.param_grid}) == 12


@pytest.mark.parametrize(
    ("kinds", "y", "metric"),
    [(SPACES, WORDS, "error"), (["knn", "tree", "svm"], Y, "mae"), (["logistic", "svm"], WORDS, "auc")],
)
def test_shared_work_chooses_and_scores_as_the_plain_search_does(kinds, y, metric):
    assert_as_refitted([f"{kind}:tuned" for kind in kinds], MIXED, y, metrics=metric, cv=careo.MonteCarlo(1))


@pytest.mark.parametrize("metric", ["recall", "f1_weighted", "neg_log_loss"])
def test_tuning_is_for_the_deciding_metric_and_sees_only_training_rows(metric):
    y = (WORDS == "bad").astype(int)
    result = compare("logistic:tuned", y=y, metrics=metric)
    [ours] = make_candidates("logistic:tuned", make_dataset(X, y))
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(ours.estimator.estimator, ours.estimator.param_grid, scoring=metric, cv=inner)
    expected = cross_validate(search, X, y, cv=CV, scoring=metric, return_estimator=True)
    np.testing.assert_allclose(result.scores().iloc[:, 0], np.abs(expected["test_score"]), rtol=1e-6)
    assert [each["C"] for _, each in sorted(choices(result).items())] == [
        next(iter(each.best_params_.values())) for each in expected["estimator"]
    ]
    assert "logistic(tuned) most often chose C=" in " ".join(str(result).split())


def test_with_costs_each_setting_takes_the_cheapest_decision():
    costs = {"false_positive": 1, "false_negative": 9}
    result = assert_as_refitted("logistic:tuned,tree:tuned", costs=costs)
    assert result._run.incidents("warning") == []
    assert choices(result) != choices(compare("logistic:tuned,tree:tuned"))


def test_tuning_follows_groups_and_time():
    """A group's rows are near twins with one target, which rewards one neighbour only where folds cut the groups."""
    groups = np.arange(260) // 4
    twins, y = X[groups] + 0.001 * X, np.random.default_rng(1).normal(size=65)[groups]

    def leans_on_twins(**options):
        chosen = choices(compare("knn:tuned", twins, y, cv=2, **options)).values()
        return [each["k"] <= 3 or each["weights"] == "distance" for each in chosen]

    assert leans_on_twins() == [True, True]
    assert leans_on_twins(groups=groups) == leans_on_twins(time=groups) == [False, False]


def test_the_training_score_of_neighbours_on_many_rows_is_that_of_the_chosen_model():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2400, 2)), rng.normal(size=2400)
    result = compare(["knn:tuned", "knn:k=63"], X, y)
    assert [each["k"] for each in choices(result).values()] == [63, 63]
    np.testing.assert_allclose(*result.scores(on="train").to_numpy().T)


def test_weights_and_sparse_tables_are_tuned_too():
    assert len(choices(compare("tree:tuned,svm:tuned", sparse.csr_array(X), sample_weight=1 + X[:, 0] ** 2))) == 4


def test_tuned_is_the_line_up():
    names = careo.check("tuned", X, WORDS).to_dict()["models"]
    assert [name.removesuffix("(tuned)") for name in names] == careo.check("auto", X, WORDS).to_dict()["models"]
    assert sum(name.endswith("(tuned)") for name in names) == 5
    assert careo.check("knn:k=1,3,tree:tuned,forest", X, Y).to_dict()["models"][2:] == ["tree(tuned)", "forest"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lda:tuned", 'no tuned "lda". Tune one of boosting, forest'),
        ("forst:tuned", 'Did you mean "forest"'),
        ("forest:tuned:trees=5", "forest:tuned alone"),
        ("tuned:k=3", "takes no parameters"),
    ],
)
def test_bad_specs_are_refused_before_any_fit(spec, message):
    with pytest.raises(careo.InputError, match=message):
        careo.check(spec, X, WORDS)


@pytest.mark.parametrize("seed", [None, 3, np.random.RandomState(3)], ids=type)
def test_a_random_search_draws_and_chooses_as_scikit_learn_does(seed):
    ridge = RandomizedSearchCV(Ridge(), {"alpha": stats.loguniform(1, 1e3)}, n_iter=4, cv=3, random_state=seed)
    assert_as_refitted(ridge, X, Y)
    space = {"n_neighbors": range(1, 40, 2), "weights": ["uniform", "distance"]}
    knn = RandomizedSearchCV(KNeighborsClassifier(), space, n_iter=4, cv=2, scoring="f1_macro", random_state=seed)
    assert_as_refitted(knn)


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")
def test_optunas_search_is_seeded_and_its_folds_follow_the_groups():
    optuna, integration = pytest.importorskip("optuna"), pytest.importorskip("optuna_integration")
    groups = np.arange(260) % 20

    class Watchful(Ridge):
        def fit(self, X, y):
            self.groups_ = set(X[:, 0])
            return super().fit(X, y)

        def score(self, X, y):
            assert self.groups_.isdisjoint(X[:, 0])
            return super().score(X, y)

    space = {"alpha": optuna.distributions.FloatDistribution(1, 100)}
    search = integration.OptunaSearchCV(Watchful(), space, n_trials=2, cv=2, error_score="raise")
    first, again = (compare(search, np.c_[groups, X], Y, groups=groups, cv=2) for _ in range(2))
    assert len(choices(first)) == 2
    assert choices(first) == choices(again)
