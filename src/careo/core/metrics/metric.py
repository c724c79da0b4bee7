"""A metric, and all that the rest of the package may know about one. Its name decides nothing."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import InputError, unknown
from careo.core.metrics.sample import Sample
from careo.core.predictions import Need, Predictions
from careo.core.splits import SplitPlan
from careo.core.target import Target, Task


@dataclass(frozen=True, kw_only=True)
class Traits:
    """How a metric's scores behave. The defaults assume the least."""

    title: str | None = None
    """The key of its name in the message catalogues."""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_percent: bool = False
    """Shown in per cent, and its gaps in points."""
    has_ratio: bool = True
    """Whether zero is a true zero, so that "twice as much" means something."""
    power_of_units: int = 0
    """1 if it is in the target's units, 2 if in their square."""
    ranks: bool = False
    """Whether it goes by the order of the rows. Only rows that one fit scored can be put in order."""
    is_total: bool = False
    """Whether twice the rows give twice the score."""
    by_class: bool = False
    """Whether a rare class counts as much as a common one."""
    of_positives: bool = False
    """Whether it is about the positive class, of two."""
    ignores_negatives: bool = False
    """Whether always naming the positive class gets a perfect score, and so sets no bar for a model."""
    feels_class_mix: bool = False
    """Whether it moves with the threshold that the training rows' class mix sets."""
    biased_on_few_rows: bool = False
    """Whether its mean over small test sets differs from its value on a large one."""

    @property
    def is_rate(self) -> bool:
        return self.bounds == (0, 1)


class MetricError(InputError):
    """A user's function raised on some sets of rows. `scores` has what it gave for the others."""

    def __init__(self, name: str, scores: Floats, errors: dict[tuple[int, ...], Exception]) -> None:
        self.scores = scores
        self.causes = {at: f"{self.opening(name)} {type(error).__name__}: {error}" for at, error in errors.items()}
        super().__init__(next(iter(self.causes.values())))

    @staticmethod
    def opening(name: str) -> str:
        return f'the metric "{name}" raised'

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


