"""The first screen."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import recall_score

import careo
from careo.render.translator import Translator

X, CODES = make_classification(400, n_features=6, n_redundant=0, weights=[0.7], flip_y=0.2, random_state=0)
TABLE = pd.DataFrame(X, columns=list("abcdef")).assign(id=np.arange(400), churn=np.array(["No", "Yes"])[CODES])


def words(text):
    return " ".join(str(text).split())


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def test_eight_models_and_no_warning_fit_thirty_lines(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("t.csv", index=False)
    command = ("compare", "t.csv", "--target", "churn", "--folds", 5, "--no-findings", "--jobs", 1)
    for lang in ("en", "es"):
        lines = cli(*command, "--lang", lang).out.splitlines()
        assert len(lines) <= 30 and lines[0].startswith("Use ")
        assert sum(bool(re.search(r"% (to|a) .*%  ", line)) for line in lines) == 8
    text = cli(*command).out
    assert "gap to leader" in text and "AUC" in text and "Scope" not in text
    (hint,) = re.findall(r"--cost \S+(?=\.)", words(text))
    assert "mean cost" in cli(*command, *hint.split()).out
    assert all(part in cli(*command, "--details").out for part in ("Scope", "Every pair", "threshold", "Methods"))


def test_the_score_gets_its_meaning():
    result = careo.compare("logistic", TABLE, "churn", cv=5, findings=False)
    rows = result.predictions("logistic")
    missed = 1 - recall_score(TABLE["churn"][rows["row"]], rows["prediction"], pos_label="Yes")
    assert f"misses {missed:.0%} of the rows that are Yes" in words(result)
    numbers = careo.compare("linear", X[:, 1:], 100 * X[:, 1] + 30 * X[:, 0], cv=5, findings=False)
    assert f"off by {numbers.summary('mae')['mean'].item():.1f} on average" in words(numbers)
    assert "error cuadrático medio (ECM)" in numbers.to_dict(lang="es")["verdict"]


def test_where_nothing_beats_a_constant_that_comes_first_and_nothing_is_promised(in_full):
    result = careo.compare("baseline,linear,knn", X, np.random.default_rng(0).normal(size=400), cv=5)
    assert words(result).startswith("No model beats a constant guess")
    assert words(result).count("constant guess") == 1
    assert not re.search("But no model|expect its|likelier|predict new", words(in_full(result)))


def test_an_identifier_that_no_model_used_is_a_note_and_no_finding_to_read(in_full):
    result = careo.compare("logistic", TABLE, "churn", cv=5)
    assert "identifier-column" in [finding.code for finding in result.findings]
    assert "identifier-column" not in in_full(result) and "as an identifier: id" in words(result)


def test_the_methods_name_the_preparation_and_the_tuning(in_full):
    text = words(in_full(careo.compare("ridge,tree:tuned,lda", TABLE, "churn", cv=3, findings=False)))
    assert "numbers were standardised" in text and "training rows alone" in text
    assert re.search(r"ridge and tree\S* \(\w+.*\) were tuned anew inside each training set", text)
    assert "No setting was tuned" in words(in_full(careo.compare("lda", X, CODES, cv=3, findings=False)))


def test_a_familys_chart_says_whether_it_overfits():
    def reading(spec):
        result = careo.compare(spec, X[:, :1], X[:, 0] + X[:, 1], cv=10, findings=False)
        return next(each.reading for each in result._document(Translator()).charts() if each.kind == "family")

    assert "Overfitting was found: from knn(k=1) on" in reading("knn:k=1,25,50")
    assert "No overfitting was found" in reading("ridge:alpha=1,10,100")


def test_small_results_show_few_digits():
    result = careo.compare("linear,knn:k=1", X[:, :1], X[:, 0] + X[:, 1], cv=5)
    shown = [result.difference("linear", "knn(k=1)"), result.findings, result.winner(), result.interval("linear")]
    assert result.findings and not re.search(r"[1-9]\d{6}", repr([*shown, result.posterior("linear", "knn(k=1)")]))


def test_spanish_names_findings_in_spanish_and_explain_knows_those_names(cli):
    assert "Sobreajuste (overfitting)" in cli("explain", "--lang", "es").out
    assert cli("explain", "grupos ocultos", "--lang", "es").out == cli("explain", "hidden-groups", "--lang", "es").out


def test_a_perfect_fit_shows_zero_wherever_it_is_shown(in_full):
    data = X[:80, :2], 2 * X[:80, 0] + 1
    result = careo.compare("linear,ridge:alpha=0", *data, cv=5, findings=False)
    analyses = [
        each("linear", *data, findings=False) for each in (careo.bias_variance, careo.optimism, careo.learning_curve)
    ]
    for each in (result, careo.gate(result, new="linear", old="ridge(alpha=0)"), *analyses):
        assert not re.search(r"\de-[1-9]\d", in_full(each)), type(each)


def test_an_analysis_names_its_data_explains_its_figures_and_ends_in_a_next_step():
    table = pd.DataFrame({"x": X[:100, 0], "price": X[:100, 0] ** 2 + X[:100, 1]})
    for analyse in (careo.bias_variance, careo.optimism, careo.learning_curve):
        result = analyse("poly:degree=1..3", table, "price", findings=False)
        document = result._document(Translator())
        assert "100 rows, predicting price" in words(result) and document.title.endswith("price")
        assert document.sections[-1].title == "Next steps"
        readings = [chart.reading for chart in document.charts()]
        assert not any(part.text in readings for part in document.sections[0].parts)
        assert any("two standard errors" in reading for reading in readings)
