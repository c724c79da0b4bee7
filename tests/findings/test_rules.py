"""What holds for all findings: any input, their order, when they are computed, and their explanations."""

import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import careo
from careo.execution import schedule
from careo.findings.rules import RULES, overfitting
from careo.findings.search import _digests, findings_of

CONTAINERS = {
    "array": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "objects": lambda X: X.astype(object),
    "sparse matrix": sparse.csr_matrix,
    "sparse array": sparse.csr_array,
    "pandas": lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1] // 2),
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": pl.DataFrame,
}


def flawed(rng):
    X = rng.normal(size=(120, 6))
    X[:, 5] = y = X[:, 0] + rng.normal(size=120)
    rows = rng.permutation(np.arange(160) % 120)
    return X[rows], y[rows]


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_findings_and_is_left_as_it_was(found, rng, container):
    X, y = flawed(rng)
    given = CONTAINERS[container](X.copy())
    findings = found(Ridge(1e-9), given, y, cv=5)
    honest = careo.compare(Ridge(1e-9), X[:, :5], y, cv=5).scores().mean().item()
    assert findings["leaking-column"].values["price"]["after"] == pytest.approx([honest], rel=1e-3)
    assert findings["duplicate-rows"].values["copies"] == 40
    assert np.allclose(given.toarray() if sparse.issparse(given) else np.array(given, dtype=float), X, atol=1e-6)


def awkward(kind, rng):
    n = 60
    if kind == "wide":
        return rng.normal(size=(n, 3000)), "linear"
    if kind == "wide and sparse":
        return sparse.random_array((n, 20_000), density=0.001, rng=rng, format="csr"), "ridge"
    if kind == "texts":
        return [" ".join(rng.choice(["red", "big", "old"], 3)) for _ in range(n)], make_pipeline(
            CountVectorizer(), Ridge()
        )
    if kind == "images":
        flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1))
        return rng.normal(size=(n, 3, 3)), make_pipeline(flatten, LinearRegression())
    if kind == "constant":
        return np.ones((n, 2)), LinearRegression()
    if kind == "tiny":
        return rng.normal(size=(6, 2)), "linear"
    mixed = pd.DataFrame(
        {
            "gaps": np.where(rng.random(n) < 0.7, np.nan, rng.normal(size=n)),
            "empty": np.nan,
            "huge": 1e150 * rng.normal(size=n),
            "words": [f"a note on case {i}" for i in range(n)],
            "level": pd.Categorical(rng.choice(["a", "b", None], n)),
            "flag": pd.array(rng.choice([True, False, None], n), "boolean"),
            "typed": [f"{value:.2f}" for value in rng.normal(size=n)],
            "when": pd.date_range("2020-01-01", periods=n, tz="UTC").where(np.arange(n) != 3),
            "day": [f"2021-03-{1 + i % 28:02}" for i in range(n)],
        }
    )
    return pl.from_pandas(mixed) if kind == "mixed polars" else mixed, "linear"


