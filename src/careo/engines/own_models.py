"""The engine for careo's own estimators, alone or behind the built-in preparation.

The table is turned into numbers once. Each split is prepared once, and its models share their work on it: trees the
ranks of the columns, linear models the Gram matrix, neighbours the search. All of it runs in threads.
"""

import time
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn import get_config

from careo.core.arrays import Floats, Ints
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset, take_rows
from careo.core.predictions import Predictions
from careo.core.seeding import split_seed
from careo.engines.block import Block
from careo.engines.matching import is_plain_scaler, likeness
from careo.engines.pipeline.engine import is_plain_pipeline
from careo.engines.pipeline.stages import Stage
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.seeding import seeded_clone
from careo.models.estimators.design import DecisionClassifier, Design, DesignEstimator
from careo.models.estimators.preparation import Preparation

# Searching for every training row's neighbours would cost nine times the test rows'. Their score needs only a sample.
TRAINING_ROWS_SEARCHED = 500
_CELLS_OF_A_TASK = 2_500_000


class OwnModels(Engine):
    name = "own-models"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        *leading, last = steps_of(estimator)
        is_ours = isinstance(last, DesignEstimator) and type(last).__module__.startswith("careo.")
        if not is_ours or not last._is_thread_safe or (last is not estimator and not is_plain_pipeline(estimator)):
            return None
        # A thread cannot be stopped.
        if request.has_timeout or get_config()["transform_output"] != "default":
            return None
        if (last.__sklearn_tags__().estimator_type == "classifier") != (data.target.classes is not None):
            return None
        is_prepared = len(leading) == 1 and type(leading[0]) is Preparation
        is_numeric = data.matrix is not None and not leading
        is_scaled = data.matrix is not None and len(leading) == 1 and is_plain_scaler(leading[0])
        return likeness(leading) if is_prepared or is_numeric or is_scaled else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        """Many trees make one split a task that is worth a thread, however few rows are predicted."""
        has_many_trees = any(getattr(steps_of(estimator)[-1], "n_estimators", 1) > 1 for estimator in estimators)
        least = _CELLS_OF_A_TASK if has_many_trees else min(100 * n_places * len(estimators), _CELLS_OF_A_TASK)
        return max(n_places * data.X.shape[1], least)

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        *leading, _ = steps_of(estimators[0])
        self._step: Any
        self._X: Any
        # A scaler gets the user's own table: a value midway between two others turns on the last bit of its sums.
        self._step, self._X = (leading[0], data.X) if leading else (None, data.matrix)
        if isinstance(self._step, Preparation):
            self._step, self._X = self._step.for_many_splits(data.X)
        self._models = [steps_of(estimator)[-1] for estimator in estimators]

    def predict(self, block: Block) -> Answer:
        answer = self.blank_answer(block)
        # A model that never saw a class has no column for it. That is rare, and a refit places the others.
        for split in np.flatnonzero(block.trains_on_every_class(self.data.target)).tolist():
            _Split(self, block, split, answer).fit_all(self._models)
        return answer

    def prepared(self, train: Ints, test: Ints, with_train: bool) -> Stage:
        stage = Stage(take_rows(self._X, train), take_rows(self._X, test))
        if self._step is not None:
            stage = stage.through(copy(self._step), self.data.target.y[train], with_train=with_train)
        return stage.map(lambda X: np.asfortranarray(X, dtype=np.float64))


class _Split:
    """Fills in one split's answers. Whatever fails is left unanswered: the refit then says why."""

    def __init__(self, engine: OwnModels, block: Block, split: int, answer: Answer) -> None:
        self._engine, self._block, self._split, self._answer = engine, block, split, answer
        self._seed = split_seed(engine.request.seed, block.numbers[split])
        self._lists: dict[str, Ints] = {}

    def fit_all(self, models: list[DesignEstimator]) -> None:
        split, target = self._block.splits[self._split], self._engine.data.target
        weights = None if target.weights is None else target.weights[split.train]
        if weights is not None and not weights.any():
            return
        try:
            self._stage = self._engine.prepared(split.train, split.test, self._block.with_train)
        except ValueError:
            return
        self._design = Design(self._stage.train, target.y[split.train], target.n_classes, weights)
        # The most neighbours first, since fewer are the start of the same lists.
        for position in sorted(range(len(models)), key=lambda i: -getattr(models[i], "n_neighbors", 0)):
            started = time.perf_counter()
            try:
                with np.errstate(all="ignore"):
                    self._fit(position, seeded_clone(models[position], self._seed))
            except Exception:
                self._answer.engines[position, self._split] = ""
            self._answer.seconds[position] += time.perf_counter() - started

    def _fit(self, position: int, model: Any) -> None:
        stage, (train_places, test_places) = self._stage, self._block.places(self._split)
        fitted, searches = model._learn(self._design), hasattr(model, "n_neighbors")
        outputs = [
            (test_places, self._by_search(model, "test", stage.test) if searches else model._outputs(stage.test))
        ]
        if self._block.with_train:
            seen = stage.train if stage.seen is None else stage.seen
            if searches:
                sample = self._training_sample(position, train_places)
                outputs.append((train_places[sample], self._by_search(model, "train", seen[sample])))
            elif fitted is None or stage.seen is not None:
                outputs.append((train_places, model._outputs(seen)))
            else:
                outputs.append((train_places, fitted))
        if all(np.isfinite(values).all() for _, values in outputs):
            parts = [(places, self._as_predictions(model, values)) for places, values in outputs]
            self._answer.put(position, self._split, OwnModels.name, *parts)
            if searches and self._design.given_weights is not None:
                self._answer.remarks.append((position, self._split, "unweighted", ""))

    def _by_search(self, model: Any, side: str, X: Floats) -> Floats:
        if side not in self._lists or not model.points_.lists_are_nested:
            self._lists[side] = model.points_.nearest(X, model.n_neighbors)
        return model.average(X, self._lists[side])

    def _training_sample(self, position: int, train_places: Ints) -> Ints:
        """Positions among the training rows. The answer is told to score these alone."""
        if len(train_places) <= TRAINING_ROWS_SEARCHED:
            return np.arange(len(train_places))
        sample = np.random.default_rng(self._seed).choice(len(train_places), TRAINING_ROWS_SEARCHED, replace=False)
        counts = self._answer.train_counts.setdefault(position, self._block.train_counts.copy())
        counts[self._split] = np.bincount(train_places[sample], minlength=counts.shape[1])
        return sample

    def _as_predictions(self, model: Any, outputs: Floats) -> Predictions:
        if not self._design.n_classes:
            return Predictions(outputs)
        if isinstance(model, DecisionClassifier):
            return Predictions(outputs.argmax(axis=1), decision=outputs)
        return Predictions(outputs.argmax(axis=1), outputs)
