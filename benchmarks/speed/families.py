"""Many values of one parameter: penalties, k behind a scaler, an inner search, and a race."""

import numpy as np
from sklearn.datasets import make_classification, make_friedman1, make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import careo
from benchmarks.speed.measure import Row, better_of_jobs, warm

KS = [1, 3, 5, 7, 9, 11, 13, 15]


def splits(count):
    return ShuffleSplit(count, test_size=0.2, random_state=0)


def summarised(*arguments, **options):
    result = careo.compare(*arguments, **options)
    result.summary()
    return result


def grid_row(work, estimator, grid, X, y, target, *, n_splits=50, timed_splits=10):
    """`vary` beside GridSearchCV on the same splits, with the scores checked."""
    metric, scoring, sign = ("mse", "neg_mean_squared_error", -1) if y.dtype == float else ("accuracy", "accuracy", 1)
    models = careo.vary(estimator, **grid)
    ours, result = warm(lambda: summarised(models, X, y, cv=splits(n_splits), metrics=metric))
    options = {"cv": splits(timed_splits), "scoring": scoring, "refit": False, "return_train_score": True}
    theirs, search = better_of_jobs(lambda n_jobs: GridSearchCV(estimator, grid, n_jobs=n_jobs, **options).fit(X, y))
    for side in ("test", "train"):
        expected = sign * search.cv_results_[f"mean_{side}_score"]
        np.testing.assert_allclose(result.scores(on=side)[:timed_splits].mean(), expected, rtol=1e-6, atol=1e-9)
    note = f"reference from {timed_splits} splits" if timed_splits < n_splits else ""
    return Row(work, theirs * n_splits / timed_splits, ours, target, note)


def ridge():
    X, y = make_regression(5000, 100, noise=10, random_state=0)
    model, grid = make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": np.logspace(-3, 4, 50)}
    yield grid_row("50 ridge penalties behind a scaler, 5,000 x 100, 50 splits", model, grid, X, y, "100x")


def _wide_classes():
    return make_classification(1500, 256, n_informative=20, random_state=0)


def scaled_neighbours():
    model, grid = make_pipeline(StandardScaler(), KNeighborsClassifier()), {"kneighborsclassifier__n_neighbors": KS}
    yield grid_row("8 values of k behind a scaler, 1,500 x 256, 50 splits", model, grid, *_wide_classes(), "6x")


def inner_search():
    (X, y), search = _wide_classes(), GridSearchCV(KNeighborsClassifier(), {"n_neighbors": KS}, cv=5)
    ours, result = warm(lambda: summarised({"tuned": search}, X, y, cv=splits(50), metrics="accuracy"), 5)
    theirs, expected = better_of_jobs(
        lambda n_jobs: cross_validate(search, X, y, cv=splits(50), n_jobs=n_jobs, return_train_score=True)
    )
    for side in ("test", "train"):
        np.testing.assert_allclose(result.scores(on=side)["tuned"], expected[f"{side}_score"])
    yield Row("k tuned over 8 values by an inner 5-fold search, 1,500 x 256, 50 splits", theirs, ours, "50x")


def race():
    """Five trees that are close, and 25 whose leaves are far too large."""

    def trees(leaves):
        return careo.vary(DecisionTreeRegressor(), min_samples_leaf=leaves)

    X, y = make_friedman1(2000, noise=1, random_state=0)
    models = trees([4, 6, 8, 10, 12, *range(50, 175, 5)])
    full, raced = (warm(lambda race=race: summarised(models, X, y, race=race), 1)[0] for race in (False, True))
    kept, went_on, trials = 0, 0, 200
    neighbours = f"knn:k={','.join(map(str, [3, 4, 5, 6, 8, *range(40, 165, 5)]))}"
    for seed in range(trials):
        X, y = make_friedman1(300, 5, noise=1, random_state=seed)
        whole, cut = (careo.compare(neighbours, X, y, scale=False, race=race) for race in (False, True))
        winner = whole.summary().index[0]
        # The two may stop after different numbers of repeats, which alone can swap close leaders.
        kept += cut.summary().index[0] == winner
        went_on += cut.scores()[winner].notna().all()
    note = f"against our own full run; of {trials} trials of 30 k-NN models, its winner led in {kept}"
    note += f" and was never dropped in {went_on}"
    yield Row("racing 30 trees, most of them poor, 2,000 x 10", full, raced, "3x, 98% same winner", note)


CASES = {case.__name__: case for case in (ridge, scaled_neighbours, inner_search, race)}
