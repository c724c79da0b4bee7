"""Which engine takes which estimators."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.fitting import is_fitted_alone
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.refit import Refit, refit

# The first that takes an estimator gets it. Named, not imported: some engines dispatch their own inner work.
ENGINES = (
    "chosen_columns:BatchedOnColumns",
    "chosen_columns:OnColumns",
    "neighbours.engine:Neighbours",
    "linear.engine:LeastSquares",
    "linear.wide:WideLeastSquares",
    "linear.polynomial:Polynomial",
    "search:Search",
    "lasso:Lassos",
    "gaussian:Gaussians",
    "ensembles:Ensembles",
    "own_models:OwnModels",
    "pipeline.engine:Pipelines",
)


@dataclass(frozen=True)
class Family:
    engine: type[Engine]
    members: tuple[int, ...]
    """Positions in the list of estimators."""


def find_families(estimators: Sequence[Any], data: Dataset, request: Request, *, share: bool = True) -> list[Family]:
    engines = [*(resolve_name(f"careo.engines.{name}") for name in (ENGINES if share else ())), Refit]
    members: dict[tuple[type[Engine], Hashable], list[int]] = {}
    for position, estimator in enumerate(estimators):
        for engine in [Refit] if is_fitted_alone(estimator, data.target, request) else engines:
            if (key := engine.share_key(estimator, data, request)) is not None:
                members.setdefault((engine, key), []).append(position)
                break
    families = []
    for (engine, _), positions in members.items():
        gains = len(positions) >= engine.fewest_members
        families += [Family(engine, tuple(positions))] if gains else [Family(Refit, (i,)) for i in positions]
    return families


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
            whole.train_counts |= {members[model]: counts for model, counts in part.train_counts.items()}
            for name, array in vars(part.predictions).items():
                if array is not None:
                    getattr(whole.predictions, name)[members] = array
        for model, split in whole.declined():
            if only in (None, model):
                refit(self.estimators[model], self.data, self.request, block, whole, model, split)
        return whole
