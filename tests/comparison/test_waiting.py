"""What a run says before, during and after its fits."""

import json
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score

import careo

MODELS = """
from sklearn.linear_model import Ridge

class Stops(Ridge):
    fits = []

    def fit(self, X, y):
        self.fits.append(1)
        if len(self.fits) > {after}:
            raise KeyboardInterrupt
        return super().fit(X, y)

models = {{"own": Stops()}}
"""


class Slow(Ridge):
    def fit(self, X, y):
        time.sleep(0.03)
        return super().fit(X, y)


class BadProbabilities(LogisticRegression):
    def predict_proba(self, X):
        return 3 * super().predict_proba(X)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"])
    return frame.assign(y=frame["a"] + rng.normal(size=200))


def interrupted(cli, tmp_path, table, after):
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "m.py").write_text(MODELS.format(after=after))
    return cli("compare", tmp_path / "t.csv", "--target", "y", "--models-from", tmp_path / "m.py", "--jobs", 1)


def test_a_leak_is_told_before_the_first_fit(cli, tmp_path, table):
    outcome = interrupted(cli, tmp_path, table.assign(tax=table["y"] / 5), after=0)
    assert outcome.code == 130 and "leaking-column" in outcome.err and "--drop tax" in outcome.err


def test_ctrl_c_prints_what_is_known_as_unfinished(cli, tmp_path, table):
    outcome = interrupted(cli, tmp_path, table, after=4)
    assert (
        outcome.code == 130 and "unfinished: shown are 4 of" in " ".join(outcome.out.split()) and "own" in outcome.out
    )


def test_check_finds_the_leak_and_estimates_the_time_of_built_in_models(table):
    leaking = careo.check(["linear", {"mine": Slow()}], table.assign(tax=table["y"] / 5), "y")
    assert [(each.code, each.columns) for each in leaking.findings] == [("leaking-column", ["tax"])]
    seconds = leaking.to_dict()["seconds"]
    assert 0 < seconds["least"] == pytest.approx(seconds["most"] / 5)
    assert "leaves out mine" in " ".join(str(leaking).split())
    clean = careo.check([Slow()], table, "y").to_dict()
    assert (clean["findings"], clean["seconds"]) == ([], None)


def test_timings_say_which_model_is_slow_and_are_stored(table, tmp_path):
    result = careo.compare({"slow": Slow(), "quick": "linear"}, table, "y", cv=3, n_jobs=1, store=tmp_path)
    assert result.timings().loc["slow", "seconds"] >= 0.03
    pd.testing.assert_frame_equal(careo.load(tmp_path).timings(), result.timings(), rtol=1e-2, atol=1e-5)
    assert "What each model costs" in result.report(tmp_path / "r.md").read_text("utf-8")
    assert "seconds" not in json.dumps(result.to_dict())


def test_a_long_run_of_scikit_learns_forest_mentions_ours(table, capsys, monkeypatch):
    models = [RandomForestRegressor(20), Ridge()]
    careo.compare(models, table, "y", cv=2, n_jobs=1, findings=False)
    assert "careo.ForestRegressor" not in capsys.readouterr().err
    monkeypatch.setattr("careo.comparison.timings._SECONDS_OF_A_LONG_RUN", 0)
    careo.compare(models, table, "y", cv=2, n_jobs=1, findings=False)
    assert "careo.ForestRegressor" in capsys.readouterr().err


def test_any_metric_can_be_asked_of_a_stored_run(cli, table, tmp_path):
    X, y = table.drop(columns="y"), (table["y"] > 0).astype(int)
    result = careo.compare(["logistic", "ridge", LogisticRegression()], X, y, cv=4, store=tmp_path)
    for name, metric, score in (("LogisticRegression", "log_loss", log_loss), ("ridge", "auc", roc_auc_score)):
        column = "proba_1" if metric == "log_loss" else "score_1"
        expected = np.mean([score(y[own["row"]], own[column]) for _, own in result.predictions(name).groupby("split")])
        shown = json.loads(cli("report", tmp_path, "--metric", metric, "--json").out)
        assert shown["metric"] == metric
        assert {each["name"]: each["mean"] for each in shown["models"]}[name] == pytest.approx(expected)
    assert "AUC" in cli("report", tmp_path, "--metric", "auc").out
    assert cli("report", tmp_path, "--metric", "mse").code == 2


def test_probabilities_that_nobody_asked_for_cost_no_fit_and_have_a_limit(table, monkeypatch):
    X, y = table.drop(columns="y"), table["y"] > 0
    assert not careo.compare([BadProbabilities()], X, y, cv=2, n_jobs=1).failures
    monkeypatch.setattr("careo.execution.schedule.MOST_PROBABILITIES_KEPT", 399)
    assert "proba_True" not in careo.compare("logistic", X, y, cv=2).predictions("logistic")
