"""Small further runs on the same engines. One that fails has no result, and costs the user nothing.

Whatever fits is imported where it is used, since the rules are also loaded to print a stored run.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from careo.core.candidate import Candidate, steps_of
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.seeding import global_seed
from careo.core.splits import SplitPlan
from careo.data.plans.choose import make_plan
from careo.findings.context import RuleContext
from careo.store.run import Run

_SPLITS = 10
_FEWEST_SPLITS = 3
_ROWS_WORTH_SCORING = 1000

_MOST_ROWS = 2000


@contextmanager
def users_code(seed: int) -> Iterator[None]:
    """For a direct call of it, on data that they never gave it: neither its errors nor its warnings concern them."""
    with suppress(Exception), global_seed(seed), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def if_possible() -> Iterator[None]:
    """For a further run, which the data or a user's metric may not allow. A fault of our own is still raised."""
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        yield


def candidates_named(context: RuleContext, names: Sequence[str]) -> list[Candidate]:
    by_name = {candidate.name: candidate for candidate in context.experiment.candidates}
    if not names or not by_name.keys() >= set(names):
        raise InputError("these models cannot be fitted again: they were imported, or fitted by an earlier call.")
    return [by_name[name] for name in names]


def same_splits(context: RuleContext) -> SplitPlan:
    """About ten of the run's splits, or fresh folds where ten would test too few rows, as in leave-one-out."""
    plan = replace(context.run.plan, holdout=None, stops=())
    if plan.kind == "forward" or context.run.target.time is not None:
        return _spread(plan)
    if len(plan) <= 2 * _SPLITS and plan.repeats is not None and plan.repeats[-1] == 0:
        return plan
    count = min(_SPLITS, len(plan))
    if plan.repeats is not None and (whole := np.searchsorted(plan.repeats, plan.repeats[count - 1], "right")) <= 20:
        count = int(whole)
    if count == len(plan) or plan.offsets[count] >= min(plan.n_rows / 2, _ROWS_WORTH_SCORING):
        return plan.take(range(count))
    return fresh_splits(context, context.experiment.data)


def fresh_splits(context: RuleContext, data: Dataset) -> SplitPlan:
    """About ten splits that respect this data's groups and time, with training sets as large as the run's."""
    data, plan, seed = replace(data, n_holdout=0), context.run.plan, context.experiment.seed
    if data.target.time is not None:
        return _spread(make_plan(None, data, seed=seed))
    units = data.n_rows if data.target.groups is None else int(data.target.groups.max()) + 1
    folds = min(units, int(np.clip(round(data.n_rows / plan.test_sizes.mean()), 2, _SPLITS)))
    repeats = max(1, round(np.clip(len(plan), _FEWEST_SPLITS, _SPLITS) / folds))
    plans = [make_plan(folds, data, seed=(seed + repeat) % 2**32) for repeat in range(repeats)]
    return replace(plans[0], splits=tuple(split for each in plans for split in each.splits))


def rerun(context: RuleContext, candidates: Sequence[Candidate], data: Dataset, plan: SplitPlan) -> Run:
    from careo.execution.schedule import execute

    changed = replace(
        context.experiment,
        data=data,
        candidates=tuple(candidates),
        plan=plan,
        metrics=(context.metric,),
        with_train=False,
    )
    return execute(changed)


def mean_scores(run: Run) -> dict[str, float]:
    """Of the models that scored on every split: a mean over some splits could not be set beside another."""
    scores = run.scores(run.metric())[run.is_defined(run.metric())]
    means = scores.mean(axis=0) if len(scores) else np.full(len(run.names), np.nan)
    return {name: float(mean) for name, mean in zip(run.names, means, strict=True) if np.isfinite(mean)}


def _spread(plan: SplitPlan) -> SplitPlan:
    return plan.take(np.unique(np.linspace(0, len(plan) - 1, _SPLITS).round().astype(int)))


def design_of(context: RuleContext, model: str) -> Any:
    """Some training rows after the model's preparation, dense or sparse; None if that fails."""
    from careo.engines.seeding import seeded_clone

    data, seed = context.experiment.data, context.experiment.seed
    rows = context.run.plan.splits[0].train
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MOST_ROWS, replace=False))
    candidate = next((each for each in context.experiment.candidates if each.name == model), None)
    if candidate is None:
        return None
    *preparation, _ = steps_of(candidate.estimator)
    X, y = take_rows(data.X, rows), data.target.decode(data.target.y[rows])
    with users_code(seed):
        for step in preparation:
            X = seeded_clone(step, seed).fit_transform(X, y)
        return X if sparse.issparse(X) else np.asarray(X)
    return None


def ending_in(candidate: Candidate, name: str, *steps: Any) -> Candidate:
    """The candidate's own preparation, followed by these steps in place of its last."""
    from sklearn.pipeline import make_pipeline

    *preparation, _ = steps_of(candidate.estimator)
    return Candidate(name, make_pipeline(*preparation, *steps))
