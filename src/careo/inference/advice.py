"""What it would take to decide an undecided pair."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from careo.inference.confidence import ALPHA
from careo.inference.evidence_kinds import Evidence
from careo.inference.stopping import split_noise

_POWER = 0.8
_NARROWING_WORTH_FITS = 0.1


@dataclass(frozen=True)
class Advice:
    smallest_gap: float
    """The smallest difference that this data could have shown."""
    more_splits: Literal["helps", "little", "useless"]
    growth: float
    """How many times the data would show the gap four times in five, if it is as large as it looks."""


def advice_on(found: Evidence, a: int, b: int) -> Advice:
    """For a pair that has an interval."""
    bounds, critical = found.difference(a, b), ndtri(1 - ALPHA / 2)
    error = (bounds.high - bounds.low) / (2 * critical)
    if bounds.p_value < ALPHA:
        # Only the number of pairs keeps this one undecided, so it is their threshold that counts.
        critical = ndtri(1 - ALPHA / 2 * bounds.p_value / found.adjusted[a, b]) if bounds.p_value else critical
    growth = ((critical + ndtri(_POWER)) * error / bounds.estimate) ** 2 if bounds.estimate else math.inf
    return Advice(float(critical * error), _more_splits(*found.of_pair(a, b), error), float(growth))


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
