"""Holds engines to plain scikit-learn, on every kind of plan and on awkward data."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from careo.core.dataset import Dataset
from careo.core.splits import Split
from careo.core.target import Target
from careo.core.threads import one_native_thread
from careo.data.plans.choose import from_indices
from careo.engines.block import Block
from careo.engines.protocol import Request
from careo.engines.refit import Refit
from careo.engines.registry import find_families

N = 90
LONE_ROW = 80
"""Some split of every plan tests it, so that what only it has is missing from training."""


def _with(X, index, value):
    X[index] = value
    return X


def _lone(X):
    return np.arange(len(X)) == LONE_ROW


FEATURES = {
    "benign": lambda X, rng: X,
    "ties": lambda X, rng: X.round(),
    "duplicates": lambda X, rng: X[rng.integers(N // 2, size=N)],
    "offset": lambda X, rng: X + 1e9,
    "mixed scales": lambda X, rng: X * np.logspace(-4, 7, X.shape[1]),
    "outlier": lambda X, rng: _with(X, (LONE_ROW, 0), 1e9),
    "collinear": lambda X, rng: _with(X, np.s_[:, 2], X[:, 0] - 2 * X[:, 1]),
    "nearly collinear": lambda X, rng: _with(X, np.s_[:, 2], X[:, 0] + 10 ** rng.uniform(-9, -3) * X[:, 2]),
    "constant": lambda X, rng: _with(X, np.s_[:, 2], 0.1),
    "constant in training": lambda X, rng: _with(X, np.s_[:, 2], _lone(X) + 0.1),
    "collinear in training": lambda X, rng: _with(X, np.s_[:, 2], 3 * X[:, 0] + _lone(X)),
    "wide": lambda X, rng: np.hstack([X, rng.normal(size=(N, N))]),
    "absent class": lambda X, rng: X,
    "float32": lambda X, rng: X.astype(np.float32),
    "integers": lambda X, rng: (X * 10).astype(np.int64),
}

PLANS = {
    "k-fold": lambda rng: list(KFold(3, shuffle=True, random_state=0).split(range(N))),
    "monte carlo": lambda rng: list(ShuffleSplit(3, test_size=0.4, random_state=3).split(range(N))),
    "leave-one-out": lambda rng: [(np.delete(np.arange(N), i), [i]) for i in (0, LONE_ROW, N - 1)],
    "groups": lambda rng: list(GroupKFold(3).split(range(N), groups=np.arange(N) ** 2 // 900)),
    "forward": lambda rng: list(TimeSeriesSplit(3, gap=2, test_size=12).split(range(N))),
    "bootstrap": lambda rng: [(t, np.setdiff1d(np.arange(N), t)) for t in rng.integers(LONE_ROW, size=(2, N))],
    "small parts": lambda rng: [(np.arange(i, i + 28), np.arange(78, 88 + i // 40)) for i in (0, 40)],
}


def make_data(features, *, n_classes, columns=5, weighted=False, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, columns))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=N) / 2
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
        if features == "absent class":
            y, n_classes = np.where(_lone(X), 0, y + 1), n_classes + 1
    weights = rng.integers(4, size=N) * rng.uniform(0.5, 2, N) if weighted else None
    target = Target(y, np.arange(n_classes) if n_classes else None, weights=weights)
    return Dataset(FEATURES[features](X, rng), target)


def answers(estimators, data, splits, *, scores=False, with_train=True):
    """Each shared-work family's members, block and answer. Nothing that is declined is refitted."""
    needs = {"prediction", "probability", "score"} if scores and data.target.n_classes else {"prediction"}
    # The block stands for part of a long plan, so that engines prepare as they would for one.
    request = Request(frozenset(needs), 0, 100, np.median([s.n_train for s in splits]) / data.n_rows)
    block = Block(tuple(splits), tuple(range(len(splits))), with_train)
    for family in find_families(estimators, data, request):
        if family.engine is not Refit:
            engine = family.engine([estimators[i] for i in family.members], data, request)
            yield family.members, block, engine.predict(block)


def check(estimators, data, plan, *, scores=False, with_train=True):
    """Asserts that whatever engines answer is scikit-learn's answer. Returns the share that they answered.

    `plan` is a key of PLANS or a list of (train, test). Estimators that draw at random need their own seeds.
    """
    pairs = PLANS[plan](np.random.default_rng(1)) if isinstance(plan, str) else plan
    splits, answered = from_indices(pairs, data.n_rows), 0
    with one_native_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for members, block, answer in answers(estimators, data, splits, scores=scores, with_train=with_train):
            for model, split in np.argwhere(~np.isin(answer.engines, ["", Refit.name])):
                answered += 1
                fitted = _plain_fit(estimators[members[model]], data, splits[split].train)
                sides = zip((splits[split].train, splits[split].test), block.places(split), strict=True)
                for rows, places in list(sides)[not with_train :]:
                    _compare(
                        fitted,
                        data,
                        rows,
                        answer.predictions.at((model, split, places)),
                        scores,
                        is_test=rows is splits[split].test,
                    )
    return answered / (len(estimators) * len(splits))


def check_no_leak(estimators, data):
    """Changing the test rows' targets changes none of their predictions."""
    target, split = data.target, Split(data.n_rows, np.arange(0, data.n_rows, 4))
    y = target.y.copy()
    y[split.test] = (y[split.test] + 1) % target.n_classes if target.n_classes else y[split.test] + 5
    changed = Dataset(data.X, replace(target, y=y))
    for (_, block, before), (_, _, after) in zip(
        answers(estimators, data, [split]), answers(estimators, changed, [split]), strict=True
    ):
        places = block.places(0)[1]
        assert (before.engines != "").all() and (after.engines != "").all()
        np.testing.assert_allclose(*(a.predictions.value[:, 0, places] for a in (before, after)), rtol=0, atol=1e-9)


def _plain_fit(estimator, data, train):
    last, argument = estimator, "sample_weight"
    while isinstance(last, Pipeline):
        last, argument = last[-1], argument.replace("sample_weight", f"{last.steps[-1][0]}__sample_weight")
    weighted = data.target.weights is not None and has_fit_parameter(last, "sample_weight")
    arguments = {argument: data.target.weights[train]} if weighted else {}
    return clone(estimator).fit(data.X[train], data.target.y[train], **arguments)


def _compare(fitted, data, rows, got, scores, *, is_test):
    X, message = data.X[rows], repr(fitted)
    # Training rows are only ever seen through their mean score; test predictions are kept one by one.
    worst = np.max if is_test else np.mean
    if not is_classifier(fitted):
        assert worst(np.abs(got.value - fitted.predict(X))) <= 1e-6 * data.target.y.std(), message
        return
    np.testing.assert_array_equal(got.value, fitted.predict(X), message)
    if scores and hasattr(fitted, "predict_proba"):
        assert worst(np.abs(got.probability[:, fitted.classes_] - fitted.predict_proba(X))) <= 1e-6, message
    ranks_by_decision = data.target.n_classes == 2 or not hasattr(fitted, "predict_proba")
    if scores and ranks_by_decision and hasattr(fitted, "decision_function"):
        expected = fitted.decision_function(X)
        columns = fitted.classes_[1] if expected.ndim == 1 else fitted.classes_
        np.testing.assert_allclose(got.decision[:, columns], expected, 1e-6, 1e-6, err_msg=message)
