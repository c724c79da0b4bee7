"""Metrics of the order in which a fit puts the rows.

Two fits' scores are on different scales: one that saw fewer positives scores every row lower. So rows are only ever
ranked against rows of the same fit.
"""

from collections.abc import Callable

import numpy as np

from careo.core.arrays import Array, Floats, Ints
from careo.core.metrics.metric import BuiltInMetric, Traits
from careo.core.metrics.sample import Sample, influence_over_classes, mean_over_classes


def ranks_within_fits(sample: Sample, scores: Floats) -> Floats:
    """Rows by classes: each score as the share of its fit's rows that lie below it. These can be pooled."""
    ranks = np.full(scores.shape, 0.5)
    for label in sample.scored_classes():
        places = _Places(sample, scores[:, label])
        ranks[:, label] = 1 - places.share_above(np.ones(len(scores)))
    return ranks


class _Places:
    """The distinct scores of one fit after another, highest first within each."""

    def __init__(self, sample: Sample, score: Floats) -> None:
        self.fit_of_row = np.zeros(len(score), dtype=np.intp) if sample.fits is None else sample.fits
        distinct, self.of_row = np.unique(-score, return_inverse=True)
        self._fit_of_place: Ints = np.zeros(len(distinct), dtype=np.intp)
        if sample.fits is not None:
            keys, self.of_row = np.unique(sample.fits * len(distinct) + self.of_row, return_inverse=True)
            self._fit_of_place = keys // len(distinct)

    def share_above(self, weights: Floats) -> Floats:
        """For each row, the share of its fit's weights that score higher. Ties count half."""
        at_place, of_fit = np.bincount(self.of_row, weights), np.bincount(self.fit_of_row, weights)
        in_earlier_fits = (of_fit.cumsum() - of_fit)[self._fit_of_place]
        above = at_place.cumsum() - at_place / 2 - in_earlier_fits
        return (above / of_fit[self._fit_of_place])[self.of_row]


def _area(sample: Sample, scores: Floats, area: Callable[[Floats, Floats], Floats]) -> Floats:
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

    return mean_over_classes(map(of, sample.scored_classes()))


def _auc(sample: Sample, scores: Floats) -> Floats:
    def under_roc_curve(positives: Floats, negatives: Floats) -> Floats:
        above = positives.cumsum(axis=-1) - positives / 2
        return np.vecdot(negatives, above) / (positives.sum(axis=-1) * negatives.sum(axis=-1))

    return _area(sample, scores, under_roc_curve)


def _auc_derivative(sample: Sample, scores: Floats) -> Floats:
    """The placement values of DeLong, DeLong and Clarke-Pearson (1988), for the mean of the fits' areas."""

    def of(label: int) -> Floats:
        places, member = _Places(sample, scores[:, label]), sample.y == label
        positives, negatives = sample.weights * member, sample.weights * ~member
        placement = np.where(member, 1 - places.share_above(negatives), places.share_above(positives))

        fit = places.fit_of_row
        positives_of_fit, negatives_of_fit = np.bincount(fit, positives), np.bincount(fit, negatives)
        has_area = (positives_of_fit > 0) & (negatives_of_fit > 0)
        if not has_area.any():
            return np.full(len(member), np.nan)
        areas = np.bincount(fit, positives * placement) / positives_of_fit
        # Around the mean area, not the fit's own: a fit's only positive row would else seem to have no influence.
        deviation = placement - areas[has_area].mean()
        own_side = np.where(member, positives_of_fit[fit], negatives_of_fit[fit])
        return np.where(has_area[fit], deviation / own_side, 0) / np.count_nonzero(has_area)

    return influence_over_classes(map(of, sample.scored_classes()))


def _average_precision(sample: Sample, scores: Floats) -> Floats:
    def under_precision_curve(positives: Floats, negatives: Floats) -> Floats:
        claimed = (positives + negatives).cumsum(axis=-1)
        precision = positives.cumsum(axis=-1) / np.where(claimed > 0, claimed, 1)
        return np.vecdot(positives, precision) / positives.sum(axis=-1)

    return _area(sample, scores, under_precision_curve)


def _average_precision_derivative(sample: Sample, scores: Floats) -> Floats:
    if sample.fits is not None:
        scores = ranks_within_fits(sample, scores)

    def of(label: int) -> Floats:
        place, member = np.unique(-scores[:, label], return_inverse=True)[1], sample.y == label
        positives: Array = np.bincount(place, sample.weights * member)
        claimed = np.maximum(np.bincount(place, sample.weights).cumsum(), np.finfo(float).tiny)
        precision, share = positives.cumsum() / claimed, positives / claimed
        area = positives @ precision / positives.sum()
        # A row changes the precision at its own score and at every lower one.
        gained, diluted = share[::-1].cumsum()[::-1], (share * precision)[::-1].cumsum()[::-1]
        return (member * (precision - area + gained)[place] - diluted[place]) / positives.sum()

    return influence_over_classes(map(of, sample.scored_classes()))


METRICS = (
    BuiltInMetric(
        "auc",
        _auc,
        higher_is_better=True,
        needs="score",
        task="classification",
        derivative=_auc_derivative,
        traits=Traits(title="auc", bounds=(0, 1), has_ratio=False, ranks=True, by_class=True),
    ),
    BuiltInMetric(
        "average_precision",
        _average_precision,
        higher_is_better=True,
        needs="score",
        task="classification",
        derivative=_average_precision_derivative,
        decides_many_classes=True,
        traits=Traits(
            title="average_precision",
            bounds=(0, 1),
            ranks=True,
            by_class=True,
            of_positives=True,
            biased_on_few_rows=True,
        ),
    ),
)
