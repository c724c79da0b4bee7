"""The variance of each mean score and of each gap between two. docs/methods.md gives the reason for each constant.

The starting point is what the rows contribute as test data. They also move a score as training data, which that misses.
"""

from functools import cached_property

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.core.metrics import BuiltInMetric, Metric
from careo.inference.confidence import critical_t, positive_loss, step_of
from careo.inference.repeated.spread import Spread

# Factors on the variance, chosen on the tuning cells of the calibration study.
_FOR_A_STABLE_MODEL = 1.2
_FOR_INSTABILITY = 0.75
_MOST_INSTABILITY, _MOST_INSTABILITY_OF_RANKS = 2.0, 5.0
_FOR_A_RARE_CLASS = 0.5
_FOR_A_SHORTFALL = 1.8
_ROWS_OF_A_RARE_CLASS = 50
LEAST_FOR_A_GAP = 1.45
# In variances of one free parameter: enough to cover a real term whose estimate came out near zero.
_FLOOR, _FLOOR_IN_TIME = 6, 1
# Models are close if the variance of their gap is at most this share of their own two.
_CLOSE = 0.05
# A variance below this share of another is of a smaller order, and not just a low estimate of the same one.
_FAR_BELOW = 0.25
# Subtracting covariances leaves rounding noise of about this relative size.
_ROUNDING = 1e-14


