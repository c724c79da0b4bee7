"""Estimators that tell where they were fitted or misbehave on cue, and a strict comparison of results."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

import careo


def table(rows=60, seed=0):
    """The first column is the row's number."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.arange(rows), rng.normal(size=(rows, 3))])
    return X, X[:, 1] + rng.normal(size=rows)


class Probe(RegressorMixin, BaseEstimator):
    """Unseeded. Logs each fit's process, and has its `fault` when row 0 is not among its training rows."""

    def __init__(self, log=None, shift=0.0, fault=None, seconds=0.0):
        self.log, self.shift, self.fault, self.seconds = log, shift, fault, seconds

    def fit(self, X, y):
        if self.log:
            with Path(self.log).open("a") as log:
                log.write(f"{os.getpid()}\n")
        if self.fault and 0 not in np.asarray(X)[:, 0]:
            _misbehave(self.fault)
        first = np.random.normal()  # noqa: NPY002
        time.sleep(self.seconds)
        self.mean_ = y.mean() + self.shift + (first + np.random.normal()) / 100  # noqa: NPY002
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def _misbehave(fault):
    if fault == "hang":
        time.sleep(600)
    if fault in ("SIGSEGV", "SIGKILL"):
        os.kill(os.getpid(), getattr(signal, fault))
    if fault == "exit":
        os._exit(3)
    if fault == "raise" or Path(fault).exists():
        raise KeyboardInterrupt if fault.endswith("interrupt") else RuntimeError("no luck")


def fits(log):
    """The process of each fit since the last look."""
    if not log.exists():
        return []
    processes = [int(line) for line in log.read_text().split()]
    log.unlink()
    return processes


def compare(models, X=None, y=None, **options):
    data = table() if X is None else (X, y)
    return careo.compare(models, *data, **{"cv": 4, "findings": False} | options)


def assert_same(one, other, *, exact=True):
    for side in ("test", "train"):
        pd.testing.assert_frame_equal(one.scores(on=side), other.scores(on=side), check_exact=exact)
    pd.testing.assert_frame_equal(one.summary(), other.summary(), check_exact=exact)
    for model in one.scores():
        pd.testing.assert_frame_equal(one.predictions(model), other.predictions(model), check_exact=exact)
    assert one.failures == other.failures


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
