import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

import careo
from careo.store import memory
from tests.execution.probes import Probe, assert_same, compare, fits, table


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def stored(folder):
    return lambda *arguments, **options: compare(*arguments, **{"store": folder, "n_jobs": 1} | options)


def journal(folder):
    return [json.loads(line)[1] for line in (folder / "journal.jsonl").read_text().splitlines()]


def test_the_same_call_fits_nothing(stored, log, folder):
    models = [Probe(log), Ridge(), KNeighborsRegressor(), "linear"]
    first = stored(models, cv=None, random_state=None, findings=True)
    printed, lines = str(first), journal(folder)
    assert fits(log)
    again = stored(models, cv=None, random_state=None, findings=True)
    assert (fits(log), journal(folder)) == ([], lines)
    assert_same(again, first)
    assert str(again) == str(careo.load(folder)) == printed


def test_one_more_model_and_more_splits_fit_only_what_is_new(stored, log, folder):
    models = {"a": Probe(log), "ridge": Ridge()}
    stored(models, cv=ShuffleSplit(3, random_state=0))
    fits(log)
    models |= {"b": Probe(log, shift=1), "stiff": Ridge(100), "twin": Probe(log)}
    result = stored(models, cv=ShuffleSplit(5, random_state=0))
    assert len(fits(log)) == 2 + 5 + 5
    assert sum(len(entry["splits"]) for line in journal(folder) for entry in line) == 5 * 5
    assert_same(result, compare(models, cv=ShuffleSplit(5, random_state=0), n_jobs=1), exact=False)


def test_work_outlives_a_new_name_and_a_call_that_leaves_it_out(stored, log, folder):
    first = stored({"a": Probe(log)})
    stored([Probe(log, shift=1)], cv=3)
    assert len(fits(log)) == 4 + 3
    assert list(careo.load(folder).scores()) == ["Probe"]
    assert stored({"b": Probe(log)}).predictions("b").equals(first.predictions("a"))
    assert not fits(log)


@pytest.mark.parametrize("change", [{"random_state": 1}, {"cv": 5}, {"cv": careo.MonteCarlo(4)}, {"engine": "refit"}])
def test_other_splits_seeds_and_engines_are_never_served_old_results(stored, folder, change):
    models = [Probe(), Ridge()]
    stored(models)
    fresh = compare(models, n_jobs=1, **change)
    assert_same(stored(models, **change), fresh)
    assert_same(careo.load(folder), fresh)


def test_an_edited_class_is_fitted_again_and_its_rival_is_not(stored, log):
    for value in (1, 2):
        namespace = {"__name__": "a_notebook", "Probe": Probe}
        exec(f"class Mine(Probe):\n def predict(self, X): return X[:, 0] * 0 + {value}", namespace)
        result = stored([namespace["Mine"](), Probe(log)])
        assert set(result.predictions("Mine")["prediction"]) == {value}
    assert len(fits(log)) == 4


def test_a_new_metric_comes_from_stored_predictions_where_they_allow_it(stored, folder):
    X, y = table()
    arguments = ([LogisticRegression()], X, np.where(y > 0, "yes", "no"))
    for metric, lines in (("error", 4), ("f1", 4), ("log_loss", 8), ("auc", 8), ("accuracy", 8)):
        expected = compare(*arguments, metrics=metric, n_jobs=1, engine="refit").scores()
        pd.testing.assert_frame_equal(stored(*arguments, metrics=metric, engine="refit").scores(), expected)
        pd.testing.assert_frame_equal(careo.load(folder).scores(), expected)
        assert len(journal(folder)) == lines
        assert str(careo.load(folder))


@pytest.mark.parametrize("cv", [4, "loo"])
def test_an_own_metric_follows_its_code_and_survives_loading(stored, log, folder, cv):
    X, y = table(20)
    for power in (1, 3):
        metric = careo.Metric("own", lambda a, b, p=power: np.mean(np.abs(a - b) ** p), higher_is_better=False)
        options = {"metrics": metric, "cv": cv, "holdout": table(8, seed=1)}
        fits(log)
        result = stored([Probe(log), Ridge()], X, y, **options)
        assert bool(fits(log)) == (power == 1)
        pd.testing.assert_frame_equal(result.scores(), compare([Probe(), Ridge()], X, y, n_jobs=1, **options).scores())
        assert_same(careo.load(folder), result)


