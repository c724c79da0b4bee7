"""The usual remedies for collinearity, tried rather than assumed. Each is tuned on its training rows alone."""

from itertools import islice
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from careo.core.arrays import Floats
from careo.core.candidate import steps_of
from careo.core.errors import InputError
from careo.core.splits import SplitPlan
from careo.findings.context import RuleContext
from careo.findings.follow_up import (
    candidates_named,
    design_of,
    ending_in,
    if_possible,
    mean_scores,
    rerun,
    same_splits,
)
from careo.findings.sample import as_outputs, forward_steps
from careo.models.estimators.penalised import penalty_of

_VARIANCE_KEPT = 0.9
_MOST_SELECTED = 100
_MOST_DENSE_CELLS, _MOST_CELLS_FITTED = 50_000_000, 10_000_000


class ForwardSelection(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Adds centred columns to a least-squares fit, one at a time, for as long as AIC falls."""

    def __init__(self, classes: bool = False) -> None:
        self.classes = classes

    def fit(self, X: Floats, y: Any) -> Self:
        Y = as_outputs(np.asarray(y), classes=self.classes)
        self.columns_: list[int] = []
        previous = 1.0
        for column, left in islice(forward_steps(X, Y), min(_MOST_SELECTED, len(X) // 2)):
            if self.columns_ and left >= previous * np.exp(-2 / len(X)):
                break
            self.columns_.append(column)
            previous = left
        return self

    def transform(self, X: Floats) -> Floats:
        return X[:, self.columns_]


def tried_remedies(context: RuleContext, model: str) -> dict[str, Any]:
    """The model's `score` on some of the `splits`, and for each of the `remedies` its score and gain on the same."""
    with if_possible():
        (plain,), data = candidates_named(context, [model]), context.experiment.data
        last, classes = steps_of(plain.estimator)[-1], data.target.classes is not None
        design = design_of(context, model)
        if design is None or design.ndim != 2 or design.dtype.kind not in "biuf":
            raise InputError("the model's columns are not numbers that a remedy could take.")
        design = _dense(design)
        scaled = [FunctionTransformer(_dense), StandardScaler(with_std=not _share_a_range(design))]
        endings = {
            "ridge": [_ridge(context, last)],
            "principal-components": [PCA(_VARIANCE_KEPT, svd_solver="covariance_eigh"), last],
            "variable-selection": [ForwardSelection(classes), last],
        }
        remedies = [ending_in(plain, name, *scaled, *steps) for name, steps in endings.items()]
        run = rerun(context, [ending_in(plain, "plain", last), *remedies], data, _affordable_splits(context))
        scores = mean_scores(run)
        before = scores.pop("plain", np.nan)
        if np.isnan(before) or context.is_perfect(before):
            scores = {}
        gains = {
            name: {"score": score, "gain": context.loss(before) - context.loss(score)} for name, score in scores.items()
        }
        return {"score": before, "splits": len(run.plan), "remedies": gains}
    return {"score": np.nan, "splits": 0, "remedies": {}}


def _affordable_splits(context: RuleContext) -> SplitPlan:
    """Remedies share no work between splits. On a large table, where that tells, one test set is large too."""
    plan, cells = same_splits(context), context.run.target.n_rows * len(context.table.numeric)
    return plan.take(range(int(np.clip(_MOST_CELLS_FITTED // cells, 1, len(plan)))))


def _share_a_range(design: Floats) -> bool:
    """As pixels do. Standardising such columns would only blow up those that hardly vary."""
    ranges = np.ptp(design, axis=0)
    return bool(np.median(ranges) >= 0.99 * ranges.max() and 0.1 <= ranges.max() <= 10)


def _ridge(context: RuleContext, last: Any) -> Any:
    # A search, because its inner fits share work. Strongest first, so that ties go to the steadier model.
    penalties = {"alpha": np.logspace(1, -5, 7) * context.run.plan.train_sizes.mean()}
    shuffled = KFold(5, shuffle=True, random_state=0)
    if context.run.target.classes is None:
        return GridSearchCV(Ridge(), penalties, scoring="neg_mean_squared_error", cv=shuffled)
    if not hasattr(last, "predict_proba"):
        return GridSearchCV(RidgeClassifier(), penalties, cv=shuffled)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    grid = [{name: [value]} for C in (0.01, 0.1, 1) for name, value in penalty_of(C).items()]
    return GridSearchCV(LogisticRegression(max_iter=300), grid, scoring="neg_log_loss", cv=folds)


def _dense(X: Any) -> Floats:
    if sparse.issparse(X) and X.shape[1] * max(X.shape) > _MOST_DENSE_CELLS:
        raise InputError("the columns are too many to make dense.")
    return X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=np.float64)
