import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons, make_regression
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, max_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    HalvingGridSearchCV,
    KFold,
    RepeatedStratifiedKFold,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import careo
from careo import InputError

X, y = make_regression(60, 4, noise=20, random_state=0)
GRID = {"alpha": [0.1, 1000.0]}


def test_the_published_corrected_t_comes_out_of_a_search():
    moons = make_moons(100, noise=0.352, random_state=1)
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    search = GridSearchCV(SVC(random_state=0), {"kernel": ["rbf", "linear"]}, scoring="roc_auc", cv=cv).fit(*moons)
    result = careo.from_search(search, *moons)
    for each in (result, careo.from_scores(result.scores(), n_train=90, n_test=10)):
        gap = each.difference("SVC(kernel=rbf)", "SVC(kernel=linear)")
        assert (gap.low, gap.high) == pytest.approx((-0.016445, 0.036445), abs=1e-6)
        assert gap.p_value / 2 == pytest.approx(0.227, abs=1e-3)
        assert each.best_set() == ["SVC(kernel=rbf)", "SVC(kernel=linear)"]
        assert each.to_dict()["metric"] == "auc" and "corrected t" in each.to_dict()["verdict"]
    with pytest.raises(InputError, match="no predictions"):
        result.predictions("SVC(kernel=rbf)")


def test_scores_get_their_natural_sign_and_the_refit_metric_decides():
    scoring = {"fit": "r2", "miss": "neg_mean_squared_error", "worst": make_scorer(max_error, greater_is_better=False)}
    search = GridSearchCV(Ridge(), GRID, scoring=scoring, refit="miss", return_train_score=True).fit(X, y)
    result, found = careo.from_search(search, X, y), search.cv_results_
    assert result.to_dict()["metric"] == "mse" and result.best_set()[0] == "Ridge(alpha=0.1)"
    np.testing.assert_allclose(result.summary()["mean"], -found["mean_test_miss"])
    np.testing.assert_allclose(result.summary()["train"], -found["mean_train_miss"])
    np.testing.assert_allclose(result.summary("worst")["mean"], -found["mean_test_worst"])
    assert careo.from_search(search, X, y, metric="r2").to_dict()["metric"] == "r2"


@pytest.mark.filterwarnings("ignore")
def test_a_candidate_that_failed_is_reported_and_not_ranked():
    result = careo.from_search(GridSearchCV(Ridge(), {"alpha": [1, -1, 1]}).fit(X, y), X, y)
    assert [each.model for each in result.failures] == ["Ridge(alpha=-1)"]
    assert result.best_set() == ["Ridge(alpha=1)", "Ridge(alpha=1) #2"]


def test_successive_halving_is_judged_on_its_last_round():
    search = HalvingGridSearchCV(Ridge(), {"alpha": [1, 2, 300, 400]}, factor=2, cv=3, random_state=0, min_resources=24)
    result = careo.from_search(search.fit(X, y), X, y)
    assert set(result.summary().index) == {"Ridge(alpha=1)", "Ridge(alpha=2)"}
    assert "32 training and 16 test rows" in result.to_dict()["verdict"]


def test_a_search_whose_sizes_cannot_be_known_is_refused():
    groups = np.arange(60) ** 2 // 400
    grouped = GridSearchCV(Ridge(), GRID, cv=GroupKFold(3)).fit(X, y, groups=groups)
    assert len(careo.from_search(grouped, X, y, groups=groups).scores()) == 3
    unseeded = GridSearchCV(Ridge(), GRID, cv=GroupShuffleSplit(3)).fit(X, y, groups=groups)
    for search, options, message in [
        (grouped, {}, "Pass groups="),
        (unseeded, {"groups": groups}, "without a seed"),
        (GridSearchCV(Ridge(), GRID, cv=KFold(3).split(X)).fit(X, y), {}, "generator"),
        (GridSearchCV(Ridge(), GRID), {}, "not a fitted search"),
    ]:
        with pytest.raises(InputError, match=message):
            careo.from_search(search, X, y, **options)


def test_a_runs_scores_carry_their_direction_in_a_frame_and_in_a_file(tmp_path):
    own = careo.Metric("worst", max_error, higher_is_better=False)
    result = careo.compare({"=good": Ridge(), "bad": Ridge(1000)}, X, y, cv=5, metrics=[own, "r2"])
    (path,) = careo.export(result, scores=tmp_path / "scores.csv")
    assert "'=good" in path.read_text()
    for table, metric in ((result.scores(), None), (path, None), (path, "r2")):
        found = careo.from_scores(table, n_train=48, n_test=12, metric=metric)
        pd.testing.assert_series_equal(found.summary()["mean"], result.summary(metric)["mean"])


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([0.5, "good"], {}, '"good" for "1"'),
        ([0.5, np.inf], {}, "no finite score"),
        ([91, 92], {"metric": "accuracy"}, "divide them by 100"),
        ([-3, -4], {"metric": "mse"}, "Restore the sign"),
        ([3, 4], {"metric": "mse", "higher_is_better": True}, "better when lower"),
        ([3, 4], {"n_test": 0.2}, "number of rows"),
    ],
)
def test_bad_scores_are_refused(scores, options, message):
    with pytest.raises(InputError, match=message):
        careo.from_scores({"a": [0.1, 0.2], "b": scores}, **{"n_train": 80, "n_test": 20} | options)


def test_other_rows_are_refused_where_the_winner_counted_its_own():
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 5]}).fit(X, y)
    assert careo.from_search(search, X, y).to_dict()["rows"] == 60
    with pytest.raises(InputError, match="fitted on 60 rows, but X has 40"):
        careo.from_search(search, X[:40], y[:40])


def test_a_column_that_counts_the_runs_is_no_model_and_scores_may_bear_their_metrics_name():
    wide = pd.DataFrame({"Seed": [1, 2, 3], "a": [0.1, 0.2, 0.15], "b": [0.3, 0.4, 0.5]})
    assert list(careo.from_scores(wide, n_train=80, n_test=20).summary().index) == ["b", "a"]
    long = wide.melt("Seed", var_name="model", value_name="RMSE")
    assert list(careo.from_scores(long, n_train=80, n_test=20).summary().index) == ["a", "b"]


@pytest.mark.parametrize(("metric", "task"), [("accuracy", "classification"), ("mae", "regression"), ("bleu", None)])
def test_ready_scores_claim_no_task_that_their_metric_does_not_tell(metric, task, tmp_path):
    scores = {"a": [0, 1, 1, 1], "b": [1, 0, 0, 1]}
    careo.from_item_scores(scores, metric=metric, store=tmp_path / "run")
    for result in (careo.load(tmp_path / "run"), careo.from_scores(scores, n_train=8, n_test=2, metric=metric)):
        assert result.to_dict()["task"] == task