@dataclass(frozen=True)
class Metric:
    """A metric of your own.

    Parameters
    ----------
    name : str
        What results call it.
    function : callable
        ``function(y_true, y_pred)`` returns a number. If the rows have weights, it also gets ``sample_weight=``.
    higher_is_better : bool
        The direction. A metric that scores perfect predictions worse than wrong ones is refused.
    needs : {"prediction", "probability", "score"}, default="prediction"
        What ``y_pred`` is. A score is a decision value, else a probability. With two classes, probabilities and
        scores are those of the positive class. With more, they have a column for each class, in sorted order.

    Notes
    -----
    Before any fit, the function is called a few times on made-up predictions. That shows whether it is a total,
    whether it ranks rows, and whether it expects the positive class to be written as 1.

    Examples
    --------
    >>> import numpy as np
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> median = careo.Metric("median error", lambda y, p: np.median(np.abs(y - p)), higher_is_better=False)
    >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10, metrics=median)
    >>> result.winner().model
    'linear'
    """

    name: str
    function: Callable[..., Any]
    _: KW_ONLY
    higher_is_better: bool
    needs: Need = "prediction"
    traits: Traits = field(default=Traits(), init=False, repr=False)
    aliases: tuple[str, ...] = field(default=(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.needs not in get_args(Need):
            raise unknown("kind of prediction", self.needs, get_args(Need))

    @property
    def sign(self) -> int:
        """Multiplying by this turns the metric into a loss."""
        return -1 if self.higher_is_better else 1

    def also_called(self, *names: str | None) -> Self:
        """The same metric, to be found under these names too."""
        aliases = tuple(name for name in dict.fromkeys([*self.aliases, *names]) if name not in (None, self.name))
        if aliases == self.aliases:
            return self
        same = copy(self)
        object.__setattr__(same, "aliases", aliases)
        return same

    def score(self, sample: Sample, predictions: Predictions, where: Bools | bool = True) -> Floats:
        """One score for each set of rows; NaN outside `where`, or if the model lacks what the metric needs."""
        shape = np.broadcast_shapes(predictions.value.shape, sample.counts.shape)[:-1]
        if predictions.get(self.needs) is None or not np.any(where):
            return np.full(shape, np.nan)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self._evaluate(sample, predictions, np.broadcast_to(where, shape))

    def score_at_size(self, sample: Sample, predictions: Predictions, size: float) -> float:
        """The score of one set of rows, as if their weights added up to `size`. Only a total depends on that."""
        score = float(self.score(sample, predictions))
        return score * size / float(sample.total) if self.traits.is_total else score

    def scores_without(self, sample: Sample, predictions: Predictions, blocks: Ints) -> Floats | None:
        """The score of one set of rows without each block of them, where that is quicker had than by scoring again."""
        return None

    def must_pool(self, target: Target, plan: SplitPlan) -> bool:
        """Whether the test sets would mislead if each were scored alone."""
        return not self.traits.ranks and bool(plan.test_sizes.min() == 1)

    def is_defined_on(self, target: Target, plan: SplitPlan) -> Bools:
        """For each split, whether any model could have a score. Rows of one class cannot be ranked against another."""
        if not self.traits.ranks:
            return np.ones(len(plan), dtype=bool)
        return np.count_nonzero(class_counts(target, plan), axis=1) > 1

    def best_constant(self, target: Target, y: Array, weights: Floats | None) -> float:
        """The one prediction that suits these targets best: a number, or a position among the classes."""
        if target.classes is None:
            return float(np.average(y, weights=weights))
        if self.traits.of_positives and target.n_classes == 2:
            # Never naming the positive class scores 0, which any model would beat.
            return 1 - target.positive if self.traits.ignores_negatives else target.positive
        return int(np.bincount(y, weights, target.n_classes).argmax())

    def _evaluate(self, sample: Sample, predictions: Predictions, where: Bools) -> Floats:
        """Calls the function once for each set of rows."""
        target, n_places = sample.target, sample.counts.shape[-1]
        shape = (*where.shape, n_places)
        rows, counts = np.broadcast_to(sample.rows, shape), np.broadcast_to(sample.counts, shape)
        probability, decision = (
            None
            if values is None or self.needs == "prediction"
            else np.broadcast_to(values, (*shape, target.n_classes))
            for values in (predictions.probability, predictions.decision)
        )
        predictions = Predictions(np.broadcast_to(predictions.value, shape), probability, decision)
        scores, causes = np.full(where.shape, np.nan), {}
        for index in filter(where.__getitem__, np.ndindex(scores.shape)):
            places = np.repeat(np.arange(n_places), counts[index].astype(int))
            scored, predicted = rows[index][places], predictions.at(index).at(places)
            if np.isnan(np.asarray(predicted.get(self.needs))).any():
                continue
            if self.traits.ranks and len(np.unique(target.y[scored])) < 2:
                continue
            try:
                scores[index] = self._call(target, scored, predicted)
            except Exception as error:
                causes[index] = error
        if causes:
            raise MetricError(self.name, scores, causes) from next(iter(causes.values()))
        return scores

    def _call(self, target: Target, rows: Ints, predictions: Predictions) -> float:
        values = np.asarray(predictions.get(self.needs))
        if self.needs == "prediction":
            values = self._as_shown(values, target)
        elif target.n_classes == 2:
            values = values[:, target.positive]
        weights = {} if target.weights is None else {"sample_weight": target.weights[rows]}
        return self.function(self._as_shown(target.y[rows], target), values, **weights)

    def _as_shown(self, values: Array, target: Target) -> Array:
        return target.decode(values)


@dataclass(frozen=True, kw_only=True)
class OwnMetric(Metric):
    """A user's metric, with what is known of it."""

    traits: Traits = field(default=Traits(), repr=False)
    takes_indicator: bool = False
    """Whether its function gets two classes as 1 for the positive one and 0 for the other."""

    @property
    def definition(self) -> tuple[Any, ...]:
        """All that its scores depend on."""
        return (self.name, self.function, self.needs, *(["indicator"] if self.takes_indicator else []))

    def _as_shown(self, values: Array, target: Target) -> Array:
        return (values == target.positive).astype(int) if self.takes_indicator else target.decode(values)


Formula = Callable[[Sample, Array], Array]
"""From rows and their predictions. It broadcasts over models, splits and resamples."""


@dataclass(frozen=True, kw_only=True)
class BuiltInMetric(Metric):
    """Here `function` is a `Formula`. It gives each row's value, to be averaged, unless there is a `derivative`."""

    traits: Traits = field(default=Traits(), repr=False)
    task: Task
    derivative: Formula | None = None
    """Of the score of one set of rows, in each row's weight."""
    pooling: Callable[[Target, SplitPlan], bool] | None = None
    """For `must_pool`, where the metric is no mean."""
    unbounded_loss: Formula | None = None
    """Each row's loss, where a few rows can carry most of it."""
    from_mse: Callable[[Floats, Floats], Floats] | None = None
    """The score, from the mean squared error and the target's variance."""
    constant: Callable[[Array, Floats | None], float] | None = None
    """For `best_constant`, where that is not the mean."""
    decides_many_classes: bool = False
    """Whether it ranks more than two classes by decision values, as the scorer of its name does."""
    positive_label: str = field(default="", compare=False)
    """Named beside the metric, where it is not plain which class is the positive one."""

    @property
    def is_mean(self) -> bool:
        return self.derivative is None

    def on(self, target: Target) -> Self:
        labels = [] if target.classes is None else target.classes.tolist()
        if self.decides_many_classes and len(labels) > 2:
            return replace(self, needs="decision")
        if not self.traits.of_positives or len(labels) != 2 or (labels == [0, 1] and target.positive == 1):
            return self
        return replace(self, positive_label=str(labels[target.positive]))

    def influence(self, sample: Sample, predictions: Predictions) -> Floats:
        """How much each row moves the score. To first order, the score's sampling error is their sum."""
        predicted = predictions.get(self.needs)
        assert predicted is not None
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.derivative is None:
                influence = sample.influence_on_mean(self.function(sample, predicted))
            else:
                influence = self.derivative(sample, predicted)
        influence *= sample.weights
        return influence

    def must_pool(self, target: Target, plan: SplitPlan) -> bool:
        if not self.is_mean:
            return self.pooling is not None and self.pooling(target, plan)
        if target.weights is None:
            return False
        # A test set of one row would cancel its own weight.
        return bool(plan.test_sizes.min() == 1 or counted_rows(target, plan).min() == 0)

    def best_constant(self, target: Target, y: Array, weights: Floats | None) -> float:
        return super().best_constant(target, y, weights) if self.constant is None else self.constant(y, weights)

    def _evaluate(self, sample: Sample, predictions: Predictions, where: Bools) -> Floats:
        values = self.function(sample, predictions.get(self.needs))
        return np.where(where, sample.mean(values) if self.is_mean else values, np.nan)


def counted_rows(target: Target, plan: SplitPlan) -> Array:
    """How many rows of each test set have a weight above 0."""
    if target.weights is None:
        return plan.test_sizes
    return np.add.reduceat(target.weights[plan.test_rows] > 0, plan.offsets[:-1])


def class_counts(target: Target, plan: SplitPlan) -> Array:
    """Test sets by classes: the rows that have a weight above 0."""
    cells = plan.split_of_prediction * target.n_classes + target.y[plan.test_rows]
    if target.weights is not None:
        cells = cells[target.weights[plan.test_rows] > 0]
    return np.bincount(cells, minlength=len(plan) * target.n_classes).reshape(len(plan), -1)


def nothing_to_rank(metric: Metric) -> InputError:
    return InputError(
        f'"{metric.name}" ranks the rows of a test set, but no test set here holds two classes, and scores from '
        "different fits cannot be ranked together. Use the default splits or fewer folds, or a metric such as brier."
    )
