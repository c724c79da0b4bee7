"""How much better one model is than another."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from careo.core.metrics import Metric
from careo.inference.corrected_t import corrected_t
from careo.store.run import Run

Outcome: TypeAlias = Literal["better", "worse", "equivalent", "identical", "undecided"]


@dataclass(frozen=True)
class Difference:
    a: str
    b: str
    estimate: float
    low: float
    high: float
    p_value: float
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    outcome: Outcome


def difference(
    run: Run, a: str, b: str, metric: Metric, *, margin: float | None = None, method: str = "auto"
) -> Difference:
    scores = run.scores(metric)[:, [run.index(a), run.index(b)]]
    first, second = scores[np.isfinite(scores).all(axis=1)].T
    gaps = first - second
    low, high, p_value = corrected_t(gaps, run.plan)
    outcome: Outcome = "undecided"
    if not gaps.any():
        outcome = "identical"
    elif margin is not None and -margin < low and high < margin:
        outcome = "equivalent"
    elif low > 0 or high < 0:
        outcome = "better" if metric.sign * gaps.mean() < 0 else "worse"
    ratio = first.mean() / second.mean() if second.mean() > 0 else None
    return Difference(a, b, gaps.mean(), low, high, p_value, ratio, None, None, outcome)
