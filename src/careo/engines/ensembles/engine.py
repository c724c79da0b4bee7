"""The ensembles engine. With one seed, the first m members of a larger ensemble are the ensemble of m."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from careo.core.dataset import Dataset, take_rows
from careo.core.predictions import Predictions
from careo.core.seeding import split_seed
from careo.engines.block import Block
from careo.engines.ensembles.kinds import Kind, kind_of
from careo.engines.fitting import Fitted, fit, guarded
from careo.engines.likeness import likeness
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.seeding import seeded_clone

_METHODS = ("predict", "predict_proba", "decision_function")


class Ensembles(Engine):
    name = "ensemble"
    fewest_members = 2

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        kind = kind_of(estimator)
        return None if kind is None else likeness(estimator, but=(kind.size, "n_jobs"))

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        kind = kind_of(estimators[0])
        assert kind is not None
        self._kind: Kind = kind
        self._size_of_model = [int(getattr(estimator, kind.size)) for estimator in estimators]
        self._sizes = sorted(set(self._size_of_model))
        self._largest = estimators[self._size_of_model.index(self._sizes[-1])]

    def predict(self, block: Block) -> Answer:
        answer, models, X = self.blank_answer(block), range(len(self.estimators)), self.data.X
        for i, split in enumerate(block.splits):
            seed, train = split_seed(self.request.seed, block.numbers[i]), split.train
            train_places, test_places = block.places(i)
            sides = [(test_places, split.test), (train_places, train)][: 1 + block.with_train]
            with guarded(answer, models, i, seed):
                fitted = fit(seeded_clone(self._largest, seed), take_rows(X, train), self.data.target.take(train))
                parts = [(places, self._at_each_size(fitted, take_rows(X, rows))) for places, rows in sides]
                for model, size in enumerate(self._size_of_model):
                    answer.put(model, i, self.name, *((places, by_size[size]) for places, by_size in parts))
                    fitted.report(answer, model, i)
        # A smaller ensemble may succeed where the largest failed, so that split is declined.
        answer.remarks = [remark for remark in answer.remarks if answer.engines[remark[:2]]]
        return answer

    def _at_each_size(self, fitted: Fitted, X: Any) -> dict[int, Predictions]:
        staged = cache(self._kind.stager(fitted.estimator, X, self._sizes))
        return {
            size: replace(fitted, estimator=_Smaller(fitted.estimator, staged, stage)).predict(X, self.request)
            for stage, size in enumerate(self._sizes)
        }


class _Smaller:
    """Stands in for the ensemble at one size, on the one set of rows that were staged."""

    def __init__(self, ensemble: Any, staged: Any, stage: int) -> None:
        for method in _METHODS:
            if hasattr(ensemble, method):
                setattr(self, method, partial(lambda method, X: staged(method)[stage], method))
        if hasattr(ensemble, "classes_"):
            self.classes_ = ensemble.classes_
