"""Large tables, more workers, and the cost of keeping a run. All without findings."""

import json
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

import careo
from benchmarks.speed.measure import Row, better_of_jobs, timed

SPLITS = 50


def table(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X @ rng.standard_normal(columns) + rng.standard_normal(rows)


def shuffled(splits):
    return ShuffleSplit(splits, test_size=0.2, random_state=0)


def linear_models():
    return {"linear": LinearRegression(), **careo.vary(Ridge(), alpha=np.logspace(-2, 5, 10))}


def neighbour_models():
    return careo.vary(KNeighborsRegressor(), n_neighbors=range(1, 16, 2))


def stored_run(models, rows, columns):
    """Seconds to the verdict, peak bytes, and the first split's scores, from a process that does nothing else."""
    code = f"from benchmarks.speed import scale; scale._print_stored_run(scale.{models.__name__}(), {rows}, {columns})"
    return json.loads(subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True).stdout)


def _print_stored_run(models, rows, columns):
    def verdict(X, y):
        with tempfile.TemporaryDirectory() as folder:
            result = careo.compare(models, X, y, cv=shuffled(SPLITS), store=folder, findings=False)
            str(result)
            return result.scores().iloc[0].to_dict()

    verdict(*table(2000, columns))  # Loads the code.
    X, y = table(rows, columns)
    seconds, scores = timed(lambda: verdict(X, y))
    print(json.dumps([seconds, _peak_bytes(), scores]))


def _peak_bytes():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Here getrusage would count the memory of the process that started this one.
    with open("/proc/self/status") as status:  # noqa: PTH123
        return 1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def scikit_learn(model, X, y, splits, n_jobs=None):
    options = {"scoring": "neg_mean_squared_error", "return_train_score": True, "n_jobs": n_jobs}
    return -cross_validate(model, X, y, cv=shuffled(splits), **options)["test_score"]


def million_rows():
    models = linear_models()
    ours, peak, scores = stored_run(linear_models, 1_000_000, 50)
    tenth = stored_run(linear_models, 100_000, 50)[0]
    X, y = table(1_000_000, 50)
    theirs = 0.0
    for name, stands_for in (("linear", 1), (list(models)[-1], len(models) - 1)):
        seconds, expected = better_of_jobs(lambda n_jobs, name=name: scikit_learn(models[name], X, y, 2, n_jobs))
        np.testing.assert_allclose(scores[name], expected[0], rtol=1e-6)
        theirs += seconds * stands_for * SPLITS / 2
    work = "1M x 50, least squares and 10 ridge penalties, 50 splits, stored, with the verdict"
    note = f"peak {peak / 1e9:.2f} GB; scikit-learn timed on 2 splits and one penalty"
    yield Row(work, theirs, ours, "30x, under 2 GB", note)
    yield Row("the same, against a tenth of the rows", 10 * tenth, ours, "0.83x", "reference: 10 times our own time")


def many_neighbours():
    models = neighbour_models()
    ours, peak, scores = stored_run(neighbour_models, 100_000, 30)
    name = list(models)[3]
    X, y = table(100_000, 30)
    train, test = next(shuffled(1).split(X))
    seconds, predicted = timed(lambda: models[name].fit(X[train], y[train]).predict(X[test]))
    np.testing.assert_allclose(scores[name], np.mean((predicted - y[test]) ** 2), rtol=1e-6)
    theirs = seconds * len(X) / len(test) * len(models) * SPLITS
    note = f"peak {peak / 1e9:.2f} GB; scikit-learn timed on one k and one split's test rows"
    yield Row(
        "k-NN, 100,000 x 30, 8 values of k, 50 splits, stored, with the verdict", theirs, ours, "under 1.5 GB", note
    )


@contextmanager
def cluster(workers):
    from distributed import Client, LocalCluster

    only_here = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, silence_logs=50, **only_here) as started,
        Client(started, set_as_default=False) as client,
    ):
        yield client


def slow_fits(splits=30, **options):
    """A support vector machine shares nothing, and takes a few tenths of a second a split here."""
    X, y = table(2600, 20)
    return timed(lambda: careo.compare([SVR()], X, y, cv=shuffled(splits), findings=False, **options).scores())


def second_worker():
    slow_fits(2, n_jobs=2, timeout=600)  # Starts the workers.
    one, expected = slow_fits(n_jobs=1)
    two, scores = slow_fits(n_jobs=2)
    assert scores.equals(expected)
    yield Row(f"30 fits of {one / 30:.2f} s, two workers", one, two, "1.8x", "reference: one worker")
    with tempfile.TemporaryDirectory() as folder:
        stored = slow_fits(n_jobs=2, store=folder)[0]
    yield Row("the same, stored", two, stored, "0.95x", "reference: not stored")
    theirs, reference = better_of_jobs(lambda n_jobs: scikit_learn(SVR(), *table(2600, 20), 30, n_jobs))
    np.testing.assert_allclose(scores["SVR"], reference)
    yield Row("one slow estimator that shares nothing, 30 splits", theirs, two, "0.95x")


def second_dask_worker():
    seconds = []
    for workers in (1, 2):
        with cluster(workers) as client:
            slow_fits(2, executor=client)
            seconds.append(slow_fits(executor=client)[0])
    yield Row(f"30 fits of {seconds[0] / 30:.2f} s, two Dask workers", *seconds, "1.8x", "reference: one Dask worker")


CASES = {case.__name__: case for case in (million_rows, many_neighbours, second_worker, second_dask_worker)}
