"""What an engine is asked, and what it answers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.core.predictions import Need, Predictions
from careo.core.target import Target
from careo.engines.block import Block
from careo.store.pieces import RemarkKind


@dataclass(frozen=True)
class Request:
    """What holds for every block of a run."""

    needs: frozenset[Need] = frozenset({"prediction"})
    seed: int = 0
    n_splits: int = 1
    """How many splits the plan has: preparing for all of them does not pay for one."""
    train_share: float = 1.0
    """The share of the rows in a typical training set."""
    threads: int = 1
    """Threads that an engine may start to prepare. Its answers must not depend on this."""
    extras: frozenset[Need] = frozenset()
    """Those of the `needs` that no metric of the run has. They are kept for later, and must never cost a fit."""
    has_timeout: bool = False

    @property
    def without_extras(self) -> "Request":
        return replace(self, needs=self.needs - self.extras, extras=frozenset())

    def __post_init__(self) -> None:
        if "decision" in self.needs:
            object.__setattr__(self, "needs", self.needs | {"score"})

    @property
    def wants_probability(self) -> bool:
        """Ranking metrics ask for probabilities too: they are kept wherever a model has them."""
        return bool(self.needs - {"prediction"})

    def wants_decision(self, target: Target, *, has_probability: bool) -> bool:
        """As in scikit-learn's scorers: decision values rank two classes, probabilities rank more."""
        return "score" in self.needs and (target.n_classes == 2 or not has_probability or "decision" in self.needs)


@dataclass(eq=False)
class Answer:
    """Predictions as models by splits by places. What a model cannot give is NaN, or None if none can."""

    predictions: Predictions
    engines: Array
    """Models by splits: the name of the engine that answered, or "" where it declined or the fit failed."""
    remarks: list[tuple[int, int, RemarkKind, str]] = field(default_factory=list)
    """Model, split within the block, kind and text."""
    seconds: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """By model, for the whole block: the time that was its own. The rest is divided equally."""
    train_counts: dict[int, Floats] = field(default_factory=dict)
    """By model, in place of the block's: for one whose training score comes from a sample of the rows."""

    @classmethod
    def blank(cls, n_models: int, block: Block, target: Target, request: Request) -> Self:
        shape = (n_models, len(block), block.rows.shape[1])
        probability, decision = (
            np.full((*shape, target.n_classes), np.nan) if wanted else None
            for wanted in (request.wants_probability, "score" in request.needs)
        )
        predictions = Predictions(np.zeros(shape, target.value_type), probability, decision)
        return cls(predictions, np.full(shape[:2], "", dtype=object))

    def put(self, model: int, split: int, engine: str, *parts: tuple[Ints, Predictions]) -> None:
        """Record one fit: its predictions at some places, usually the training and the test places."""
        self.engines[model, split] = engine
        for name, whole in vars(self.predictions).items():
            if whole is not None and getattr(parts[0][1], name) is not None:
                whole[model, split] = 0
                for places, predictions in parts:
                    if getattr(predictions, name) is not None:
                        whole[model, split, places] = getattr(predictions, name)

    def declined(self) -> list[tuple[int, int]]:
        failed = {(model, split) for model, split, kind, _ in self.remarks if kind == "failure"}
        unanswered = np.argwhere(self.engines == "").tolist()
        return [(model, split) for model, split in unanswered if (model, split) not in failed]


class Engine(ABC):
    """Gives scikit-learn's predictions for a family of estimators, or declines. It never scores or schedules.

    Making an instance prepares the shared work once; `predict` may then be called from several threads.
    """

    name: ClassVar[str]
    batched: ClassVar[bool] = False
    """True for our own array code, which takes many splits at once, releases the GIL and runs in threads.
    False for an engine that fits estimators: it gets one split at a time, in a process if that pays."""
    fewest_members: ClassVar[int] = 1
    """A smaller family has nothing to share, and is refitted."""

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        self.estimators, self.data, self.request = estimators, data, request

    @classmethod
    @abstractmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        """None if the engine cannot take the estimator. Estimators with equal keys form a family."""

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        """Roughly how many numbers a batched engine handles for one split. It sets the size of a block."""
        return len(estimators) * n_places

    @abstractmethod
    def predict(self, block: Block) -> Answer: ...

    def predict_with_training_mse(self, block: Block) -> tuple[Answer, Floats, Floats] | None:
        """For a block without training rows, where their squared error can be had without predicting them.

        Gives the answer, that error as models by splits, and the training target's variance on each split.
        """
        return None

    def answer(self, predictions: Predictions, served: Bools) -> Answer:
        """From whole arrays. `served` is models by splits, and False declines."""
        return Answer(predictions, np.array(["", self.name], dtype=object)[served.astype(int)])

    def blank_answer(self, block: Block) -> Answer:
        return Answer.blank(len(self.estimators), block, self.data.target, self.request)
