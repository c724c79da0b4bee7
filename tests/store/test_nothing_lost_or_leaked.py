import errno
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import careo
from tests.execution.probes import Probe, compare, table


def test_an_imported_model_comes_back_with_its_splits(tmp_path):
    first = compare("linear", store=tmp_path)
    careo.from_predictions(first.predictions("linear").assign(model="torch"), into=tmp_path)
    for options in ({"random_state": 1}, {"random_state": 2}):
        between = compare("linear", store=tmp_path, **options)
        assert list(between.scores()) == ["linear"] and "torch is absent" in repr(between)
    assert "torch is absent" in repr(compare({"torch": "knn"}, store=tmp_path))
    back = compare("linear", store=tmp_path)
    assert back.difference("torch", "linear").outcome == "identical" and "absent" not in repr(back)


def test_an_unfinished_run_passes_no_gate(tmp_path, cli):
    (stop := tmp_path / "interrupt").touch()
    models = {"old": Probe(fault=str(stop), shift=9), "new": "linear"}
    with pytest.raises(KeyboardInterrupt):
        compare(models, cv=careo.MonteCarlo(50, 2), store=tmp_path / "run", n_jobs=1)
    gated = cli("gate", tmp_path / "run", "--new", "new", "--old", "old")
    assert gated.code == 3 and "unfinished" in gated.out
    with pytest.raises(careo.InputError, match="unfinished"):
        careo.across_datasets({"a": tmp_path / "run", "b": compare(models | {"old": "knn"})})


def test_a_result_does_not_change_with_its_inputs():
    X, y = table(200)
    frame, ridge = pd.DataFrame(X[:, 1:]).assign(leak=3 * y).rename(columns=str), Ridge()
    result = careo.compare({"ridge": ridge, "knn": "knn"}, frame, y, cv=5)
    curve = careo.learning_curve("linear", frame, y)
    frame.iloc[:, :] = 0.0
    ridge.set_params(alpha=1e9)
    assert result.findings[0].values["price"]["winner"] == "ridge" and curve.findings[0].columns == ["leak"]
    assert result.add({"again": Ridge()}).difference("again", "ridge").outcome == "identical"


class Remote(DummyRegressor):
    def __init__(self, api_key=None, endpoint=None, headers=None, pin=None, fails=False):
        super().__init__()
        self.api_key, self.endpoint, self.headers, self.pin, self.fails = api_key, endpoint, headers, pin, fails

    def fit(self, X, y):
        if self.fails:
            raise OSError(f"{self.api_key} {self.headers} refused for {X['patient'].iloc[0]!r} in {__file__}")
        return super().fit(X, y)


def test_a_run_and_its_reports_hold_no_secret_person_or_folder(tmp_path, cli):
    rng, folder = np.random.default_rng(0), tmp_path / "merger plans"
    who = rng.integers(25, size=200)
    frame = pd.DataFrame({"x": rng.normal(size=200), "patient": [f"Doe{i}" for i in who]})
    frame["y"] = 5 * rng.normal(size=25)[who] + frame["x"]
    remote = Remote("KEY-1", "https://me:KEY-2@host.example", {"Authorization": "KEY-3"}, pin=987654)
    models = {
        "remote": remote,
        "failing": Remote(**remote.get_params() | {"fails": True}),
        "search": GridSearchCV(remote, {"api_key": ["KEY-4"]}, cv=2),
        "unprepared": make_pipeline(Ridge(), memory=str(folder)),
        "knn": "knn",
    }
    result = careo.compare(
        models | careo.vary(remote, api_key=["KEY-5"]), frame, "y", cv=3, store=folder / "a", n_jobs=1
    )
    assert {failure.model for failure in result.failures} == {"failing", "unprepared"}
    assert "hidden-groups" in [finding.code for finding in result.findings]
    frame.to_csv(folder / "visits.csv", index=False)
    given = (folder / "visits.csv", "--target", "y", "--model", "knn", "--folds", 3)
    assert cli("compare", *given, f"--output={folder / 'b'}", "--report", folder / "b.md").code == 0
    assert cli("check", *given, "-o", folder / "check.md").code == 0
    result.report(folder / "a.md")
    for file in folder.rglob("*"):
        if file.suffix in (".json", ".jsonl", ".md", ".html"):
            text = file.read_text("utf-8")
            assert [word for word in ("KEY-", "987654", "Doe1", "Doe2", "merger", "tests/store") if word in text] == []


@pytest.mark.skipif(sys.platform == "win32", reason="uses flock")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_serves(code, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert compare("linear", store=tmp_path).scores().equals(careo.load(tmp_path).scores())


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file can be replaced")
def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path):
    compare("linear", store=tmp_path)
    reader = (tmp_path / "careo-run.json").open("rb")
    threading.Timer(0.5, reader.close).start()
    assert list(compare("knn", store=tmp_path).scores()) == ["knn"]
