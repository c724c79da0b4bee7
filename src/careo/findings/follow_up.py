"""Small further runs on the same engines. One that fails has no result, and costs the user nothing."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.seeding import global_seed
from careo.core.splits import SplitPlan
from careo.execution.schedule import execute
from careo.findings.evidence import Evidence
from careo.planning.plans import make_plan
from careo.store.run import Run

_SPLITS = 10
_FEWEST_SPLITS = 3
_ROWS_WORTH_SCORING = 1000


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


def candidates_named(evidence: Evidence, names: Sequence[str]) -> list[Candidate]:
    by_name = {candidate.name: candidate for candidate in evidence.experiment.candidates}
    if not names or not by_name.keys() >= set(names):
        raise InputError("these models cannot be fitted again: they were imported, or fitted by an earlier call.")
    return [by_name[name] for name in names]


def same_splits(evidence: Evidence) -> SplitPlan:
    """About ten of the run's splits, or fresh folds where ten would test too few rows, as in leave-one-out."""
    plan = replace(evidence.run.plan, holdout=None, stops=())
    if plan.kind == "forward" or evidence.run.target.time is not None:
        return _spread(plan)
    if len(plan) <= 2 * _SPLITS and plan.repeats is not None and plan.repeats[-1] == 0:
        return plan
    count = min(_SPLITS, len(plan))
    if plan.repeats is not None and (whole := np.searchsorted(plan.repeats, plan.repeats[count - 1], "right")) <= 20:
        count = int(whole)
    if count == len(plan) or plan.offsets[count] >= min(plan.n_rows / 2, _ROWS_WORTH_SCORING):
        return plan.take(range(count))
    return fresh_splits(evidence, evidence.experiment.data)


def fresh_splits(evidence: Evidence, data: Dataset) -> SplitPlan:
    """About ten splits that respect this data's groups and time, with training sets as large as the run's."""
    data, plan, seed = replace(data, n_holdout=0), evidence.run.plan, evidence.experiment.seed
    if data.target.time is not None:
        return _spread(make_plan(None, data, seed=seed))
    units = data.n_rows if data.target.groups is None else int(data.target.groups.max()) + 1
    folds = min(units, int(np.clip(round(data.n_rows / plan.test_sizes.mean()), 2, _SPLITS)))
    repeats = max(1, round(np.clip(len(plan), _FEWEST_SPLITS, _SPLITS) / folds))
    plans = [make_plan(folds, data, seed=(seed + repeat) % 2**32) for repeat in range(repeats)]
    return replace(plans[0], splits=tuple(split for each in plans for split in each.splits))


def rerun(evidence: Evidence, candidates: Sequence[Candidate], data: Dataset, plan: SplitPlan) -> Run:
    changed = replace(
        evidence.experiment,
        data=data,
        candidates=tuple(candidates),
        plan=plan,
        metrics=(evidence.metric,),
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
