"""The default command and its line-up, beside the script that they replace."""

# Each lambda is called before its loop goes on.
# ruff: noqa: B023

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_validate

import careo
from benchmarks.speed import usual_script
from benchmarks.speed.measure import Row, output_of, shared_data, start_workers, timed, warm
from benchmarks.speed.usual_script import has_classes, scoring_for, usual_models

# The file, its target, and the columns that nobody would model with.
PUBLIC = {
    "titanic": ("titanic_train.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
    "bike rentals": ("day.csv", "cnt", ["instant", "dteday", "casual", "registered"]),
    "red wine": ("winequality-red.csv", "alcohol", []),
    "Telco": ("Telco-Customer-Churn.csv", "Churn", ["customerID"]),
    "German credit": ("credit-g.arff", "class", []),
    "baseball salaries": ("Hitters.csv", "Salary", []),
}
TREES_TIMED = 4


def public(name):
    file, target, useless = PUBLIC[name]
    table = careo.read_table(shared_data() / "tables" / file).dropna(subset=target)
    return table.drop(columns=useless), target


def simulated(rows, columns=40, classes=2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).round(4)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:8].sum(axis=1) / 2 + rng.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=pd.qcut(y, classes, labels=False) if classes else y), "y"


def command(path, target, *options, environment=None):
    """Its result, and its peak memory in GB."""
    arguments = [sys.executable, "-m", "careo", "compare", path, "--target", target, "--json", *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
        result = json.load(process.stdout)
        return result, os.wait4(process.pid, 0)[2].ru_maxrss / 1e6


def small_tables():
    with tempfile.TemporaryDirectory() as folder:
        for name in PUBLIC:
            (table, target), path = public(name), Path(folder) / "table.csv"
            table.to_csv(path, index=False)
            ours, (result, _) = warm(lambda: command(path, target))
            theirs, _ = timed(lambda: output_of(sys.executable, usual_script.__file__, path, target), 3)
            repaired = ", and all again without a flaw" if result["repaired"] else ""
            yield Row(f"the default command, {name}", theirs, ours, "1.5x", f"{result['splits']} splits{repaired}")


def large_tables():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (20_000, 200_000):
            for classes in (2, 0):
                (table, target), path = simulated(rows, classes=classes), Path(folder) / "table.csv"
                table.to_csv(path, index=False)
                ours, (result, peak) = timed(lambda: command(path, target))
                theirs = _script_scaled(table, target, [model["name"] for model in result["models"]])
                note = f"{result['splits']} splits; peak {peak:.2f} GB; script timed on 2 folds and {TREES_TIMED} trees"
                work = f"the default command, {rows:,} x 40, {'classes' if classes else 'numbers'}"
                yield Row(work, theirs, ours, "3x, under 2 GB", note)


def _script_scaled(table, target, names):
    """Without its imports and reading, and without neighbours where the line-up leaves them out."""
    X, y = table.drop(columns=target), table[target]
    two_folds = list(KFold(10, shuffle=True, random_state=0).split(X))[:2]
    models = usual_models(X, y)
    start_workers()

    def seconds(model):
        return 5 * timed(lambda: cross_validate(model, X, y, cv=two_folds, n_jobs=2))[0]

    one, few = (clone(models["forest"]) for _ in range(2))
    one[-1].n_estimators, few[-1].n_estimators = 1, 1 + TREES_TIMED
    others = sum(seconds(models[name]) for name in names if name != "forest")
    with_one = seconds(one)
    return others + with_one + (seconds(few) - with_one) * 99 / TREES_TIMED


def same_splits():
    tables = {name: public(name) for name in PUBLIC}
    tables |= {"5,000 x 20, classes": simulated(5000, 20), "3,000 x 20, numbers": simulated(3000, 20, 0)}
    start_workers()
    for name, (table, target) in tables.items():
        X, y = table.drop(columns=target), table[target]
        splits = list(KFold(10, shuffle=True, random_state=0).split(X))
        options = {"cv": splits, "scoring": scoring_for(y), "return_train_score": True, "n_jobs": 2}
        ours, result = warm(lambda: careo.compare("auto", X, y, cv=splits, findings=False))
        models = usual_models(X, y)
        theirs, scores = timed(lambda: {kind: cross_validate(models[kind], X, y, **options) for kind in models})
        losses = pd.DataFrame({kind: has_classes(y) - each["test_score"] for kind, each in scores.items()})
        excess = (result.scores() - losses).mean() / losses.sem()
        note = f"worst loss against its counterpart: {excess.idxmax()}, {excess.max():+.1f} standard errors"
        yield Row(f"the default line-up, {name}, 10 splits", theirs, ours, "5x", note)


def repeats():
    for name in PUBLIC:
        table, target = public(name)
        ours, stopped = warm(lambda: careo.compare("auto", table, target, findings=False), 1)
        with patch("careo.comparison.compare.settled", return_value=False):
            theirs, whole = timed(lambda: careo.compare("auto", table, target, findings=False))
        scores, gaps = (
            100 * (now / full).median() - 100 for now, full in zip(_widths(stopped), _widths(whole), strict=True)
        )
        note = f"reference: ten repeats; {len(stopped.scores())} splits; intervals {scores:+.1f}%, of gaps {gaps:+.1f}%"
        yield Row(f"stopping the repeats, {name}", theirs, ours, "at most 7% wider", note)


def _widths(result):
    scores, pairs = result.summary(), result.pairs()
    pairs.index = [" ".join(sorted(pair)) for pair in zip(pairs["a"], pairs["b"], strict=True)]
    return [table["high"] - table["low"] for table in (scores, pairs)]


def growth():
    def seconds(**shape):
        table, target = simulated(**{"rows": 2000, "columns": 10, "classes": 3} | shape)
        return timed(lambda: careo.compare("auto", table, target, cv=4, task="classification", findings=False))[0]

    seconds()
    small = seconds()
    for work, shape in {"rows": {"rows": 20_000}, "columns": {"columns": 100}, "classes": {"classes": 30}}.items():
        yield Row(f"ten times the {work}", 12 * small, seconds(**shape), "1x", "reference: 12 times our own time")


def first_run():
    with tempfile.TemporaryDirectory() as folder:
        (table, target), path = public("bike rentals"), Path(folder) / "table.csv"
        table.to_csv(path, index=False)
        fresh = os.environ | {"NUMBA_CACHE_DIR": folder}
        first, second = (timed(lambda: command(path, target, environment=fresh))[0] for _ in range(2))
        yield Row("compiling, in the first run after installing", 15, first - second, "1x", "reference: the limit")


CASES = {each.__name__: each for each in (small_tables, large_tables, same_splits, repeats, growth, first_run)}
