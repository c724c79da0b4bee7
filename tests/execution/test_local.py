import gc
import importlib
import os
import shutil
import subprocess
import sys
import threading
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rich.text import Text
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import careo
from careo.execution import local
from careo.execution import pending as pending
from careo.execution.processes import isolation, pool
from careo.execution.processes import isolation as watchdog
from tests.execution.probes import Probe, assert_same, compare, fits, table

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals")


def test_results_do_not_depend_on_the_workers(monkeypatch):
    monkeypatch.setattr(pending, "_CELLS_IN_A_BLOCK", 20_000)
    monkeypatch.setattr(local, "_CELLS_WORTH_THREADS", 0)
    models = {
        "forest": RandomForestRegressor(2, max_depth=2),
        "probe": Probe(),
        "neighbours": KNeighborsRegressor(),
        **careo.vary(Ridge(), alpha=[0.1, 10]),
    }
    X, y = table(3000)
    alone = compare(models, X, y, cv=8, n_jobs=1)
    for options in ({"n_jobs": 2}, {"n_jobs": 3, "timeout": 300}):
        assert_same(compare(models, X, y, cv=8, **options), alone)


@pytest.mark.parametrize("model", [RandomForestRegressor(4, max_depth=4), HistGradientBoostingRegressor(max_iter=3)])
def test_a_lone_fit_on_spare_cores_gives_the_same_result(model):
    X, y = table(13_000)
    assert_same(*(compare([model], X, y, cv=careo.MonteCarlo(1), n_jobs=n_jobs) for n_jobs in (1, 2)))


def test_fits_stay_here_if_no_process_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", shutil.which("false") or "no such program")
    for module in (local, isolation):
        monkeypatch.setattr(module, "POOL", pool.Pool() if module is local else local.POOL)
    compare([Probe(tmp_path / "log")], n_jobs=2)
    assert fits(tmp_path / "log") == [os.getpid()] * 4
    local.POOL.close()


def test_small_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(local, "POOL", fresh := pool.Pool())
    monkeypatch.setattr(local, "_SECONDS_TO_START_A_POOL", 600)  # A busy machine makes no work large.
    compare([DecisionTreeRegressor(), Ridge()], n_jobs=2)
    assert not fresh.is_started


def test_one_job_stays_in_this_process(tmp_path):
    compare([Probe(tmp_path / "log")], n_jobs=1)
    assert fits(tmp_path / "log") == [os.getpid()] * 4


def test_own_code_runs_in_warm_workers(tmp_path):
    log = tmp_path / "log"
    compare([Probe(log)], n_jobs=1, timeout=300)
    first = set(fits(log))
    compare([Probe(log)], n_jobs=1, timeout=300)
    assert set(fits(log)) == first != {os.getpid()}


@posix
@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "no luck"), ("SIGSEGV", "SIGSEGV"), ("SIGKILL", "memory"), ("exit", "exit code 3")]
)
def test_a_fault_costs_one_split_under_default_settings(fault, cause):
    result = compare({"bad": Probe(fault=fault), "good": Probe(), "ridge": Ridge()}, cv=20)
    (failure,) = result.failures
    assert (failure.model, len(failure.splits)) == ("bad", 1)
    assert cause in failure.message
    assert result.scores().isna().sum().to_dict() == {"bad": 1, "good": 0, "ridge": 0}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_hang_costs_one_split(n_jobs):
    result = compare({"bad": Probe(fault="hang"), "good": Probe()}, timeout=2, n_jobs=n_jobs)
    assert [(each.model, len(each.splits), each.message[:7]) for each in result.failures] == [("bad", 1, "Timeout")]


def test_without_a_timeout_a_fit_far_slower_than_its_siblings_is_a_hang(monkeypatch):
    monkeypatch.setattr(watchdog, "_SECONDS_BEFORE_A_HANG", 2)
    monkeypatch.setattr(watchdog, "_TIMES_THE_SLOWEST", 5)
    (failure,) = compare([Probe(fault="hang")], cv=6, n_jobs=2).failures
    assert len(failure.splits) == 1
    assert "seemed to hang" in failure.message


@posix
def test_a_crash_in_shared_work_is_traced_to_its_model():
    models = {name: make_pipeline(FunctionTransformer(np.abs), Probe(fault=name)) for name in ("SIGSEGV", None)}
    assert [failure.model for failure in compare(models).failures] == ["SIGSEGV"]


def test_workers_without_a_nursery(monkeypatch):
    monkeypatch.setattr(pool, "CAN_FORK", False)
    process = pool.Pool().borrow()
    monkeypatch.setattr(pool.POOL, "_idle", [process])
    result = compare([Probe()], n_jobs=1, timeout=300)
    assert pool.POOL._idle == [process]
    process.close()
    assert_same(result, compare([Probe()], n_jobs=1))


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, sparse.csr_array, np.asfortranarray])
def test_data_reaches_workers_in_its_own_type(container):
    X, y = table(5000)
    X = container(X)
    kind = type(X)

    def spoil(part):
        assert type(part) is kind
        if isinstance(part, np.ndarray):
            part += 1
        return part

    model = make_pipeline(FunctionTransformer(spoil), DecisionTreeRegressor(max_depth=1))
    metric = careo.Metric("worst", lambda a, b: np.abs(a - b).max(), higher_is_better=False)
    result = compare([model], X, y, metrics=metric, n_jobs=2)
    assert not result.failures
    assert_same(result, compare([model], X, y, metrics=metric, n_jobs=1))


