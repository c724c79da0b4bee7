"""Predictions for any estimators, here and now: for engines whose own work ends in further fits."""

from collections.abc import Sequence
from typing import Any

from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.protocol import Answer, Request
from careo.engines.refit import refit
from careo.engines.registry import find_families


class Dispatch:
    """Each estimator goes to its engine, and what that declines is refitted."""

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        self.estimators, self.data, self.request = estimators, data, request
        self.families = [
            (list(family.members), family.engine([estimators[i] for i in family.members], data, request))
            for family in find_families(estimators, data, request)
        ]

    def predict(self, block: Block, *, only: int | None = None) -> Answer:
        """With `only`, the other estimators are left unanswered unless they come for free."""
        whole = Answer.blank(len(self.estimators), block, self.data.target, self.request)
        for members, engine in self.families:
            if only is not None and not (engine.batched and only in members):
                continue
            part = engine.predict(block)
            whole.engines[members] = part.engines
            whole.remarks += [(members[model], *rest) for model, *rest in part.remarks]  # type: ignore[misc]
            for name, array in vars(part.predictions).items():
                if array is not None:
                    getattr(whole.predictions, name)[members] = array
        for model, split in whole.declined():
            if only in (None, model):
                refit(self.estimators[model], self.data, self.request, block, whole, model, split)
        return whole
