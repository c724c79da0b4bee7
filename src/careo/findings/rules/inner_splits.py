"""A model tunes itself on splits of its own that ignore the groups or the time."""

from itertools import islice
from typing import Any

import numpy as np

from careo.core.candidate import parts_of
from careo.core.dataset import take_rows
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.follow_up import users_code

_SPLITS_TRIED = 3


def check(context: RuleContext) -> Finding | None:
    target = context.run.target
    if target.groups is None and target.time is None:
        return None
    cases = {}
    for candidate in context.experiment.candidates:
        if not candidate.built_in and (case := _what_it_ignores(context, candidate.estimator)):
            cases[candidate.name] = case
    if not cases:
        return None
    return Finding("inner-splits", "warning", list(cases), values={"case": next(iter(cases.values()))})


def _what_it_ignores(context: RuleContext, estimator: Any) -> str | None:
    from careo.engines.fit_inputs import is_splitter
    from careo.engines.inner_splits import calibrated_searches, can_go_forward, plain_folds, splitting_parts

    target = context.run.target
    reached = [*splitting_parts(estimator), *calibrated_searches(estimator, target)]
    for part in parts_of(estimator):
        if not hasattr(part, "cv"):
            continue
        in_time = target.time is not None and can_go_forward(part)
        if is_splitter(part.cv) and (case := _what_a_splitter_ignores(context, part.cv, in_time=in_time)):
            return case
        # Inside another search, a plain number of folds is beyond our reach.
        is_unreached = part.cv is not None and plain_folds(part) and not any(part is each for each in reached)
        if is_unreached and (in_time or target.groups is not None):
            return "time" if in_time else "groups"
    return None


def _what_a_splitter_ignores(context: RuleContext, splitter: Any, *, in_time: bool) -> str | None:
    data, rows = context.experiment.data, context.run.plan.splits[0].train
    target, pairs = data.target.take(rows), []
    with users_code(context.experiment.seed):
        splits = splitter.split(take_rows(data.X, rows), target.decode(target.y), target.groups)
        pairs = list(islice(splits, _SPLITS_TRIED))
    for train, test in pairs:
        if in_time and target.time is not None and target.time[train].max() > target.time[test].min():
            return "time"
        if target.groups is not None and np.isin(target.groups[test], target.groups[train]).any():
            return "groups"
    return None


RULE = Rule("inner-splits", "data", check, spoils_analyses=True)
