"""How much better one model is than another."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias

from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.reprs import short_repr
from careo.core.threads import one_native_thread
from careo.inference.confidence import ALPHA, Bounds
from careo.inference.evidence import evidence_on, shared_splits
from careo.inference.evidence_kinds import Evidence, FromScores
from careo.store.run import Run

Outcome: TypeAlias = Literal["better", "worse", "equivalent", "identical", "undecided"]


@dataclass(frozen=True)
class Difference:
    """How much better or worse model `a` is than model `b`.

    Attributes
    ----------
    a, b : str
        The names of the two models.
    estimate : float
        The score of `a` minus that of `b`.
    low, high : float
        Its 95% confidence interval; NaN where none is valid.
    p_value : float
        Two-sided, against no difference.
    ratio, ratio_low, ratio_high : float or None
        The score of `a` over that of `b`, with its interval. None where a ratio means nothing, as for R² or AUC.
    outcome : {"better", "worse", "equivalent", "identical", "undecided"}
        For `a`. "equivalent" means that the interval lies within the margin. "undecided" does not mean equal.
    method : str
        How the interval was made.
    reason : str
        Why the interval is missing, if it is.
    statistic : float or None
        The test statistic of a method chosen by name.
    """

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
    method: str
    reason: str = ""
    statistic: float | None = None

    def __repr__(self) -> str:
        return short_repr(self)


@one_native_thread()
def difference(run: Run, a: str, b: str, metric: Metric, *, margin: float | None = None) -> Difference:
    check_margin(margin)
    found = evidence_on(run, metric, [a, b])
    if found is None:
        return judged(a, b, Bounds(math.nan), metric, "auto", reason="no_shared_splits")
    return between(found, found.names.index(a), found.names.index(b), margin)


def textbook(run: Run, metric: Metric, names: list[str]) -> FromScores:
    """The corrected t on the splits that these models share."""
    shared = shared_splits(run, metric, names)
    if shared is None or len(shared.plan) < 2:
        raise InputError(f"this method needs scores on at least 2 splits for {' and '.join(names)}.")
    if shared.pools(metric) is not None:
        raise InputError(
            f'this method needs a score for each split, but the test sets are too small for "{metric.name}". '
            "Use fewer folds, or the default method."
        )
    return FromScores(shared, metric, list(dict.fromkeys(names)))


def between(found: Evidence, a: int, b: int, margin: float | None = None) -> Difference:
    found, a, b = found.of_pair(a, b)
    bounds, top, bottom = found.difference(a, b), float(found.means[a]), float(found.means[b])
    identical = found.identical(a, b)
    if identical:
        bounds = Bounds(0.0, min(bounds.low, 0.0), max(bounds.high, 0.0), 1.0)
    ratios: list[float | None] = [None] * 3
    if found.metric.traits.has_ratio and bottom > 0 and not found.perfect[b] and _never_negative(found, a, b):
        ratios = [top / bottom, *(None if math.isnan(end) else float(end) for end in found.ratio(a, b))]
    outcome = "identical" if identical else outcome_of(bounds, found.metric, margin)
    reason = (found.reason or "no_variance") if math.isnan(bounds.low) else ""
    estimate, low, high, p_value = map(float, bounds)
    ratio, ratio_low, ratio_high = ratios
    return Difference(
        found.names[a], found.names[b], estimate, low, high, p_value, ratio, ratio_low, ratio_high, outcome,
        found.method, reason,
    )  # fmt: skip


def judged(
    a: str,
    b: str,
    bounds: Bounds,
    metric: Metric,
    method: str,
    *,
    margin: float | None = None,
    reason: str = "",
    statistic: float | None = None,
) -> Difference:
    """A difference without a ratio."""
    estimate, low, high, p_value = map(float, bounds)
    outcome = outcome_of(bounds, metric, margin)
    return Difference(a, b, estimate, low, high, p_value, None, None, None, outcome, method, reason, statistic)


def outcome_of(bounds: Bounds, metric: Metric, margin: float | None = None) -> Outcome:
    if margin is not None and -margin <= bounds.low and bounds.high <= margin:
        return "equivalent"
    if bounds.p_value < ALPHA and bounds.estimate and not bounds.low < 0 < bounds.high:
        return "better" if metric.sign * bounds.estimate < 0 else "worse"
    return "undecided"


def check_margin(margin: object) -> None:
    if margin is not None and not (isinstance(margin, Real) and 0 <= float(margin) < math.inf):
        raise InputError(f"the margin is a number from 0 up, in the metric's own units; got {margin!r}.")


def _never_negative(found: Evidence, a: int, b: int) -> bool:
    return not (found.scores[:, a] < 0).any() and not (found.scores[:, b] < 0).any()
