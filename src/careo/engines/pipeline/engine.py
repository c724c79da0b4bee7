"""The pipeline engine: candidates form a tree of steps, and each split goes down every branch once."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from careo.core.candidate import steps_of
from careo.core.dataset import Dataset, copy_features, take_rows
from careo.core.seeding import split_seed
from careo.core.splits import Split
from careo.engines.block import Block
from careo.engines.fit_inputs import as_given, takes_labels, takes_pairs
from careo.engines.fitting import fit, guarded
from careo.engines.inner_splits import has_inner_splits
from careo.engines.matching import is_default, likeness
from careo.engines.pipeline import stages
from careo.engines.pipeline.stages import Stage
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.refit import Refit
from careo.engines.registry import Dispatch, find_families
from careo.engines.seeding import seeded_clone


@dataclass(eq=False)
class _Node:
    """The models that share every step up to and including this one."""

    step: Any = None
    models: list[int] = field(default_factory=list)
    ending: list[int] = field(default_factory=list)
    """Those whose next step is their last."""
    next: dict[Hashable, "_Node"] = field(default_factory=dict)
    draws: bool = False
    """Whether the step was seen to use the global generators. Only a refit draws from them in a pipeline's order."""


class Pipelines(Engine):
    name = "pipeline"

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        if not is_plain_pipeline(estimator) or len(steps := steps_of(estimator)) < 2:
            return None
        if takes_pairs(estimator) or any(has_inner_splits(step, data.target) for step in steps[:-1]):
            return None
        return stages.likeness_but_for_rank(steps[0])

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        self.root, self.last_steps = _Node(), []
        for model, estimator in enumerate(estimators):
            node, (*leading, last) = self.root, steps_of(estimator)
            for step in leading:
                node = node.next.setdefault(likeness(step), _Node(step))
                node.models.append(model)
            node.ending.append(model)
            self.last_steps.append(last)
        self._first, self._direct = next(iter(self.root.next.values())), None
        if type(self._first.step).__name__ == "ColumnTransformer" and request.n_splits > 2:
            from careo.engines.pipeline.columns import DirectColumns

            self._direct = DirectColumns.of(self._first.step, data.X)

    def predict(self, block: Block) -> Answer:
        answer, X = self.blank_answer(block), self.data.X
        for i, split in enumerate(block.splits):
            walk = _Walk(self, block, i, answer)
            if self._direct and (stage := self._direct.through(walk.train, split.test)):
                walk.down(self._first, stage)
            else:
                walk.down(self.root, Stage(take_rows(X, walk.train), take_rows(X, split.test)))
        # What failed here may work as a whole pipeline. If not, the refit says why.
        answer.remarks = [remark for remark in answer.remarks if answer.engines[remark[:2]]]
        return answer