@pytest.mark.parametrize(
    "kind", ["wide", "wide and sparse", "texts", "images", "constant", "tiny", "mixed", "mixed polars"]
)
def test_no_rule_stumbles_on_awkward_data(found, rng, kind):
    X, model = awkward(kind, rng)
    n = len(X) if isinstance(X, list) else X.shape[0]
    y = rng.normal(size=n)
    assert "no-better-than-baseline" in found(model, X, y, cv=3)
    held = {"holdout": (X[n // 2 :], 9 + y[n // 2 :]), "cv": careo.MonteCarlo(20)}
    assert "leaking-column" not in found(model, X[: n // 2], y[: n // 2], **held)


@pytest.mark.parametrize(
    "options",
    [
        {"cv": "loo"},
        {"cv": "loo", "metrics": "r2"},
        {"sample_weight": np.arange(160) % 3},
        {"groups": np.arange(160) % 4, "cv": None},
        {"time": np.arange(160), "cv": None},
        {"metrics": careo.Metric("closeness", lambda y, guess: -np.abs(y - guess).max(), higher_is_better=True)},
    ],
)
def test_a_leak_is_priced_under_every_plan_and_metric(found, rng, options):
    finding = found(["linear", "ridge:alpha=1"], *flawed(rng), **options)["leaking-column"]
    assert finding.severity == "critical" and finding.values["price"]["splits"] <= 10


def test_findings_come_in_order_of_importance(rng):
    findings = careo.compare(["linear", "knn:k=1"], *flawed(rng), cv=5).findings
    assert (findings[0].code, findings[-1].code) == ("leaking-column", "guaranteed-training-score")
    ranks = [["critical", "warning", "info"].index(finding.severity) for finding in findings]
    assert ranks == sorted(ranks)


def test_nothing_is_refitted_until_findings_are_read_and_then_once(rng, monkeypatch):
    runs, execute = [], schedule.execute
    monkeypatch.setattr(schedule, "execute", lambda experiment: runs.append(experiment) or execute(experiment))
    assert careo.compare("linear", *flawed(rng), cv=5, findings=False).to_dict()["findings"] == []
    result = careo.compare("linear", *flawed(rng), cv=5)
    result.summary()
    assert not runs
    findings, count = result.findings, len(runs)
    assert count and findings_of(result._run, None) == findings and len(runs) == count


def test_a_stored_run_keeps_its_findings_and_a_rerun_does_not_price_them_again(rng, tmp_path, monkeypatch):
    X, y = flawed(rng)
    findings = careo.compare("linear", X, y, cv=5, store=tmp_path / "run").findings
    assert findings[0].values["price"] and careo.load(tmp_path / "run").findings == findings
    with monkeypatch.context() as patched:
        patched.delattr(schedule, "execute")
        assert careo.compare("linear", X, y, cv=5, store=tmp_path / "run").findings == findings
    grown = careo.load(tmp_path / "run").add("knn:k=1", X, y).findings
    assert (grown[0], grown[-1].code) == (findings[0], "guaranteed-training-score")


def test_kept_findings_are_not_served_for_other_scores(rng):
    result = careo.compare(["linear", "knn:k=1"], *flawed(rng), cv=5)
    assert result.findings[0].code == "leaking-column"
    for other in (replace(result._run, models=result._run.models[1:]), result._run.on_splits([0, 1, 2])):
        codes = [finding.code for finding in findings_of(other, None)]
        assert "guaranteed-training-score" in codes and "leaking-column" not in codes


def test_findings_on_the_data_outlast_a_model_added_without_the_data(rng):
    result = careo.compare(["linear", "knn:k=1"], *flawed(rng), cv=5)
    run, experiment = result._run, result._experiment
    before = findings_of(replace(run, models=run.models[:1]), replace(experiment, candidates=experiment.candidates[:1]))
    after = findings_of(run, None)
    assert after[0] == before[0] and after[0].code == "leaking-column"
    assert after[-1].code == "guaranteed-training-score"


def test_a_fault_in_one_rule_is_shown_and_costs_only_that_rule(rng, monkeypatch):
    monkeypatch.setitem(RULES, "overfitting", replace(overfitting.RULE, check=lambda context: 1 / 0))
    with pytest.warns(RuntimeWarning, match="overfitting.*ZeroDivisionError"):
        assert careo.compare("linear", *flawed(rng), cv=5).findings[0].code == "leaking-column"


def test_the_rules_for_a_run_without_data_load_no_fitting_library():
    script = "import sys, careo.findings.rules\nprint({'sklearn', 'numba', 'dask', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_no_findings_skips_them(cli, rng, tmp_path):
    X, y = flawed(rng)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    command = ("compare", tmp_path / "table.csv", "--target", "y", "--model", "linear", "--json")
    assert "--drop x5" in json.loads(cli(*command).out)["findings"][0]["message"]
    assert json.loads(cli(*command, "--no-findings").out)["findings"] == []


@pytest.mark.parametrize(("lang", "heading"), [("en", "What to do"), ("es", "Qué hacer")])
def test_every_code_is_explained(cli, lang, heading):
    listing = cli("explain", "--lang", lang).out
    for code in RULES:
        outcome = cli("explain", code, "--lang", lang)
        assert outcome.code == 0 and heading in outcome.out and code in listing


def test_an_unknown_code_gets_the_nearest(cli):
    outcome = cli("explain", "leaking-colum")
    assert outcome.code == 2 and 'Did you mean "leaking-column"' in outcome.err


def test_the_manual_lists_every_code():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text("utf-8")
    assert [code for code in RULES if f"`{code}`" not in page] == []


def test_the_first_sentences_give_both_answers(rng):
    x = rng.uniform(-3, 3, 200)
    y = np.cos(2 * x) + rng.normal(0, 0.2, 200)
    result = careo.compare(["linear", "knn:k=5"], pd.DataFrame({"x": x, "tax": y / 1000}), y, cv=10)
    honest = careo.compare("knn:k=5", x[:, None], y, cv=10).summary()["mean"].item()
    verdict = result.to_dict()["verdict"]
    assert verdict.startswith("Use knn(k=5).") and "repaired comparison (without tax)" in verdict
    assert f"to be {honest:.3f}" in verdict and "As asked, linear leads with MSE 0," in verdict
    # Where the models cannot be run again as a whole, as in a run of the first release, the price gives both.
    assert (
        careo.Comparison(result._run)
        .to_dict()["verdict"]
        .startswith(
            "The answer depends on a possible leak. As run, linear leads with MSE 0. "
            f"Without tax, knn(k=5) moves ahead, with {honest:.4f}. This may be a leak"
        )
    )


def test_a_leak_with_gaps_changes_the_answer_though_its_interval_is_wide(found):
    rng = np.random.default_rng(7)
    x = rng.normal(size=120)
    y = x + rng.normal(size=120)
    X = np.column_stack([x, rng.normal(size=120), np.where(rng.random(120) < 0.1, np.nan, y)])
    price = found("linear", X, y, cv=5)["leaking-column"].values["price"]
    assert 2 * price["before"][0] < price["after"][0] < careo.compare("linear", X, y, cv=5).summary()["high"].item()
    assert price["effect"] == "score"


def test_the_printed_option_drops_columns_with_commas_in_their_names(cli, rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(100, 4)), columns=["net, EUR", "tax, EUR", "a", "b"])
    table.assign(y=table["net, EUR"] + table["tax, EUR"]).to_csv(tmp_path / "table.csv", index=False)
    command = ("compare", tmp_path / "table.csv", "--target", "y", "--model", "linear", "--json")
    message = json.loads(cli(*command).out)["findings"][0]["message"]
    option = shlex.split(message.partition(" use ")[2].partition(" (in Python")[0])
    assert "leaking-column" not in [each["code"] for each in json.loads(cli(*command, *option).out)["findings"]]


def test_guaranteed_training_scores_are_marked_without_findings(rng, in_full):
    def marked(columns):
        X, y = rng.normal(size=(30, columns)), rng.normal(size=30)
        lines = in_full(careo.compare(["linear", "knn:k=1,3"], X, y, cv=3, findings=False)).splitlines()
        return {line[2:].split()[0] for line in lines if "†" in line[1:]}

    assert (marked(3), marked(50)) == ({"knn(k=1)"}, {"knn(k=1)", "linear"})


@pytest.mark.filterwarnings("error:overflow")
def test_an_infinite_score_has_a_digest(rng, monkeypatch):
    run = careo.compare("linear", *flawed(rng), cv=3)._run
    digests = []
    for score in (np.inf, 1e300, 1.0):
        monkeypatch.setattr(type(run), "scores", lambda *_, score=score: np.full((3, 1), score))
        digests.append(_digests(run)["linear"])
    assert len(set(digests)) == 3
