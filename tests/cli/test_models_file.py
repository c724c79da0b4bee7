import json
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    x = np.random.default_rng(0).normal(size=60)
    pd.DataFrame({"x": x, "answer": np.where(x > 0, "yes", "no")}).to_csv(tmp_path / "t.csv", index=False)

    def run(source, *more):
        (tmp_path / "models.py").write_text(source, encoding="utf-8")
        options = "--target", "answer", "--jobs", 1, "--no-findings", "--json", "--folds", 3
        return cli("compare", tmp_path / "t.csv", "--models-from", tmp_path / "models.py", *options, *more)

    return run


def test_own_models_stand_beside_built_in_ones(run, tmp_path):
    (tmp_path / "beside_the_models.py").write_text("from sklearn.naive_bayes import GaussianNB as Mine")
    source = "from beside_the_models import Mine\nprint('hello')\nmodels = {'mío': Mine()}\n"
    outcome = run("\ufeff" + source + "if __name__ == '__main__':\n    raise SystemExit", "--model", "baseline")
    assert [model["name"] for model in json.loads(outcome.out)["models"]] == ["mío", "baseline"]


def test_boosters_take_text_labels_and_keep_quiet(run):
    pytest.importorskip("xgboost")
    source = (
        "import lightgbm, xgboost\nmodels = [lightgbm.LGBMClassifier(min_child_samples=3), xgboost.XGBClassifier()]"
    )
    result = json.loads(run(source, "--metric", "f1").out)
    assert not result["failures"] and [model["mean"] > 0.8 for model in result["models"]] == [True, True]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "does not define `models`"),
        ("models = {}", "must be a dict"),
        ("models = {", "SyntaxError"),
        ("\nimport no_such_module", "line 2"),
        ("raise SystemExit(0)", "SystemExit"),
        ("models = {'a': 3}", "not a spec"),
    ],
)
def test_a_bad_file_gets_one_message(run, source, message):
    outcome = run(source)
    assert outcome.code == 2 and message in outcome.err and "Traceback" not in outcome.err
