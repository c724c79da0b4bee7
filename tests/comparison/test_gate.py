import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import careo


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """2,000 test rows. The old model gets the first 200 wrong; each other one, the stretch named."""
    y, row = np.arange(2000) % 2, np.arange(2000)
    wrong = {"old": (0, 200), "better": (0, 100), "alike": (10, 210), "worse": (0, 400), "copy": (0, 200)}
    wrong["unclear"] = (150, 370)
    table = {name: np.where((row >= first) & (row < stop), 1 - y, y) for name, (first, stop) in wrong.items()}
    folder = tmp_path_factory.mktemp("gate") / "run"
    careo.from_predictions({"y": y, **table}, truth="y", store=folder)
    return folder


@pytest.mark.parametrize("metric", ["error", "accuracy"])
@pytest.mark.parametrize(
    ("new", "with_margin", "without"),
    [("better", 0, 0), ("alike", 0, 3), ("worse", 1, 1), ("unclear", 3, 3), ("copy", 0, 1)],
)
def test_exit_codes(cli, run, metric, new, with_margin, without):
    command = ("gate", run, "--new", new, "--old", "old", "--metric", metric)
    assert (cli(*command, "--margin", 0.01).code, cli(*command).code) == (with_margin, without)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--new", "beter"), 'Did you mean "better"'),
        (("--new", "old"), "Name two models"),
        (("--new", "alike", "--margin", "-0.1"), "from 0 up"),
        (("--new", "alike", "--margin", "nan"), "from 0 up"),
        (("--new", "worse", "--margin", "2"), "give 0.02"),
    ],
)
def test_bad_input_exits_2(cli, run, options, message):
    done = cli("gate", run, "--old", "old", *options)
    assert done.code == 2 and message in done.err


def test_json_and_markdown(cli, run, tmp_path):
    command = ("gate", run, "--new", "worse", "--old", "old", "--margin", 0.01)
    fields = json.loads(cli(*command, "--json", "-o", tmp_path / "gate.md").out)
    assert fields["outcome"] == "fail" and fields["difference"]["estimate"] == pytest.approx(0.1)
    summary = cli(*command, "--markdown")
    assert summary.code == 1 and "more than 1 point worse" in summary.out and len(summary.out) < 1000
    assert "more than 1 point worse" in (tmp_path / "gate.md").read_text()
    assert cli(*command, "--lang", "es", "-o", tmp_path / "gate.svg").out.startswith("Rechazado")


def test_a_model_that_failed_once_or_has_no_score_never_passes():
    y = np.arange(400) % 2
    plan = [(np.arange(8 if i == 0 else 200), np.arange(200 + 20 * i, 220 + 20 * i)) for i in range(10)]
    models = {"perfect": KNeighborsClassifier(9), "guess": DummyClassifier()}
    result = careo.compare(models, y[:, None], y, cv=plan, findings=False)
    assert result.difference("perfect", "guess").outcome == "better"
    assert careo.gate(result, new="perfect", old="guess", margin=0.5).outcome == "fail"
    assert careo.gate(result, new="guess", old="perfect", margin=0.9).outcome == "undecided"
    labels_only = careo.from_predictions({"y": y, "new": y, "old": y / 2 + 0.2}, truth="y", metrics="auc")
    assert not careo.gate(labels_only, new="new", old="old", margin=0.5)


def test_few_rows_without_a_disagreement_prove_nothing():
    table = pd.DataFrame({"new": np.ones(50), "old": np.ones(50)})
    assert careo.gate(careo.from_item_scores(table), new="new", old="old", margin=0.01).outcome == "undecided"