class Variances:
    """Arrays run over models, and matrices over pairs."""

    def __init__(self, spread: Spread, metric: Metric) -> None:
        self._spread, self._metric = spread, metric
        self.step = step_of(metric, spread.n_rows, spread.rarest_share)
        self._own = spread.by_units.diagonal()
        self._both = np.add.outer(self._own, self._own)
        self._by_splits_alone = np.logical_or.outer(spread.by_splits_alone, spread.by_splits_alone)
        self._gaps_by_splits = gap_variances(spread.by_splits)
        self._gaps = np.where(self._by_splits_alone, self._gaps_by_splits, gap_variances(spread.by_units))
        # 0 where two models err alike on every row, and 1 where their errors are unrelated.
        self._apart = np.where(self._both > 0, np.minimum(share(self._gaps, self._both), 1), 1)
        self._imbalance = max(1 - spread.rarest_share, 0)
        self._ranks_pairs = bool(self.step) and metric.traits.ranks and not metric.traits.of_positives

    @cached_property
    def of_scores(self) -> tuple[Floats, Floats]:
        """Each mean's variance and degrees of freedom."""
        by_units = self._own * self._for_training * self._for_class_mix
        return self._at_least_by_splits(by_units, self._spread.by_splits.diagonal(), self._spread.by_splits_alone > 0)

    @cached_property
    def of_gaps(self) -> tuple[Floats, Floats]:
        """Each gap's variance and degrees of freedom."""
        by_units = np.maximum.reduce(
            [
                self._gaps * self._gap_allowance + (self.unseen_disagreements if self.step else self._split_noise),
                self._of_one_true_positive,
                self._floor,
            ]
        )
        variance, freedom = self._at_least_by_splits(by_units, self._gaps_by_splits, self._by_splits_alone)
        is_narrower = self._of_close_models < variance
        return (
            np.where(is_narrower, self._of_close_models, variance),
            np.where(is_narrower, np.minimum(freedom, self._spread.split_freedom), freedom),
        )

    def guarded(self, a: int, b: int, measured: float) -> float:
        """A gap's variance that was measured in full, with the guards against what no sample need show.

        Such a variance has the weak term's own in it, so it needs half the floor.
        """
        guard = self.unseen_disagreements[a, b] + self._floor[a, b] / 2
        return float(max(measured + guard, self._of_one_true_positive[a, b]))

    def for_ratio(self, a: int, b: int) -> tuple[float, float]:
        """Two means' variances, with one allowance: with two, they and their gap's would imply a false covariance."""
        own = self._own[[a, b]]
        of_gap = share(self.of_gaps[0][a, b], self._gaps[a, b])
        allowance = min(float(of_gap), float(share(self.of_scores[0][[a, b]], own).max()))
        two_true_positives = 2 * self.true_positive_step(self._spread.means[[a, b]])
        first, second = np.maximum(own * allowance + self.step**2, two_true_positives**2)
        return first, second

    @cached_property
    def unseen_disagreements(self) -> Floats:
        """The variance from two rows on which the models differ, of a kind that the sample happened to miss."""
        # In AUC a row counts by its rank, on which models that rank alike can differ only a little.
        weight = self._apart if self._ranks_pairs else np.ones_like(self._apart)
        return 2 * self.step**2 * weight

    def true_positive_step(self, score: Floats | float) -> Floats:
        """How far one more true positive lifts a score such as F1. A model with next to none shows no variance."""
        return np.square(2 - score) / 2 * self.step * (1 + self._imbalance) * self._metric.traits.feels_class_mix

    @property
    def _of_one_true_positive(self) -> Floats:
        return np.square(self.true_positive_step(np.maximum.outer(self._spread.means, self._spread.means)))

    @cached_property
    def _for_a_stable_model(self) -> Floats:
        # Where losses persist in time, the waves understate their variance, and fits learn from fewer independent rows.
        return _FOR_A_STABLE_MODEL * (1 + self._spread.autocorrelation)

    @cached_property
    def _for_training(self) -> Floats:
        # A model at chance reverses its ranking from fit to fit, and a row's mean rank then shows next to nothing.
        most = _MOST_INSTABILITY_OF_RANKS if self._metric.traits.ranks else _MOST_INSTABILITY
        return self._for_a_stable_model + _FOR_INSTABILITY * np.minimum(self._spread.instability, most)

    @cached_property
    def _for_class_mix(self) -> Floats:
        """The training set's class mix moves a classifier's threshold, which stratified splits never show.

        That matters most where the threshold lies deep inside the rare class.
        """
        imbalance = self._imbalance * self._metric.traits.feels_class_mix
        return 1 + imbalance * (_FOR_A_RARE_CLASS + _FOR_A_SHORTFALL * self._spread.rare_class_shortfall)

    @property
    def _gap_allowance(self) -> Floats:
        spread = self._spread
        counts_labels = bool(self.step) and not self._metric.traits.ranks
        # As far as two models err on the same rows, what they owe to their training rows cancels too.
        uncancelled = self._apart**2 if counts_labels else self._apart
        for_training = 1 + (self._of_pairs(self._for_training) - 1) * uncancelled
        for_training = np.maximum(for_training, self._of_pairs(self._for_a_stable_model))
        for_class_mix = self._of_pairs(self._for_class_mix)
        if counts_labels:
            # With few rows of the rare class, the unseen disagreements are large, and stand for much of this.
            rare_rows = spread.n_rows * spread.rarest_share / 2
            for_class_mix = 1 + (for_class_mix - 1) * min(rare_rows / _ROWS_OF_A_RARE_CLASS, 1)
        else:
            for_training = np.maximum(for_training, LEAST_FOR_A_GAP)
        counts_errors = counts_labels and not self._metric.traits.by_class
        least = 1 + _FOR_A_RARE_CLASS * self._imbalance if counts_errors else LEAST_FOR_A_GAP
        return np.maximum(for_training * for_class_mix, least)

    @cached_property
    def _floor(self) -> Floats:
        """For models that differ by one weak term.

        Their gap is about the square of that term's estimate. Where the estimate is near zero, so is the variance that
        the rows show, however many they are. But the estimate still varies from fit to fit.
        """
        spread = self._spread
        is_measured = np.isfinite(self._gaps_by_refitting)
        # A row's loss cannot vary between fits by more than all losses vary.
        by_refitting = np.where(is_measured, self._gaps_by_refitting, self._gaps * spread.train_to_test)
        one_parameter = self.of_one_parameter
        floor = np.minimum(by_refitting, one_parameter) * (_FLOOR_IN_TIME if spread.is_in_time else _FLOOR)
        # The floor is no estimate from few units, so it needs none of the width that t adds for those.
        floor *= (critical_t(np.inf) / critical_t(spread.unit_freedom)) ** 2
        # Models that differ by far less than a parameter, as close penalties do, have no such term.
        floor *= _unless_far_below(by_refitting, one_parameter)
        # Nor do those whose gap on the training rows barely moves.
        return floor * np.where(self._training_scores_tell, _unless_far_below(self._gaps_in_training, self._gaps), 1)

    @cached_property
    def of_one_parameter(self) -> Floats:
        """The variance that fitting one more free parameter adds to a gap. For MSE, both forms are (2 MSE / n)²."""
        spread = self._spread
        variance = np.maximum(self._both / spread.n_units, (self._both_losses / spread.n_rows) ** 2)
        if not self._ranks_pairs:
            return variance
        # The nearer a ranking is to chance, the further one parameter can turn it.
        above_chance = np.maximum(spread.means - 0.5, 0)
        of_each = share(self._own**2, self._own + above_chance**2)
        return np.maximum(variance, np.add.outer(of_each, of_each))

    @cached_property
    def _of_close_models(self) -> Floats:
        """A second estimate for close, smooth models; infinite for other pairs.

        A row that favours the smaller penalty as test data favours the larger one as training data, and the two effects
        nearly cancel. Training scores show their sum. The gap is the training scores' gap plus a gap in optimism.
        """
        spread = self._spread
        applies = self._training_scores_tell & np.isfinite(self._gaps_by_refitting) & (self._apart < _CLOSE)
        if self.step or not applies.any():
            return np.full_like(self._gaps, np.inf)
        # Random splits test some rows more than others, and then train on them less: that part does not cancel.
        split_noise = 2 * self._split_noise + self._gaps * spread.unevenness
        # Optimism is a mean of losses times leverages, so it is at least as uncertain, for its size, as a loss is.
        optimism = spread.means - spread.training_means
        of_optimism = 4 * np.subtract.outer(optimism, optimism) ** 2 * share(self._both, self._both_losses**2)
        # Both are lower bounds, so they are doubled.
        variance = LEAST_FOR_A_GAP * self._gaps_in_training + 2 * (split_noise + of_optimism)
        return np.where(applies, np.maximum(variance, self._floor), np.inf)

    @property
    def _split_noise(self) -> Floats:
        """What the luck of the split leaves in the rows' mean losses; 0 if not measured.

        It moves a gap twice as much: when two rows share a fold, each is missing from the other's fit.
        """
        spread = self._spread
        return np.nan_to_num(self._gaps_by_refitting) / max(spread.train_to_test * spread.tests_of_a_row, 1)

    @cached_property
    def _training_scores_tell(self) -> Bools:
        """Not those of a model that fits any training rows about as well, as one with more columns than rows does."""
        follows_the_rows = self._spread.by_training_scores.diagonal() > _FAR_BELOW * self._own
        return np.outer(follows_the_rows, follows_the_rows)

    @cached_property
    def _gaps_by_refitting(self) -> Floats:
        return gap_variances(self._spread.by_refitting)

    @cached_property
    def _gaps_in_training(self) -> Floats:
        return gap_variances(self._spread.by_training_scores)

    @cached_property
    def _both_losses(self) -> Floats:
        losses = positive_loss(self._metric, self._spread.means) * isinstance(self._metric, BuiltInMetric)
        return np.add.outer(losses, losses)

    def _of_pairs(self, factors: Floats) -> Floats:
        """The mean of two models' factors, in which the model with more variance counts more."""
        return share(np.add.outer(self._own * factors, self._own * factors), self._both)

    def _at_least_by_splits(self, by_units: Floats, by_splits: Floats, alone: Bools) -> tuple[Floats, Floats]:
        """Splits can vary by more than the units explain, as with groups that nobody declared. That excess counts."""
        splits = self._spread.split_freedom
        units = np.where(alone, splits, self._spread.unit_freedom)
        variance = np.maximum(by_units, by_splits)
        excess = share(variance - by_units, variance)
        return variance, np.minimum(1 / ((1 - excess) ** 2 / units + excess**2 / splits), units)


def gap_variances(covariance: Floats) -> Floats:
    """The variance of each model's mean minus each other's."""
    both = covariance.diagonal()[:, None] + covariance.diagonal()
    return np.maximum(both - 2 * covariance, _ROUNDING * both)


def share(part: Floats, whole: Floats) -> Floats:
    return np.maximum(part, 0) / np.where(whole > 0, whole, 1)


def _unless_far_below(variance: Floats, other: Floats) -> Floats:
    """1, falling to 0 as the first variance falls far below the other."""
    return np.minimum(share(variance, _FAR_BELOW * other), 1)
