"""Kill a stored run at random moments, resume it each time, and check that it ends as an unbroken one does.

    python -m benchmarks.kills [KILLS]

Needs Linux or macOS. With Dask installed it also kills one, and then all, of a local cluster's workers.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import careo

ROOT = Path(__file__).parent.parent
SECONDS_A_FIT = 0.06


class Logged(RegressorMixin, BaseEstimator):
    """Unseeded and slow. It notes each fit that it begins."""

    def __init__(self, log=None):
        self.log = log

    def fit(self, X, y):
        if self.log:
            with Path(self.log).open("a") as log:
                log.write(f"{os.getpid()}\n")
            time.sleep(SECONDS_A_FIT)
        self.mean_ = y.mean() + np.random.normal()  # noqa: NPY002
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def run(splits, log=None, *, neighbours=True, **options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000 if neighbours else 200, 5))
    models = {"logged": Logged(log and str(log)), **careo.vary(Ridge(), alpha=[0.1, 10, 1000])}
    if neighbours:
        models |= careo.vary(KNeighborsRegressor(), n_neighbors=[1, 9])
    y = X[:, 0] + rng.normal(size=len(X))
    return careo.compare(models, X, y, cv=careo.MonteCarlo(splits), findings=False, **options)


def start(folder, splits, n_jobs, neighbours=True):
    """A process that has loaded its code and is about to run the comparison."""
    call = f"run({splits}, {str(folder / 'log')!r}, store={str(folder / 'run')!r}, n_jobs={n_jobs}, {neighbours=})"
    code = f"import careo.comparison.compare; from benchmarks.kills import run; print(flush=True); {call}"
    process = subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    return process


def fits_begun(folder):
    return len((folder / "log").read_text().split()) if (folder / "log").exists() else 0


def fits_stored(folder):
    """How often each model's each split is in the journal."""
    journal = folder / "run" / "journal.jsonl"
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    return Counter(
        (entry["model"], split) for line in lines for entry in json.loads(line)[1] for split in entry["splits"]
    )


def require_identical(one, other):
    for side in ("test", "train"):
        pd.testing.assert_frame_equal(one.scores(on=side), other.scores(on=side), check_exact=True)
    pd.testing.assert_frame_equal(one.summary(), other.summary(), check_exact=True)
    for model in one.scores():
        pd.testing.assert_frame_equal(one.predictions(model), other.predictions(model), check_exact=True)


def kill_runs(folder, kills, unbroken):
    splits, rng, in_flight = len(unbroken.scores()), random.Random(0), 0
    for kill in range(kills):
        n_jobs, begun, stored = 1 + kill % 2, fits_begun(folder), len(fits_stored(folder))
        process = start(folder, splits, n_jobs)
        # The first few fall while the folder is set up. The rest wait for new work: shared at first, then slow fits.
        while kill >= kills // 5 and len(fits_stored(folder)) == stored and process.poll() is None:
            time.sleep(0.01)
        while kill >= 3 * kills // 5 and fits_begun(folder) == begun and process.poll() is None:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.5 if fits_begun(folder) else 0.08))
        assert process.poll() is None, "the run ended before it was killed"
        process.kill()
        process.communicate()  # Returns once the workers have gone too: they share its standard error.
        in_flight += n_jobs if fits_begun(folder) > begun else 0
        print(f"kill {kill + 1}: {len(fits_stored(folder))} of {unbroken.scores().size} fits are stored", flush=True)
    assert start(folder, splits, 2).wait() == 0
    require_identical(careo.load(folder / "run"), unbroken)
    assert set(fits_stored(folder).values()) == {1}
    assert fits_begun(folder) - splits <= in_flight
    print(
        f"Identical after {kills} kills. Fits begun twice: {fits_begun(folder) - splits}, at most {in_flight} allowed."
    )


def kill_dask_workers(folder, unbroken):
    from benchmarks.speed.scale import cluster

    for count in (1, 2):
        (folder / "log").unlink(missing_ok=True)
        with cluster(2) as client, ThreadPoolExecutor(1) as thread:
            workers = list(client.run(os.getpid).values())
            running = thread.submit(run, len(unbroken.scores()), folder / "log", executor=client)
            while fits_begun(folder) < 20 and not running.done():
                time.sleep(0.01)
            for worker in workers[:count]:
                os.kill(worker, signal.SIGKILL)
            require_identical(running.result(), unbroken)
        print(f"Identical on Dask with {count} of 2 workers killed.")


if __name__ == "__main__":
    kills = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as temporary:
        unbroken = run(50 + 10 * kills, n_jobs=1)
        kill_runs(Path(temporary), kills, unbroken)
        if find_spec("distributed"):
            kill_dask_workers(Path(temporary), unbroken)
