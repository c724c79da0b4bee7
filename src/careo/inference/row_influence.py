"""How much each row moves a built-in metric. To first order, the metric's sampling error is their sum."""

from collections.abc import Callable, Iterable

import numpy as np

from careo.core import formulas
from careo.core.arrays import Array, Floats, Ints
from careo.core.formulas import Sample
from careo.core.metrics import BuiltInMetric
from careo.core.predictions import Predictions


def row_influence(metric: BuiltInMetric, sample: Sample, predictions: Predictions) -> Floats:
    """For one set of rows: the metric's derivative in each row's weight, times that weight."""
    predicted = predictions.get(metric.needs)
    assert predicted is not None
    with np.errstate(divide="ignore", invalid="ignore"):
        if metric.is_mean:
            influence = _mean(sample, metric.function(sample, predicted))
        else:
            influence = _DERIVATIVES[metric.name](sample, predicted)
    influence *= sample.weights
    return influence


def _mean(sample: Sample, values: Array) -> Floats:
    centred = values - sample.mean(values)
    centred /= sample.total
    return centred


def _rmse(sample: Sample, predicted: Floats) -> Floats:
    squared = formulas.squared_error(sample, predicted)
    return _mean(sample, squared) / (2 * np.sqrt(sample.mean(squared)) or 1)


def _r2(sample: Sample, predicted: Floats) -> Floats:
    squared, spread = formulas.squared_error(sample, predicted), (sample.y - sample.mean(sample.y)) ** 2
    return (spread * (sample.sum(squared) / sample.sum(spread)) - squared) / sample.sum(spread)


def _over_classes(parts: Iterable[Floats]) -> Floats:
    """As in the metric itself, a class for which the figure is undefined does not count."""
    total, count = np.zeros(1), 0
    for part in parts:
        if np.isfinite(part).all():
            total, count = total + part, count + 1
    return total / count


def _balanced_accuracy(sample: Sample, predicted: Array) -> Floats:
    hit = formulas.right(sample, predicted)
    members = np.bincount(sample.y, sample.weights)
    recall = np.bincount(sample.y, sample.weights * hit) / members
    return np.nan_to_num((hit - recall[sample.y]) / members[sample.y]) / np.count_nonzero(members)


def _f1(sample: Sample, predicted: Array) -> Floats:
    def of(label: int) -> Floats:
        member, claimed = sample.y == label, predicted == label
        shared, either = 2.0 * (member & claimed), member.astype(float) + claimed
        return (shared - either * (sample.sum(shared) / sample.sum(either))) / sample.sum(either)

    return _over_classes(map(of, sample.scored_classes()))


def _by_score(sample: Sample, scores: Floats, label: int) -> tuple[Ints, Array, Array]:
    """Each row's place among the distinct scores, highest first, and the weights of positives and negatives there."""
    place = np.unique(-scores[:, label], return_inverse=True)[1]
    member = sample.y == label
    return place, np.bincount(place, sample.weights * member), np.bincount(place, sample.weights * ~member)


def _auc(sample: Sample, scores: Floats) -> Floats:
    """The placement values of DeLong, DeLong and Clarke-Pearson (1988)."""

    def of(label: int) -> Floats:
        place, positives, negatives = _by_score(sample, scores, label)
        above = (positives.cumsum() - positives / 2) / positives.sum()
        below = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
        area = negatives @ above / negatives.sum()
        as_positive, as_negative = (below - area) / positives.sum(), (above - area) / negatives.sum()
        return np.where(sample.y == label, as_positive[place], as_negative[place])

    return _over_classes(map(of, sample.scored_classes()))


def _average_precision(sample: Sample, scores: Floats) -> Floats:
    def of(label: int) -> Floats:
        place, positives, negatives = _by_score(sample, scores, label)
        claimed = np.maximum((positives + negatives).cumsum(), np.finfo(float).tiny)
        precision, share = positives.cumsum() / claimed, positives / claimed
        area = positives @ precision / positives.sum()
        # A row changes the precision at its own score and at every lower one.
        gained, diluted = share[::-1].cumsum()[::-1], (share * precision)[::-1].cumsum()[::-1]
        return ((sample.y == label) * (precision - area + gained)[place] - diluted[place]) / positives.sum()

    return _over_classes(map(of, sample.scored_classes()))


_DERIVATIVES: dict[str, Callable[[Sample, Array], Floats]] = {
    "rmse": _rmse,
    "r2": _r2,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "auc": _auc,
    "average_precision": _average_precision,
}
