"""Engines for a model on some of the columns. They hand it to the engine that would take it on just those."""

from collections.abc import Hashable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from careo.core.arrays import Floats
from careo.core.dataset import Dataset
from careo.data.features import with_columns
from careo.engines.block import Block
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.registry import find_families
from careo.models.estimators.chosen_columns import choice_of

# Every model of a feature set asks for the same copy. It goes when the whole table does.
_narrowed: WeakKeyDictionary[Dataset, dict[tuple[int, ...], Dataset]] = WeakKeyDictionary()


class OnColumns(Engine):
    """For the engines that fit estimators."""

    name = "on-columns"

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        if (choice := choice_of(estimator)) is None:
            return None
        (model,), narrow = _unwrapped([estimator], data)
        engine = _engine_for(model, narrow, request)
        if engine is None or engine.batched != cls.batched:
            return None
        return choice[0], engine, engine.share_key(model, narrow, request)

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        models, narrow = _unwrapped(estimators, data)
        engine = _engine_for(models[0], narrow, request)
        assert engine is not None
        self._engine = engine(models, narrow, request)

    def predict(self, block: Block) -> Answer:
        return self._engine.predict(block)

    def predict_with_training_mse(self, block: Block) -> tuple[Answer, Floats, Floats] | None:
        return self._engine.predict_with_training_mse(block)


class BatchedOnColumns(OnColumns):
    batched = True

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        models, narrow = _unwrapped(estimators, data)
        engine = _engine_for(models[0], narrow, Request(train_share=min(n_places / data.n_rows, 1)))
        return (engine or Engine).cells_per_split(models, n_places, narrow)


def _unwrapped(estimators: Sequence[Any], data: Dataset) -> tuple[list[Any], Dataset]:
    """For estimators that choose the same columns."""
    choices = [choice for estimator in estimators if (choice := choice_of(estimator))]
    positions, known = choices[0][0], _narrowed.setdefault(data, {})
    if positions not in known:
        known[positions] = with_columns(data, positions)
    return [model for _, model in choices], known[positions]


def _engine_for(model: Any, data: Dataset, request: Request) -> type[Engine] | None:
    """None if it would be refitted. Asked for a pair, since some engines take no single model."""
    families = find_families([model, model], data, request)
    return families[0].engine if len(families) == 1 else None
