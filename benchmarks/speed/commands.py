"""The whole command, from a CSV file to its verdict and findings, beside a script that only scores the same models."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.speed.measure import Row, output_of, timed, warm

SCRIPT = """
import sys
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

X = pd.read_csv(sys.argv[1])
y, cv = X.pop("y"), ShuffleSplit(30, test_size=0.2, random_state=0)
options = dict(cv=cv, scoring="neg_mean_squared_error", return_train_score=True, refit=False, n_jobs=int(sys.argv[2]))
for model, grid in ((Ridge(), {"alpha": [0.1, 1, 10]}), (KNeighborsRegressor(), {"n_neighbors": [3, 9]})):
    print(GridSearchCV(model, grid, **options).fit(X, y).cv_results_["mean_test_score"])
"""
OPTIONS = ["--target", "y", "--model", "ridge:alpha=0.1,1,10", "--model", "knn:k=3,9", "--no-scale", "--splits", "30"]


def _row(rows, folder):
    X, y = make_friedman1(rows, 20, noise=1, random_state=0)
    path = Path(folder) / "table.csv"
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
    ours, _ = warm(lambda: output_of(sys.executable, "-m", "careo", "compare", path, *OPTIONS))
    theirs = min(timed(lambda n=n: output_of(sys.executable, "-c", SCRIPT, path, n))[0] for n in "12")
    return Row(f"the command: 3 ridge penalties and 2 values of k, {rows:,} x 20, 30 splits", theirs, ours, "1x")


def sizes():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100, 1500, 15_000):
            yield _row(rows, folder)


CASES = {"sizes": sizes}
