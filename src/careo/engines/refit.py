"""The engine that takes everything: a fresh fit for each split."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from careo.core.arrays import Ints
from careo.core.candidate import parts_of
from careo.core.dataset import Dataset, take_rows
from careo.core.seeding import split_seed
from careo.engines.block import Block
from careo.engines.fit_inputs import takes_pairs
from careo.engines.fitting import fit, guarded
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.seeding import seeded_clone


class Refit(Engine):
    name = "refit"

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable:
        return object()

    def predict(self, block: Block) -> Answer:
        answer = self.blank_answer(block)
        for model, estimator in enumerate(self.estimators):
            for split in range(len(block)):
                refit(estimator, self.data, self.request, block, answer, model, split)
        return answer


def refit(
    estimator: Any, data: Dataset, request: Request, block: Block, answer: Answer, model: int, split: int
) -> None:
    """Fill one cell of the answer."""
    train, test = block.splits[split].train, block.splits[split].test
    train_places, test_places = block.places(split)
    seed = split_seed(request.seed, block.numbers[split])
    with guarded(answer, [model], split, seed):
        # The columns of a precomputed kernel or distance matrix are rows too.
        X = _columns(data, train) if takes_pairs(estimator) else data.X
        if type(estimator) in (DummyClassifier, DummyRegressor):
            X = np.empty((data.n_rows, 0))  # It reads no column, so none is copied for it.
        fitted = fit(seeded_clone(estimator, seed), take_rows(X, train), data.target.take(train))
        parts = [(test_places, fitted.predict(take_rows(X, test), request))]
        if block.with_train:
            parts.append((train_places, fitted.predict(take_rows(X, train), request.without_extras)))
        answer.put(model, split, Refit.name, *parts)
        fitted.report(answer, model, split)
    if not answer.engines[model, split] and _lacks_preparation(estimator, data):
        at = max(i for i, remark in enumerate(answer.remarks) if remark[:3] == (model, split, "failure"))
        answer.remarks[at] = (model, split, "failure", _with_advice(answer.remarks[at][3]))


def _lacks_preparation(estimator: Any, data: Dataset) -> bool:
    return len(parts_of(estimator)) == 1 and bool(data.columns) and data.matrix is None


def _with_advice(failure: str) -> str:
    is_about_the_table = re.search(r"dtype|convert|NaN|non-numeric|[Cc]ategorical", failure)
    return (
        f"it needs a table of numbers, as careo.prepared(model) gives it. {failure}" if is_about_the_table else failure
    )


def _columns(data: Dataset, train: Ints) -> Any:
    if np.shape(data.X) != (data.n_rows, data.n_rows):
        raise ValueError(f"a precomputed kernel or distance matrix must be square; got shape {np.shape(data.X)}")
    return (data.X if hasattr(data.X, "tocsr") else np.asarray(data.X))[:, train]
