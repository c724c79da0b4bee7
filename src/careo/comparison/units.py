"""Scores and gaps as text, in their metric's units."""

import math

import numpy as np

from careo.core.metrics import Metric
from careo.inference.confidence import is_rounding
from careo.render.translator import MISSING, Translator
from careo.store.run import Run


def gap_text(value: float, metric: Metric, precision: float, say: Translator, *, unit: bool = True) -> str:
    """A gap between percentages is in points: "2%" would read as a relative change."""
    text = say.score(value, metric, precision)
    if not text.endswith("%"):
        return text
    return say("verdict.points", value=text[:-1]) if unit else text[:-1]


def range_text(low: float, high: float, metric: Metric, say: Translator, *, as_gap: bool = False) -> str:
    """An interval, as precise as its width allows. A gap's unit is left to the text around it."""
    if math.isnan(low) or math.isnan(high):
        return MISSING
    reach = (high - low) / 2
    low_text, high_text = (
        gap_text(end, metric, reach, say, unit=False) if as_gap else say.score(end, metric, reach)
        for end in (low, high)
    )
    return say("common.range", low=low_text, high=high_text)


def score_text(value: float | None, run: Run, metric: Metric, precision: float | None, say: Translator) -> str:
    """A perfect fit shows as such, not as its rounding error of 5e-22."""
    if value is not None and is_perfect(value, run, metric):
        return say.fixed(round(value))
    return say.score(value, metric, precision)


def beyond_rounding(gap: float, run: Run, metric: Metric) -> float:
    """0 for a gap or a spread that is no larger than a perfect fit's rounding error."""
    best = metric.traits.bounds[metric.higher_is_better]
    return 0.0 if is_perfect(best + metric.sign * abs(gap), run, metric) else gap


def is_perfect(score: float, run: Run, metric: Metric) -> bool:
    if not math.isfinite(score) or not run.origin.has_target:
        return False
    largest = run.remembered("largest target", lambda same: np.abs(same.target.y).max(keepdims=True))
    return bool(is_rounding(metric, np.array([score]), largest)[0])
