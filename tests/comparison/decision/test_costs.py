import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import careo

X, CODES = make_classification(300, n_features=5, weights=[0.75], flip_y=0.15, random_state=0)
Y = np.array(["stays", "leaves"])[CODES]
COSTS = {"false_positive": 1, "false_negative": 5}
CV = StratifiedKFold(5)


def compare(models, X=X, y=Y, **options):
    return careo.compare(models, X, y, **{"cv": CV, "costs": COSTS, "findings": False, "n_jobs": 1} | options)


def cost_of(alarms):
    return np.mean((alarms > CODES) + 5 * (alarms < CODES))


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_models_with_probabilities_take_the_cheapest_decision_and_others_keep_theirs(engine):
    models = {"logistic": LogisticRegression(), "knn": KNeighborsClassifier(7), "ridge": RidgeClassifier()}
    result = compare(models, engine=engine)
    for name, model in models.items():
        if name == "ridge":
            alarms = cross_val_predict(model, X, CODES, cv=CV) == 1
        else:
            alarms = cross_val_predict(model, X, CODES, cv=CV, method="predict_proba")[:, 1] > 1 / 6
        assert result.summary().loc[name, "mean"] == pytest.approx(cost_of(alarms))
        assert result.summary("error").loc[name, "mean"] == pytest.approx(np.mean(alarms != CODES))
    assert result.to_dict()["metric"] == "cost"
    assert "ridge gives no probabilities" in repr(result)


def test_named_metrics_decide_and_the_cost_is_added():
    result = compare("logistic", metrics="auc")
    assert list(result.table().columns) == ["auc", "cost"]


def test_a_frame_is_read_by_its_labels_and_fit_applies_it():
    X3, codes = make_classification(300, n_features=6, n_informative=4, n_classes=3, random_state=0)
    labels, table = np.array(["a", "b", "c"]), np.array([[0, 1, 2], [3, 0, 1], [10, 4, 0]])
    shuffled = pd.DataFrame(table, labels, labels).loc[["c", "a", "b"], ["b", "c", "a"]]
    result = compare({"logistic": LogisticRegression()}, X3, labels[codes], costs=shuffled)
    cheapest = (cross_val_predict(LogisticRegression(), X3, codes, cv=CV, method="predict_proba") @ table).argmin(
        axis=1
    )
    assert result.summary()["mean"].item() == pytest.approx(table[codes, cheapest].mean())
    expected = (LogisticRegression().fit(X3, codes).predict_proba(X3) @ table).argmin(axis=1)
    assert (result.fit().predict(X3) == labels[expected]).all()


def test_a_stored_run_keeps_its_costs_and_is_refitted_for_others(tmp_path):
    first = compare("logistic", store=tmp_path / "run")
    assert careo.load(tmp_path / "run").to_dict() == first.to_dict()
    assert first.to_dict()["costs"] == {"leaves": {"leaves": 0, "stays": 5}, "stays": {"leaves": 1, "stays": 0}}
    for costs in ({"false_negative": 2}, None):
        again = compare("logistic", costs=costs, store=tmp_path / "run")
        pd.testing.assert_frame_equal(again.summary(), compare("logistic", costs=costs).summary())


def test_no_mistake_in_sight_is_no_certainty():
    _, low, high = compare("lda", X + 50 * CODES[:, None]).interval("lda")
    assert low == 0 and 2 * 5 / 300 <= high <= 4 * 5 / 300


def test_added_models_follow_the_costs():
    wider = compare("logistic").add("lda")
    assert wider.summary().loc["lda", "mean"] == compare("lda").summary()["mean"].item()


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"false_negatives": 5}, "false_negative"),
        ({"false_negative": -1}, "from 0 up"),
        ({"false_negative": np.nan}, "finite"),
        ({"false_negative": "much"}, "number"),
        ({"false_negative": 0}, "some mistake more"),
        ([1, 5], "dict"),
        (pd.DataFrame([[0, 1]], ["stays"], ["stays", "leaves"]), "one row for each"),
        (pd.DataFrame([[1, 0], [0, 1]], ["stays", "leaves"], ["stays", "leaves"]), "right answer must cost least"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(careo.InputError, match=message):
        compare("logistic", costs=costs)


def test_costs_and_their_metric_need_each_other_and_classes():
    with pytest.raises(careo.InputError, match="needs the costs"):
        compare("logistic", costs=None, metrics="cost")
    with pytest.raises(careo.InputError, match="regression"):
        compare("linear", y=X[:, 0], cv=5)


def test_the_command_takes_costs_in_words_or_as_a_file(cli, tmp_path):
    pd.DataFrame(X, columns=list("abcde")).assign(y=Y).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "costs.csv").write_text("true,stays,leaves\nstays,0,1\nleaves,5,0\n")
    command = (
        "compare",
        tmp_path / "t.csv",
        "--target",
        "y",
        "--model",
        "lda",
        "--folds",
        5,
        "--no-findings",
        "--json",
    )
    expected = compare("lda", cv=5).summary()["mean"].item()
    for given in ("false_positive=1,false_negative=5", "fn=5", tmp_path / "costs.csv"):
        assert json.loads(cli(*command, "--cost", given).out)["models"][0]["mean"] == pytest.approx(expected)
    assert json.loads(cli("check", *command[1:6], "--cost", "fn=5", "--json").out)["metric"] == "cost"
    assert [cli(*command, "--cost", bad).code for bad in ("5", "fn=x", "fn=1,fn=2")] == [2, 2, 2]


def test_costs_of_one_and_five_on_telco(shared_data):
    table = careo.read_table(shared_data / "tables" / "Telco-Customer-Churn.csv")
    usual, cheapest = (compare("logistic", table, "Churn", cv=10, costs=each) for each in (None, COSTS))
    counts = usual.confusion()
    assert (counts.loc["No", "Yes"] + 5 * counts.loc["Yes", "No"]) / len(table) == pytest.approx(0.67, abs=0.01)
    assert cheapest.summary()["mean"].item() == pytest.approx(0.42, abs=0.01)
