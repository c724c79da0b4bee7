"""Timing, and the row that a benchmark reports."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    work: str
    theirs: float
    """Seconds for the reference: scikit-learn, unless the note names another."""
    ours: float
    target: str = ""
    note: str = ""


def timed(function, repeats=1):
    """The median seconds of so many calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[len(seconds) // 2], result


def warm(function, repeats=3):
    """As `timed`, after a first call that loads code and starts workers."""
    function()
    return timed(function, repeats)


def better_of_jobs(function):
    """The faster of `function(n_jobs)` for 1 and 2 jobs, with joblib's workers already started."""
    alone = timed(lambda: function(1))
    start_workers()
    return min(alone, timed(lambda: function(2)), key=lambda each: each[0])


def start_workers():
    from joblib import Parallel, delayed

    Parallel(2)(delayed(_load_scikit_learn)() for _ in range(2))


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def shared_data():
    if "CAREO_DATA" not in os.environ:
        raise FileNotFoundError("CAREO_DATA does not name the folder of public data sets")
    return Path(os.environ["CAREO_DATA"])


def _load_scikit_learn():
    import lightgbm  # noqa: F401
    import sklearn.ensemble
    import sklearn.model_selection  # noqa: F401

    time.sleep(0.5)
