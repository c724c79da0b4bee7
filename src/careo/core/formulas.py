"""The built-in metrics. Each reduces the axis of rows and broadcasts over models, splits and resamples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.target import Target


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to score. A count of 0 pads a short split or masks a row; above 1 it repeats the row."""

    target: Target
    rows: Ints
    counts: Array

    @cached_property
    def y(self) -> Array:
        return self.target.y[self.rows].astype(self.target.value_type, copy=False)

    @cached_property
    def weights(self) -> Floats:
        counts = self.counts.astype(np.float64, copy=False)
        return counts if self.target.weights is None else counts * self.target.weights[self.rows]

    @cached_property
    def total(self) -> Floats:
        return self.weights.sum(axis=-1)

    @cached_property
    def _is_plain(self) -> bool:
        """One set of rows, each counting once: counting is then ten times quicker than weighing."""
        return self.weights.ndim == 1 and bool((self.weights == 1).all())

    def sum(self, values: Array) -> Floats:
        if values.dtype == bool and values.ndim == 1 and self._is_plain:
            return np.asarray(np.count_nonzero(values), dtype=np.float64)[()]
        return np.vecdot(values, self.weights)

    def mean(self, values: Array) -> Floats:
        return self.sum(values) / self.total

    def scored_classes(self) -> Iterator[int]:
        """The positive class of two, else each class against the rest."""
        yield from [self.target.positive] if self.target.n_classes == 2 else range(self.target.n_classes)


def wrong(sample: Sample, predicted: Array) -> Bools:
    return predicted != sample.y


def right(sample: Sample, predicted: Array) -> Bools:
    return predicted == sample.y


def squared_error(sample: Sample, predicted: Floats) -> Floats:
    residual = predicted - sample.y
    return np.square(residual, out=residual)


def absolute_error(sample: Sample, predicted: Floats) -> Floats:
    return np.abs(predicted - sample.y)


def _indicators(sample: Sample) -> Bools:
    return sample.y[..., None] == np.arange(sample.target.n_classes)


def surprise(sample: Sample, probability: Floats) -> Floats:
    # Clipped as scikit-learn does, so that a class absent from training costs much, but not infinitely much.
    eps = np.finfo(np.float64).eps
    return -np.log(np.clip(np.vecdot(probability, _indicators(sample)), eps, 1 - eps))


def brier_loss(sample: Sample, probability: Floats) -> Floats:
    """Summed over classes, and halved for two, where it is then (p - y)²."""
    gap = probability - _indicators(sample)
    return np.vecdot(gap, gap) / (2 if sample.target.n_classes == 2 else 1)


def rmse(sample: Sample, predicted: Floats) -> Floats:
    return np.sqrt(sample.mean(squared_error(sample, predicted)))


def r2(sample: Sample, predicted: Floats) -> Floats:
    spread = sample.mean(squared_error(sample, sample.mean(sample.y)[..., None]))
    return 1 - sample.mean(squared_error(sample, predicted)) / np.where(spread > 0, spread, np.nan)


def _mean_over_classes(values: list[Floats]) -> Floats:
    """A class for which the figure is undefined (0/0) does not count."""
    stacked = np.array(values)
    return np.nansum(stacked, axis=0) / np.sum(~np.isnan(stacked), axis=0)


def balanced_accuracy(sample: Sample, predicted: Array) -> Floats:
    hit = right(sample, predicted)
    members = (sample.y == label for label in range(sample.target.n_classes))
    return _mean_over_classes([sample.sum(hit & member) / sample.sum(member) for member in members])


def f1(sample: Sample, predicted: Array) -> Floats:
    def of(label: int) -> Floats:
        member, claimed = sample.y == label, predicted == label
        return 2 * sample.sum(member & claimed) / (sample.sum(member) + sample.sum(claimed))

    return _mean_over_classes([of(label) for label in sample.scored_classes()])


def _ranked(sample: Sample, scores: Floats, area: Callable[[Floats, Floats], Floats]) -> Floats:
    """`area` gets the weights of positives and of negatives at each distinct score, highest first."""

    def of(label: int) -> Floats:
        score = scores[..., label]
        order = np.argsort(-score, axis=-1)
        ordered = np.take_along_axis(score, order, axis=-1)
        ends_tie = np.ones(ordered.shape, dtype=bool)
        ends_tie[..., :-1] = ordered[..., 1:] != ordered[..., :-1]

        def at_each_score(weights: Floats) -> Floats:
            weights, at = np.broadcast_arrays(weights, order)
            running = np.take_along_axis(weights, at, axis=-1).cumsum(axis=-1)
            return np.diff(np.maximum.accumulate(running * ends_tie, axis=-1), axis=-1, prepend=0)

        positives = sample.weights * (sample.y == label)
        value = area(at_each_score(positives), at_each_score(sample.weights - positives))
        return np.where(np.isnan(ordered[..., -1]), np.nan, value)

    return _mean_over_classes([of(label) for label in sample.scored_classes()])


def auc(sample: Sample, scores: Floats) -> Floats:
    def area(positives: Floats, negatives: Floats) -> Floats:
        above = positives.cumsum(axis=-1) - positives / 2
        return np.vecdot(negatives, above) / (positives.sum(axis=-1) * negatives.sum(axis=-1))

    return _ranked(sample, scores, area)


def average_precision(sample: Sample, scores: Floats) -> Floats:
    def area(positives: Floats, negatives: Floats) -> Floats:
        claimed = (positives + negatives).cumsum(axis=-1)
        precision = positives.cumsum(axis=-1) / np.where(claimed > 0, claimed, 1)
        return np.vecdot(positives, precision) / positives.sum(axis=-1)

    return _ranked(sample, scores, area)
