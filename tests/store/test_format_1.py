"""The folder format-1 was written by the first release, from simulated data. Every release must open it as it is."""

import subprocess
import sys
from pathlib import Path

import pytest

import careo

FOLDER = Path(__file__).with_name("format-1")


def test_it_opens_with_all_that_it_held():
    result = careo.load(FOLDER)
    assert result.scores()["logistic"].tolist() == [0.2, 0.1, 0.5, 0.1]
    assert result.scores("accuracy")["knn(k=1)"].tolist() == pytest.approx([0.7, 0.8, 0.4, 0.9])
    assert result.scores("misses")["logistic"].tolist() == [2, 1, 5, 1]
    assert result.scores("brier")["logistic"].mean() == pytest.approx(0.133182, abs=1e-6)
    assert result.summary()["holdout_train"]["logistic"] == 0.15
    assert list(result.predictions("logistic"))[2:] == ["prediction", "proba_no", "proba_sí"]
    assert [(failure.model, len(failure.splits)) for failure in result.failures] == [("broken", 5)]
    assert "guaranteed-training-score" in [finding.code for finding in result.findings]
    assert result.to_dict(lang="es")["verdict"]


def test_reading_it_imports_no_fitting_library_and_writes_nothing(tmp_path):
    code = f"""
import sys, careo
from careo.cli.main import main
result = careo.load({str(FOLDER)!r})
print(result, result.summary("misses"), result.difference("logistic", "knn(k=1)", "f1"))
try:
    main(["report", {str(FOLDER)!r}, "-o", {str(tmp_path / "report.html")!r}])
except SystemExit as leaving:
    assert leaving.code == 0
assert not {{"sklearn", "numba", "dask", "distributed"}} & set(sys.modules)
"""
    before = {path: path.stat().st_mtime_ns for path in FOLDER.rglob("*")}
    subprocess.run([sys.executable, "-X", "utf8", "-c", code], check=True, stdout=subprocess.DEVNULL)
    assert "logistic" in (tmp_path / "report.html").read_text("utf-8")
    assert {path: path.stat().st_mtime_ns for path in FOLDER.rglob("*")} == before
