"""What findings add to a comparison. Detection is held to its limit; follow-up runs are timed apart."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Row, shared_data

# The command itself, with a clock around the findings and another around their follow-up runs.
_CLOCKED = """
import atexit, os, sys, time
started = time.perf_counter()
from careo.comparison import result as comparison
from careo.cli.main import main
# These two bind `execute` now. Follow-up runs look it up later, and get the clocked one.
import careo.comparison.compare, careo.comparison.storing
from careo.execution import schedule
spent = {}
def clock(module, name):
    function, spent[name] = getattr(module, name), 0.0
    def clocked(*arguments):
        began = time.perf_counter()
        result = function(*arguments)
        spent[name] += time.perf_counter() - began
        return result
    setattr(module, name, clocked)
clock(comparison, "findings_of")
clock(schedule, "execute")
atexit.register(lambda: print(time.perf_counter() - started, *spent.values(), file=sys.stderr))
main(sys.argv[1:])
"""


def _row(work, *arguments):
    command = [sys.executable, "-c", _CLOCKED, "compare", *map(os.fspath, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    whole, findings, pricing = map(float, done.stderr.splitlines()[-1].split())
    without, detection = whole - findings, findings - pricing
    note = f"reference: the command without findings; detection {detection:.2f} s, pricing {pricing:.2f} s apart"
    return Row(f"Findings: {work}", without, without + detection, f"adds at most {max(1, without / 4):.1f} s", note)


def digits():
    folder = shared_data() / "digits"
    data = (folder / "zip.train.gz", "--holdout", folder / "zip.test.gz", "--target", "0", "--classes", "5,6")
    yield _row("digits, 9 models", *data, "--model", "linear", "--model", "knn:k=1,3,5,7,9,11,13,15", "--no-scale")


def tables():
    folder = shared_data() / "tables"
    yield _row("parkinsons, default line-up", folder / "parkinsons.data", "--target", "status", "--folds", "10")
    quick = ("--model", "linear", "--model", "knn")
    yield _row("bike rentals, 2 models", folder / "day.csv", "--target", "cnt", *quick)
    yield _row(
        "Telco, 2 models",
        folder / "Telco-Customer-Churn.csv",
        "--target",
        "Churn",
        "--model",
        "linear",
        "--model",
        "ridge:alpha=9",
    )


def _simulated(work, table, *options):
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder) / "table.parquet")
        return _row(work, path, "--target", "y", *options)


def large():
    rng = np.random.default_rng(0)
    n = 500_000
    table = pd.DataFrame(rng.normal(size=(n, 25))).add_prefix("x")
    table = table.join(pd.DataFrame(rng.integers(100_000, size=(n, 5))).add_prefix("count"))
    table = table.assign(y=table.x0 + rng.normal(size=n), order=pd.Series(np.arange(n)).map("A-{}".format))
    yield _simulated(
        "500,000 rows by 31 columns, 2 models", table, "--model", "linear", "--model", "ridge:alpha=9", "--folds", "5"
    )


def wide():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.poisson(3, size=(300, 5000))).add_prefix("x")
    table = table.assign(y=table.x0 + rng.normal(size=300))
    yield _simulated(
        "300 rows by 5,000 columns, 2 models", table, "--model", "ridge:alpha=9", "--model", "knn", "--folds", "5"
    )


CASES = {"digits": digits, "tables": tables, "large": large, "wide": wide}