class _Walk:
    """One split's way through the tree. It fills in the answer."""

    def __init__(self, engine: Pipelines, block: Block, i: int, answer: Answer) -> None:
        self.engine, self.block, self.i, self.answer = engine, block, i, answer
        self.seed = split_seed(engine.request.seed, block.numbers[i])
        self.train, self.test = block.splits[i].train, block.splits[i].test
        self.target = engine.data.target.take(self.train)

    def down(self, node: _Node, stage: Stage) -> None:
        if node.ending:
            self._finish(node.ending, stage)
        nested: dict[Hashable, list[_Node]] = {}
        for child in node.next.values():
            if stages.is_nested(child.step, stage):
                nested.setdefault(stages.likeness_but_for_rank(child.step), []).append(child)
            elif after := self._through(child, child.models, stage):
                self.down(child, after)
        for children in nested.values():
            largest = max(children, key=lambda child: child.step.n_components)
            if after := self._through(largest, [model for child in children for model in child.models], stage):
                for child in children:
                    self.down(child, stages.first_columns(after, child.step.n_components))

    def _through(self, node: _Node, models: list[int], stage: Stage) -> Stage | None:
        """None if these models are left to be refitted."""
        if node.draws:
            return None
        with guarded(self.answer, models, self.i, self.seed):
            step, target, generators = node.step, self.target, _global_generators()
            as_written = target.classes is None or takes_labels(step, target.classes)
            y = (target.decode(target.y) if as_written else target.y).copy()
            y = as_given(y, step, stage.train, target)
            after = stage.through(seeded_clone(step, self.seed), y, with_train=self.block.with_train)
            node.draws = _global_generators() != generators
            return None if node.draws else after
        return None

    def _finish(self, models: list[int], stage: Stage) -> None:
        shared = self._through_engines(models, stage) if stage.is_array else []
        train_places, test_places = self.block.places(self.i)
        request = self.engine.request
        for model in (model for model in models if model not in shared):
            with guarded(self.answer, [model], self.i, self.seed):
                fitted = fit(
                    seeded_clone(self.engine.last_steps[model], self.seed), copy_features(stage.train), self.target
                )
                parts = [(test_places, fitted.predict(copy_features(stage.test), request))]
                if self.block.with_train:
                    parts.append((train_places, fitted.predict(stage.own_seen(), request.without_extras)))
                self.answer.put(model, self.i, Pipelines.name, *parts)
                fitted.report(self.answer, model, self.i)

    def _through_engines(self, models: list[int], stage: Stage) -> list[int]:
        """Hand the last steps that have an engine a table of their own with one split. Returns those models."""
        if any(part.shape[1] != stage.train.shape[1] for part in stage.parts):
            return []
        rows = np.concatenate([self.train, self.test, self.train][: len(stage.parts)])
        if list(map(len, stage.parts)) != [len(self.train), len(self.test), len(self.train)][: len(stage.parts)]:
            return []
        data = Dataset(np.vstack(stage.parts), self.engine.data.target.take(rows))
        n_train, n_test = len(self.train), len(self.test)
        request = replace(self.engine.request, n_splits=1, train_share=n_train / len(rows), threads=1)
        families = find_families([self.engine.last_steps[model] for model in models], data, request)
        shared = [models[member] for family in families if family.engine is not Refit for member in family.members]
        if not shared:
            return []
        split = Split(len(rows), np.arange(n_train, len(rows)))
        block = Block((split,), (self.block.numbers[self.i],), self.block.with_train and stage.seen is None)
        inner = Dispatch([self.engine.last_steps[model] for model in shared], data, request).predict(block)
        inner_train, inner_test = block.places(0)
        train_places, test_places = self.block.places(self.i)
        sides = [(test_places, inner_test[:n_test])]
        if self.block.with_train:
            sides.append((train_places, inner_train if stage.seen is None else inner_test[n_test:]))
        for member, model in enumerate(shared):
            if served_by := inner.engines[member, 0]:
                name = Pipelines.name if served_by == Refit.name else f"{Pipelines.name}+{served_by}"
                parts = [(places, inner.predictions.at((member, 0, at))) for places, at in sides]
                self.answer.put(model, self.i, name, *parts)
        self.answer.remarks += [(shared[member], self.i, kind, text) for member, _, kind, text in inner.remarks]
        return shared


def _global_generators() -> tuple[Any, ...]:
    _, keys, *position = np.random.get_state()  # noqa: NPY002
    return np.asarray(keys).tobytes(), position, random.getstate()


def is_plain_pipeline(estimator: Any) -> bool:
    """A pipeline that does nothing but run its steps, as does any nested in it."""
    if type(estimator) is not Pipeline:
        return False
    if estimator.transform_input and not is_default(estimator, but=("steps", "memory", "verbose")):
        return False
    names, steps = zip(*estimator.steps, strict=True)
    skipped = [step is None or step == "passthrough" for step in steps]
    return (
        len(set(names)) == len(names)
        and not skipped[-1]
        and all(skip or hasattr(step, "transform") for step, skip in zip(steps[:-1], skipped, strict=False))
        and all(is_plain_pipeline(step) for step in steps if type(step) is Pipeline)
    )
