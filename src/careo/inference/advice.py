"""What it would take to decide an undecided pair."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from careo.core.simplicity import spec_of
from careo.inference.confidence import ALPHA
from careo.inference.evidence_kinds import Evidence, FromPredictions
from careo.inference.stopping import split_noise
from careo.store.run import Run

_POWER = 0.8
_NARROWING_WORTH_FITS = 0.1

# Half samples take 1,100 fits of each model. For these, on so many rows, that is a matter of seconds.
_ROWS_FOR_HALF_SAMPLES = range(20, 2001)
_QUICK_ENGINES = {"least-squares", "polynomial", "neighbours", "class-moments", "lasso"}
_QUICK_MODELS = {"baseline", "linear", "logistic", "ridge", "lasso", "knn", "tree"}
_NEARLY_DECIDED = 0.2


@dataclass(frozen=True)
class Advice:
    smallest_gap: float
    """The smallest difference that this data could have shown."""
    more_splits: Literal["helps", "little", "useless"]
    growth: float
    """How many times the data would show the gap four times in five, if it is as large as it looks."""
    half_samples: bool
    """Whether that sharper method would be quick here, and has a fair chance to decide."""


def advice_on(found: Evidence, a: int, b: int) -> Advice:
    """For a pair that has an interval."""
    bounds, critical = found.difference(a, b), ndtri(1 - ALPHA / 2)
    # An interval may be lopsided, and it is the side towards zero that decides.
    error = abs((bounds.low if bounds.estimate > 0 else bounds.high) - bounds.estimate) / critical
    if bounds.p_value < ALPHA:
        # Only the number of pairs keeps this one undecided, so it is their threshold that counts.
        critical = ndtri(1 - ALPHA / 2 * bounds.p_value / found.adjusted[a, b]) if bounds.p_value else critical
    growth = ((critical + ndtri(_POWER)) * error / bounds.estimate) ** 2 if bounds.estimate else math.inf
    if _shrinks_with_more_rows(*found.of_pair(a, b), bounds.estimate):
        growth = math.inf
    half_samples = ALPHA <= bounds.p_value < _NEARLY_DECIDED and _are_half_samples_quick(found, a, b)
    return Advice(float(critical * error), _more_splits(*found.of_pair(a, b), error), float(growth), half_samples)


def _shrinks_with_more_rows(found: Evidence, a: int, b: int, gap: float) -> bool:
    """A gap below the cost of fitting one parameter, as between close penalties, falls faster than its interval."""
    return isinstance(found, FromPredictions) and bool(gap**2 < found.intervals.variances.of_one_parameter[a, b] / 4)


def _are_half_samples_quick(found: Evidence, a: int, b: int) -> bool:
    run = found.run
    if found.method != "rows" or run.origin.source != "fits" or run.plan.n_rows not in _ROWS_FOR_HALF_SAMPLES:
        return False
    return _is_quick(run, found.names[a]) and _is_quick(run, found.names[b])


def _is_quick(run: Run, name: str) -> bool:
    engines = set(run.engine(name).split("+"))
    is_shared = bool(engines & _QUICK_ENGINES) and engines <= {*_QUICK_ENGINES, "pipeline"}
    return is_shared or (spec_of(run.models[run.index(name)]) in _QUICK_MODELS and "tuned" not in name)


def _more_splits(found: Evidence, a: int, b: int, error: float) -> Literal["helps", "little", "useless"]:
    run, plan = found.run, found.run.plan
    if found.method == "fixed_test" or found.method.endswith("time"):
        return "useless"
    repeats = plan.repeats if run.has_predictions else None
    if repeats is not None and repeats[-1] == 0:
        units = plan.n_rows if run.target.groups is None else run.target.groups.max() + 1
        return "useless" if len(plan) == units else "little"
    if repeats is None and run.has_predictions and plan.offsets[-1] < 2 * plan.n_rows:
        return "helps"  # Many rows have not been tested at all.
    if repeats is None and run.pools(found.metric) is not None:
        return "little"
    gaps = found.scores[:, [a]] - found.scores[:, [b]]
    noise = split_noise(gaps, np.arange(len(plan)) if repeats is None else repeats)[0]
    return "helps" if noise > error**2 * (1 - (1 - _NARROWING_WORTH_FITS) ** 2) else "useless"
