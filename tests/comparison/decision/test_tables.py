import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import careo

X, Y = load_breast_cancer(return_X_y=True, as_frame=True)
X = X.iloc[:, :6]
LABELS = Y.map({0: "malignant", 1: "benign"})


@pytest.fixture(scope="module")
def result():
    table = X.assign(case_id=[f"case-{i}" for i in range(len(X))]).set_axis(X.index + 1000)
    models = {"bayes_1 & co": "naive-bayes", "tree": "tree"}
    return careo.compare(models, table, LABELS.to_numpy(), cv=KFold(5), metrics=["error", "auc"], findings=False)


def test_the_table_has_each_score_with_its_interval(result):
    table, summary = result.table(["accuracy", "roc_auc"]), result.summary("accuracy")
    assert list(table.columns) == ["accuracy", "roc_auc"] and list(table.index) == list(summary.index)
    for name, cell in table["accuracy"].items():
        shown = [float(each) / 100 for each in re.fullmatch(r"(.*)% \((.*)% to (.*)%\)", cell).groups()]
        assert shown == pytest.approx(summary.loc[name, ["mean", "low", "high"]].tolist(), abs=0.0006)
    assert re.fullmatch(r"0,\d+ \(0,\d+ a 0,\d+\)", result.table(lang="es")["auc"].iloc[0])


def test_a_bare_table_is_only_the_table(result, tmp_path):
    latex = result.report(tmp_path / "t.tex", table="scores").read_text("utf-8")
    assert latex.startswith(r"\begin{tabular}{lrr}") and r"bayes\_1 \& co & " in latex and "document" not in latex
    markdown = result.report(tmp_path / "t.md", table="scores").read_text("utf-8").splitlines()
    assert len(markdown) == 4 and all(line.startswith("| ") for line in markdown)
    for name, table in (("t.html", "scores"), ("t.md", "score")):
        with pytest.raises(careo.InputError, match="table"):
            result.report(tmp_path / name, table=table)


def test_confusion_counts_are_scikit_learns_and_count_each_row_once():
    result = careo.compare({"bayes": GaussianNB()}, X, LABELS, cv=KFold(5), findings=False)
    expected = confusion_matrix(LABELS, cross_val_predict(GaussianNB(), X, LABELS, cv=KFold(5)))
    assert result.confusion().to_numpy().tolist() == expected.tolist()
    repeated = careo.compare("lda", X, LABELS, findings=False).confusion()
    assert repeated.sum(axis=1).to_dict() == pytest.approx(LABELS.value_counts().to_dict())


def test_the_hardest_rows_go_by_the_users_index_and_identifiers(result):
    hardest = result.hardest_rows("bayes_1 & co")
    assert hardest["case_id"].tolist() == [f"case-{label - 1000}" for label in hardest.index]
    assert hardest["true"].tolist() == LABELS[hardest.index - 1000].tolist()
    assert ((hardest["true"] != hardest["prediction"]) == (hardest["error"] == 1)).all()
    assert hardest["proba_true"].is_monotonic_increasing


def test_the_hardest_numbers_have_the_largest_errors_also_in_a_loaded_run(tmp_path):
    X, y = load_diabetes(return_X_y=True)
    careo.compare({"line": LinearRegression()}, X, y, cv=KFold(5), findings=False, store=tmp_path / "run")
    errors = np.abs(y - cross_val_predict(LinearRegression(), X, y, cv=KFold(5)))
    hardest = careo.load(tmp_path / "run").hardest_rows()
    assert hardest.index[:20].tolist() == np.argsort(-errors)[:20].tolist()
    assert hardest["error"].tolist() == pytest.approx(errors[hardest.index])


@pytest.mark.parametrize("kind", ["scores", "pairs", "thresholds", "calibration", "confusion", "hardest-rows"])
def test_the_command_prints_or_writes_each_table(cli, tmp_path, kind):
    X.assign(y=LABELS).to_csv(tmp_path / "t.csv", index=False)
    command = ("compare", tmp_path / "t.csv", "--target", "y", "--model", "knn:k=1..11", "--folds", 3, "--no-findings")
    rows = {"scores": 11, "pairs": 55, "thresholds": 11, "calibration": 11, "confusion": 2, "hardest-rows": 569}[kind]
    printed = cli(*command, "--table", kind).out
    assert "Use " not in printed and len(printed.splitlines()) >= min(rows, 20) + 2
    assert cli(*command, "--table", kind, "--report", tmp_path / "out.csv").code == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == rows
