"""The methods paragraph of a comparison."""

from collections.abc import Iterator

import numpy as np

from careo.core.arrays import Ints
from careo.inference.fixed_test import is_fixed
from careo.report.board import Board
from careo.report.document import Section
from careo.report.methods import methods_sections
from careo.report.verdict_details import method_references, method_sentences
from careo.report.voice import Voice
from careo.store.run import Run

_MOST_NAMED = 12
_WITHOUT_A_TARGET = ("scores", "item-scores", "search")


def comparison_methods(board: Board) -> list[Section]:
    run, say = board.run, board.say
    metric = say("methods.metric", metric=board.metric_name)
    sentences = [*_data(run, say), *_plan(run, say), metric, *method_sentences(run, board.metric, say)]
    return methods_sections(say, sentences, run.origin, method_references(run, board.metric))


def _data(run: Run, say: Voice) -> Iterator[str]:
    target = run.target
    yield say("methods.models", count=len(run.names), models=say.listing(run.names, _MOST_NAMED))
    if not run.origin.get("stand_ins") and run.origin.get("source") not in _WITHOUT_A_TARGET:
        yield say(f"methods.{target.task}", rows=target.n_rows, classes=target.n_classes)
    if target.weights is not None:
        yield say("methods.weights")


def _plan(run: Run, say: Voice) -> Iterator[str]:
    plan = run.plan
    sizes = {"train": _span(plan.train_sizes, say), "test": _span(plan.test_sizes, say)}
    repeats = 0 if plan.repeats is None else int(plan.repeats[-1]) + 1
    if run.origin.get("seeds") and is_fixed(run):
        yield say("methods.seeds", count=len(plan), **sizes)
    elif len(plan) == 1:
        yield say("methods.single" if plan.train_sizes[0] else "methods.test_only", **sizes)
    elif plan.kind == "leave-one-out":
        yield say("methods.leave_one_out", count=len(plan))
    elif repeats and run.has_predictions and plan.train_sizes.min():
        yield say("methods.folds", count=repeats, folds=len(plan) // repeats, **sizes)
    else:
        kind = plan.kind if plan.kind in ("monte-carlo", "forward") else "given"
        yield say(f"methods.{kind}", count=len(plan), **sizes)
    if run.target.groups is not None:
        yield say("methods.groups", count=len(np.unique(run.target.groups)))
    if plan.holdout is not None:
        yield say("methods.holdout", train=plan.holdout.n_train, test=len(plan.holdout.test))


def _span(sizes: Ints, say: Voice) -> str:
    low, high = int(sizes.min()), int(sizes.max())
    return say.fixed(low) if low == high else say("common.range", low=low, high=high)