def test_scikit_learns_settings_reach_workers():
    model = make_pipeline(StandardScaler(), FunctionTransformer(lambda frame: frame.iloc[:, 1:]), Probe())
    with config_context(transform_output="pandas"):
        assert not compare([model], n_jobs=2).failures


def test_warm_workers_run_the_code_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for value in (1, 20):
        (tmp_path / "edited_late.py").write_text(f"VALUE = {value}")
        (tmp_path / "edited_model.py").write_text(
            "from sklearn.dummy import DummyRegressor\n"
            "class Model(DummyRegressor):\n"
            f"    def predict(self, X): import edited_late; return X[:, 0] * 0 + {value} + edited_late.VALUE\n"
        )
        importlib.invalidate_caches()
        monkeypatch.delitem(sys.modules, "edited_model", raising=False)
        result = compare([importlib.import_module("edited_model").Model()], n_jobs=2)
        assert set(result.predictions("Model")["prediction"]) == {2 * value}


def test_a_model_that_cannot_travel_is_fitted_here_and_its_rivals_are_not(tmp_path):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: lock and X), Probe(tmp_path / "here"))
    assert not compare([model, Probe(tmp_path / "there")], n_jobs=2).failures
    assert fits(tmp_path / "here") == [os.getpid()] * 4
    elsewhere = fits(tmp_path / "there")
    assert len(elsewhere) == 4 and os.getpid() not in elsewhere
    with pytest.raises(careo.InputError, match="timeout needs fits in other processes"):
        compare([model], timeout=5)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cores_are_divided_once(n_jobs):
    with threadpool_limits(1):
        # Wine's stand-in for Microsoft's OpenMP reports the number of cores, whatever its limit.
        deaf = {library["filepath"] for library in threadpool_info() if library["num_threads"] > 1}

    class CountsThreads(HistGradientBoostingRegressor):
        def fit(self, X, y):
            self.threads_ = max(
                library["num_threads"] for library in threadpool_info() if library["filepath"] not in deaf
            )
            return self

        def predict(self, X):
            return np.full(len(X), self.threads_)

    class CountsJobs(BaseEstimator):
        def __init__(self, inner):
            self.inner = inner

        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.full(len(X), self.inner.n_jobs)

    threaded = [pytest.importorskip("lightgbm").LGBMRegressor(), RandomForestRegressor(n_jobs=-1)]
    result = compare([CountsThreads(), *map(CountsJobs, threaded)], n_jobs=n_jobs)
    assert not result.failures
    for model in result.scores():
        assert set(result.predictions(model)["prediction"]) == {1}


def test_an_error_in_a_metric_stops_the_run():
    metric = careo.Metric("broken", lambda a, b: 1 / 0, higher_is_better=True)
    with pytest.raises(careo.InputError, match="ZeroDivisionError"):
        compare([Probe()], metrics=metric, n_jobs=2)


def test_a_script_needs_no_main_guard_and_its_prints_leave_standard_output(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy as np, careo\n"
        "from sklearn.dummy import DummyRegressor\n"
        "print('started')\n"
        "class Loud(DummyRegressor):\n"
        "    def fit(self, X, y): print('fitting'); return super().fit(X, y)\n"
        "X = np.random.default_rng(0).normal(size=(30, 2))\n"
        "print(careo.compare([Loud()], X, X[:, 0], cv=3, n_jobs=2).failures)\n"
    )
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr.count("fitting")) == ("started\n[]\n", 3)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_run_is_freed_without_the_garbage_collector(n_jobs, monkeypatch):
    monkeypatch.setattr(local, "_CELLS_WORTH_THREADS", 0)
    gc.disable()
    try:
        store = weakref.ref(compare([Probe(), Ridge(), KNeighborsRegressor()], n_jobs=n_jobs)._run.store)
        assert store() is None
    finally:
        gc.enable()


def test_progress_shows_when_asked_and_never_in_a_pipe(capsys):
    compare([Ridge(), Probe(fault="raise")], n_jobs=1)
    assert capsys.readouterr().err == ""
    compare([Ridge(), Probe(fault="raise")], n_jobs=1, progress=True)
    assert "8/8 fits" in Text.from_ansi(capsys.readouterr().err).plain


@pytest.mark.parametrize("options", [{"n_jobs": 0}, {"timeout": 0}, {"timeout": "5"}, {"executor": "a cluster"}])
def test_bad_settings_are_refused(options):
    with pytest.raises(careo.InputError):
        compare([Ridge()], **options)
