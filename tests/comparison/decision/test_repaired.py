import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline

import careo

MODELS = ["baseline", "linear", "knn"]


@pytest.fixture(scope="module")
def sales():
    """A refund gives the target away, and the target drifts over the days."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = 6 * x + np.cumsum(rng.normal(0, 0.5, 300)) + rng.normal(0, 0.3, 300)
    days = pd.date_range("2020-01-01", periods=300)
    return pd.DataFrame({"day": days, "refund": y / 2, "x": x, "month": np.arange(300) / 30 + rng.random(300), "y": y})


@pytest.fixture(scope="module")
def result(sales):
    return careo.compare(MODELS, sales, "y", cv=10, n_jobs=1)


def words(result):
    return " ".join(repr(result).split())


def test_all_flaws_are_mended_together_as_their_options_would(result, sales):
    assert result.to_dict()["repaired"]["options"] == {"drop": ["refund"], "time": "day"}
    expected = careo.compare(MODELS, sales, "y", cv=10, drop=["refund"], time="day", findings=False)
    pd.testing.assert_frame_equal(result.repaired.summary(), expected.summary())
    assert result.repaired.repaired is None and expected.repaired is None
    assert result.summary()["mean"].iloc[0] < 1e-15


def test_groups_are_mended_as_their_option_would():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(30), 6)
    table = pd.DataFrame(rng.normal(size=(30, 3))[who] + rng.normal(0, 0.05, (180, 3)), columns=list("abc"))
    table = table.assign(patient=[f"p{each}" for each in who], y=table.a + 2 * rng.normal(size=30)[who])
    table["y"] += rng.normal(0, 0.2, 180)
    expected = careo.compare(MODELS, table, "y", groups="patient", findings=False)
    pd.testing.assert_frame_equal(careo.compare(MODELS, table, "y").repaired.summary(), expected.summary())


def test_the_output_leads_with_the_repaired_answer_and_says_which_it_shows(result, in_full):
    text = words(result)
    assert text.startswith(result.repaired.recommendation().to_dict()["message"])
    assert "Ranking (repaired)" in text and "As asked, linear leads with MSE 0," in text
    assert 'drop=["refund"], time="day"' in text
    assert not re.search(r"\de-[12]\d", in_full(result))
    assert "Ranking (as asked)" in in_full(result)
    titles = [result.plot(kind).get_suptitle() for kind in (None, "repaired-ranking", "ranking")]
    assert [title.rpartition("(")[2] for title in titles] == ["repaired)", "repaired)", "as asked)"]
    assert [each.table().columns.name for each in (result, result.repaired)] == ["as asked", "repaired"]


def test_the_repaired_model_needs_no_leaking_column_and_the_other_warns(result, sales):
    assert len(result.repaired.fit("linear").predict(sales[["x", "month"]])) == 300
    with pytest.warns(UserWarning, match="repaired"):
        result.fit()


def test_a_pipeline_that_picks_columns_by_name_or_place_still_gets_its_own(sales):
    table = sales[["refund", "x", "month", "y"]].sample(frac=1, random_state=0).reset_index(drop=True)
    models = {
        name: make_pipeline(make_column_transformer(("passthrough", picked)), LinearRegression())
        for name, picked in (("by name", ["refund", "x"]), ("by place", [0, 1]))
    }
    repaired = careo.compare(models | {"bare": Ridge(), "prepared": careo.prepared(Ridge())}, table, "y", cv=5).repaired
    alone = careo.compare({"x": LinearRegression()}, table[["x"]], table["y"], cv=5, findings=False)
    means = repaired.summary()["mean"]
    assert means[["by name", "by place"]].tolist() == pytest.approx([alone.summary()["mean"].item()] * 2)
    assert means["prepared"] == pytest.approx(means["bare"], rel=0.01)
    assert repaired.fit("by name").predict(table) == pytest.approx(alone.fit().predict(table))


def test_added_models_are_repaired_too(result):
    assert set(result.add("ridge").repaired.summary().index) == {*MODELS, "ridge"}


def test_a_stored_run_keeps_it_and_opens_without_scikit_learn(result, sales, tmp_path):
    stored = careo.compare(MODELS, sales, "y", cv=10, n_jobs=1, store=tmp_path / "run")
    assert careo.load(tmp_path / "run").to_dict() == stored.to_dict() == result.to_dict()
    code = "import careo, sys; print(careo.load(sys.argv[1])); assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "run"], capture_output=True, check=True)
    assert b"repaired" in done.stdout or b"corregida" in done.stdout
    (inner,) = (tmp_path / "run").glob("repaired-*")
    shutil.rmtree(inner)
    assert words(careo.load(tmp_path / "run")).startswith("The answer depends on a possible leak.")


@pytest.mark.parametrize(
    "command",
    [
        "compare --model linear --model knn:k=3,5 --folds 10 -o run --report=r.md",
        "compare --model linear,knn --splits 10 --features day,refund,x,month",
        "compare --model knn:k=5,9 --drop refund,day --time rows --metric mae --margin 5",
        "compare --models-from models.py --drop refund,day --time rows --details",
        "bias-variance --model knn:k=1 --drop refund,day --no-findings --train-size 50",
        "optimism --model linear --drop refund,day --no-findings --replicates 0 --loss mse",
        "learning-curve --model linear --features x --no-findings --sizes 100,200",
    ],
)
def test_every_command_that_the_output_suggests_runs(cli, sales, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my data").mkdir()
    sales.to_csv("my data/sales.csv", index=False)
    sales.drop(columns=["y", "refund"]).head(7).to_csv("NEW", index=False)
    (tmp_path / "models.py").write_text("from sklearn.linear_model import Ridge\nmodels = {'my own': Ridge()}")
    name, *options = command.split()
    first = [name, "my data/sales.csv", "--target", "y", "--jobs", "1", *options]
    text = cli(*first).out.partition("\nMethods\n")[0]
    suggested = [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("  careo ")]
    assert suggested
    for each in suggested:
        done = cli(*each, *(["--json"] if each[0] == "compare" else []))
        assert done.code == 0, done.err
        if each[0] == "predict":
            assert len(pd.read_csv("predictions.csv")) == 7
        elif each[0] == name == "compare":
            assert json.loads(done.out)["models"] == json.loads(cli(*first, "--json").out)["repaired"]["models"]