def test_a_failed_fit_is_tried_again(stored, log, folder, tmp_path):
    (flag := tmp_path / "flag").touch()
    models = [Probe(log, fault=str(flag))]
    assert stored(models).failures == stored(models).failures == careo.load(folder).failures != []
    flag.unlink()
    assert stored(models).failures == careo.load(folder).failures == []
    assert len(fits(log)) == 4 + 1 + 1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_keeps_what_is_done(stored, log, folder, tmp_path, n_jobs):
    (flag := tmp_path / "interrupt").touch()
    models = [Probe(log, fault=str(flag))]
    cv = [(np.setdiff1d(np.arange(60), test), test) for test in np.arange(60).reshape(6, 10)[::-1]]
    with pytest.raises(KeyboardInterrupt):
        stored(models, cv=cv, n_jobs=n_jobs)
    assert "unfinished" in str(careo.load(folder))
    flag.unlink()
    fits(log)
    result = stored(models, cv=cv)
    assert 1 <= len(fits(log)) <= n_jobs
    assert_same(result, compare(models, cv=cv, n_jobs=1))


def test_other_data_is_refused_and_loses_nothing(stored, folder):
    X, y = table()
    first = stored([Ridge()], X, y)
    nudged = X.copy()
    nudged[30, 2] += 1e-9
    others = [(nudged, y, {}), (X, y[::-1], {}), (X[1:], y[1:], {}), (X, y, {"sample_weight": 1 + X[:, 0]})]
    for other_X, other_y, options in others:
        with pytest.raises(careo.InputError, match="other data"):
            stored([Ridge()], other_X, other_y, **options)
    assert_same(careo.load(folder), first)
    assert_same(stored([Ridge()], np.asfortranarray(X), y), first)


def test_sparse_input_stays_sparse(stored):
    X = sparse.random_array((200, 5_000_000), density=1e-6, rng=0, format="csr")
    assert not stored([KNeighborsRegressor(1)], X, np.arange(200.0), cv=2).failures


def test_add_fits_only_the_new_model(log):
    first = compare({"a": Probe(log)}, cv=None, n_jobs=1)
    splits = len(fits(log))
    wider = first.add({"b": Probe(log, shift=1), "ridge": "ridge"})
    assert len(fits(log)) == splits
    assert list(first.scores()) == ["a"]
    expected = compare({"a": Probe(), "b": Probe(shift=1), "ridge": "ridge"}, cv=None, n_jobs=1).scores()
    pd.testing.assert_frame_equal(wider.scores()[:30], expected[:30])
    with pytest.raises(careo.InputError, match="already has"):
        wider.add({"a": Ridge()})


def test_add_to_a_loaded_run_needs_only_its_table_again(stored, log, folder):
    X, y = table()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(y=y, who=np.arange(60) // 3, weight=1 + X[:, 0])
    frame.loc[5, "y"] = np.nan
    options = {"groups": "who", "sample_weight": "weight", "drop": ["d"], "random_state": 7}
    stored({"a": Probe(log)}, frame, "y", **options)
    new = {"b": Probe(log, shift=1), "ridge": "ridge"}
    with pytest.raises(careo.InputError, match="Pass it again"):
        careo.load(folder).add(new)
    with pytest.raises(careo.InputError, match="other data"):
        careo.load(folder).add(new, frame.assign(b=0.0), "y")
    added = careo.load(folder).add(new, frame, "y")
    assert_same(careo.load(folder), added)
    assert_same(stored({"a": Probe(log), **new}, frame, "y", **options), added)
    assert len(fits(log)) == 4 + 4
    assert_same(compare({"a": Probe(), **new}, frame, "y", n_jobs=1, **options), added)


def test_a_run_too_large_for_memory_goes_to_a_temporary_file(monkeypatch):
    models = [Probe(), Ridge()]
    expected = compare(models, n_jobs=1)
    monkeypatch.setattr(memory, "_BYTES_IN_MEMORY", 200)
    result = compare(models, n_jobs=1)
    assert result._run.store._overflow
    assert_same(result, expected)
    assert_same(result.add({"linear": "linear"}), expected.add({"linear": "linear"}))


@pytest.mark.parametrize("second", ["auc", "error"])
def test_splits_added_under_another_metric_spoil_no_score(stored, second):
    X, y = table()
    arguments, splits = ([LogisticRegression()], X, y > 0), list(ShuffleSplit(3, test_size=20, random_state=0).split(X))
    stored(*arguments, cv=splits[:2], metrics="log_loss")
    result = stored(*arguments, cv=splits, metrics=second)
    pd.testing.assert_frame_equal(result.scores(), compare(*arguments, cv=splits, metrics=second, n_jobs=1).scores())
    kept = result.predictions("LogisticRegression").filter(like="proba_")
    assert kept.shape[1] == 2 and (kept > 0).all(axis=None)


def test_another_index_or_kind_of_frame_is_fitted_again(stored, log):
    X, y = table()
    frame = pd.DataFrame(X, columns=list("abcd"))
    dated = frame.set_index(pd.date_range("2024-01-01", periods=len(X)))
    for features, n_fits in (
        (frame, 4),
        (dated, 4),
        (dated.shift(freq="1D"), 4),
        (pl.from_pandas(frame), 4),
        (frame, 0),
    ):
        stored([Probe(log)], features, y)
        assert len(fits(log)) == n_fits
