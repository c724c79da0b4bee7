import json
import sys

import pandas as pd
import pytest

from tests.execution.probes import fits, table

MODELS = """
from pathlib import Path
from sklearn.dummy import DummyRegressor

def note_a_fit():
    with Path({log!r}).open("a") as log:
        log.write("0\\n")

class Mine(DummyRegressor):
    def fit(self, X, y):
        note_a_fit()
        return super().fit(X, y + {shift})

models = {{"mine": Mine()}}
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = table()
    pd.DataFrame(X[:, 1:], columns=list("abc")).assign(y=y).to_csv("table.csv", index=False)
    return ("compare", "table.csv", "--target", "y", "--folds", "3", "--model", "linear", "-o", "run", "--json")


def test_a_stored_run_is_reported_without_its_table(cli, command, tmp_path):
    first = cli(*command)
    assert "careo compare table.csv --target y" in (tmp_path / "run/report.html").read_text("utf-8")
    (tmp_path / "table.csv").unlink()
    assert json.loads(cli("report", "run", "--json").out) == json.loads(first.out)
    assert cli("report", "run", "-o", "informe.md", "--lang", "es").code == 0
    assert "careo compare table.csv --target y" in (tmp_path / "informe.md").read_text("utf-8")


def test_the_command_fits_only_what_is_new_or_edited(cli, command, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    log, means = tmp_path / "log", []
    for shift, more, expected in ((0, (), 3), (0, ("--model", "knn"), 0), (5, (), 3)):
        (tmp_path / "models.py").write_text(MODELS.format(log=str(log), shift=shift))
        outcome = cli(*command, "--models-from", "models.py", "--no-findings", *more)
        means.append({model["name"]: model["mean"] for model in json.loads(outcome.out)["models"]}["mine"])
        assert len(fits(log)) == expected
    assert means[0] == means[1] < means[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("-o", "."), "not a careo run"), (("-o", "table.csv/run"), "cannot write"), (("--timeout", "-1"), "above 0")],
)
def test_bad_options_get_one_message(cli, command, arguments, cause):
    outcome = cli(*command, *arguments)
    assert outcome.code == 2
    assert cause in outcome.err


def test_report_names_a_missing_folder(cli, command):
    outcome = cli("report", "run")
    assert outcome.code == 2
    assert "run does not exist" in outcome.err
