"""Least squares and eight values of k on the postal digits, over 100 random splits."""

import sys

import numpy as np
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier

import careo
from benchmarks.speed import digits_script
from benchmarks.speed.digits_script import ODD_KS, error_rates, load
from benchmarks.speed.measure import Row, better_of_jobs, output_of, shared_data, timed, warm


def _ours(X, y, ks):
    models = {"linear": careo.LeastSquaresClassifier(), **careo.vary(KNeighborsClassifier(), n_neighbors=ks)}
    result = careo.compare(models, X, y, cv=_splits(y, 100))
    result.summary()
    return result


def _splits(y, count):
    return ShuffleSplit(count, test_size=round(len(y) * 330 / 1550), random_state=0)


def _row(work, digits, target, *, ks=ODD_KS, timed_splits=20, deficient=False):
    X, y = load(shared_data() / "digits", digits)
    ours, result = warm(lambda: _ours(X, y, ks), 5)
    theirs, expected = better_of_jobs(lambda n_jobs: error_rates(X, y, _splits(y, timed_splits), n_jobs, ks))
    # LinearRegression drops real directions of nearly rank-deficient data, so there it is another model.
    alike = np.s_[:timed_splits, int(deficient) :]
    for side, rates in zip(("test", "train"), expected, strict=True):
        np.testing.assert_allclose(result.scores(on=side).to_numpy()[alike], rates[alike], atol=1e-12)
    if deficient:
        refitted = careo.compare([careo.LeastSquaresClassifier()], X, y, cv=_splits(y, timed_splits), engine="refit")
        np.testing.assert_array_equal(result.scores()["linear"][:timed_splits], refitted.scores().iloc[:, 0])
    note = f"reference from {timed_splits} splits" if timed_splits < 100 else ""
    return Row(work, theirs * 100 / timed_splits, ours, target, note)


def five_and_six():
    yield _row("digits 5 and 6, 9 models, 100 splits", (5, 6), "100x", timed_splits=100)


def other_pairs():
    yield _row("digits 3 and 8", (3, 8), "100x")
    yield _row("digits 0 and 2", (0, 2), "100x")
    yield _row("digits 5 and 8, k = 2, 4, 6, 10, 14, 20, 26, 32", (5, 8), "100x", ks=(2, 4, 6, 10, 14, 20, 26, 32))


def deficient_pairs():
    for pair in ((4, 9), (1, 7), (7, 9)):
        yield _row(f"digits {pair[0]} and {pair[1]}, nearly rank-deficient", pair, "30x", deficient=True)


def all_digits():
    row = _row("all 9,298 digits, 9 models, 100 splits", range(10), "200x, under 1 GB", timed_splits=4)
    code = (
        "from benchmarks.speed.digits import *; from benchmarks.speed.digits import _ours; "
        "_ours(*load(shared_data() / 'digits', range(10)), ODD_KS); "
        "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    )
    peak = int(output_of(sys.executable, "-c", code)) / 2**20
    yield Row(row.work, row.theirs, row.ours, row.target, f"{row.note}; peak {peak:.2f} GB")


def command():
    folder = shared_data() / "digits"
    files = [folder / "zip.train.gz", "--holdout", folder / "zip.test.gz", "--target", "0", "--classes", "5,6"]
    models = ["--model", "linear", "--model", "knn:k=1,3,5,7,9,11,13,15", "--no-scale", "--json"]
    ours, _ = warm(lambda: output_of(sys.executable, "-m", "careo", "compare", *files, *models))
    theirs = min(timed(lambda n=n: output_of(sys.executable, digits_script.__file__, folder, n))[0] for n in "12")
    yield Row("digits 5 and 6 as a whole command, findings included", theirs, ours, "6x", "against a script")


CASES = {case.__name__: case for case in (five_and_six, other_pairs, deficient_pairs, all_digits, command)}
