"""Metrics of predicted classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from careo.core.arrays import Array, Bools, Floats
from careo.core.metrics.metric import BuiltInMetric, Formula, Traits, class_counts
from careo.core.metrics.sample import Sample, influence_over_classes, mean_over_classes
from careo.core.splits import SplitPlan
from careo.core.target import Target


def _is_wrong(sample: Sample, predicted: Array) -> Bools:
    return predicted != sample.y


def _is_right(sample: Sample, predicted: Array) -> Bools:
    return predicted == sample.y


def _balanced_accuracy(sample: Sample, predicted: Array) -> Floats:
    hit = _is_right(sample, predicted)
    members = (sample.y == label for label in range(sample.target.n_classes))
    return mean_over_classes(sample.sum(hit & member) / sample.sum(member) for member in members)


def _balanced_accuracy_derivative(sample: Sample, predicted: Array) -> Floats:
    hit = _is_right(sample, predicted)
    members = np.bincount(sample.y, sample.weights)
    recall = np.bincount(sample.y, sample.weights * hit) / members
    return np.nan_to_num((hit - recall[sample.y]) / members[sample.y]) / np.count_nonzero(members)


@dataclass(frozen=True)
class _Share:
    """One sum over rows as a share of another: for the positive class of two, else the mean over classes.

    As in scikit-learn, 0/0 is 0, and a class that neither occurs nor is predicted does not count.
    """

    terms: Callable[[Bools, Bools], tuple[Array, Array]]
    """From whether each row is of the class and whether it is said to be: its part in the two sums."""

    def __call__(self, sample: Sample, predicted: Array) -> Floats:
        def of(label: int) -> Floats:
            member, claimed = sample.y == label, predicted == label
            part, whole = map(sample.sum, self.terms(member, claimed))
            return np.where(sample.sum(member | claimed) > 0, np.nan_to_num(part / whole), np.nan)

        return mean_over_classes(map(of, sample.scored_classes()))


class _ShareDerivative(_Share):
    def __call__(self, sample: Sample, predicted: Array) -> Floats:
        def of(label: int) -> Floats:
            member, claimed = sample.y == label, predicted == label
            part, whole = self.terms(member, claimed)
            if not (total := sample.sum(whole)):
                return np.full(len(member), 0.0 if sample.sum(member | claimed) else np.nan)
            return (part - whole * (sample.sum(part) / total)) / total

        return influence_over_classes(map(of, sample.scored_classes()))


def _f1_terms(member: Bools, claimed: Bools) -> tuple[Array, Array]:
    return 2.0 * (member & claimed), member.astype(float) + claimed


def _precision_terms(member: Bools, claimed: Bools) -> tuple[Array, Array]:
    return member & claimed, claimed


def _recall_terms(member: Bools, claimed: Bools) -> tuple[Array, Array]:
    return member & claimed, member


def _specificity_terms(member: Bools, claimed: Bools) -> tuple[Array, Array]:
    return ~member & ~claimed, ~member


def _agreement(sample: Sample, predicted: Array) -> tuple[Floats, Floats, Floats]:
    """The share of rows that are right; and, with classes on the last axis, the true and the predicted shares."""
    labels = range(sample.target.n_classes)
    true, said = (np.stack([sample.mean(each == k) for k in labels], axis=-1) for each in (sample.y, predicted))
    return sample.mean(_is_right(sample, predicted)), true, said


def _kappa(sample: Sample, predicted: Array) -> Floats:
    right, true, said = _agreement(sample, predicted)
    by_chance = np.vecdot(true, said)
    return (right - by_chance) / (1 - by_chance)


def _kappa_derivative(sample: Sample, predicted: Array) -> Floats:
    right, true, said = _agreement(sample, predicted)
    by_chance = true @ said
    on_chance = said[sample.y] + true[predicted]
    moved = _is_right(sample, predicted) - on_chance * (1 - right) / (1 - by_chance)
    return sample.influence_on_mean(moved / (1 - by_chance))


def _mcc(sample: Sample, predicted: Array) -> Floats:
    """Gorodkin's form for any number of classes. As in scikit-learn, it is 0 where one side has a single class."""
    right, true, said = _agreement(sample, predicted)
    spread = np.sqrt(_impurity(true) * _impurity(said))
    return np.where(spread > 0, (right - np.vecdot(true, said)) / spread, 0.0)


def _mcc_derivative(sample: Sample, predicted: Array) -> Floats:
    right, true, said = _agreement(sample, predicted)
    spread = np.sqrt(_impurity(true) * _impurity(said))
    if not spread:
        return np.zeros(len(predicted))
    mcc = (right - true @ said) / spread
    on_covariance = _is_right(sample, predicted) - said[sample.y] - true[predicted]
    on_spread = true[sample.y] / _impurity(true) + said[predicted] / _impurity(said)
    return sample.influence_on_mean(on_covariance / spread + mcc * on_spread)


def _impurity(shares: Floats) -> Floats:
    """1 minus the sum of squares, in a form that is exactly 0 for a single class."""
    return np.vecdot(shares, shares.sum(axis=-1, keepdims=True) - shares)


def _some_test_set_lacks_a_class(target: Target, plan: SplitPlan) -> bool:
    return not class_counts(target, plan).all()


def _share(name: str, terms: Callable[[Bools, Bools], tuple[Array, Array]], **traits: Any) -> BuiltInMetric:
    return BuiltInMetric(
        name,
        _Share(terms),
        higher_is_better=True,
        task="classification",
        derivative=_ShareDerivative(terms),
        pooling=_some_test_set_lacks_a_class,
        traits=Traits(title=name, bounds=(0, 1), by_class=True, of_positives=True, feels_class_mix=True, **traits),
    )


def _beyond_chance(name: str, function: Formula, derivative: Formula) -> BuiltInMetric:
    return BuiltInMetric(
        name,
        function,
        higher_is_better=True,
        task="classification",
        derivative=derivative,
        pooling=_some_test_set_lacks_a_class,
        traits=Traits(
            title=name, bounds=(-1, 1), has_ratio=False, by_class=True, feels_class_mix=True, biased_on_few_rows=True
        ),
    )


METRICS = (
    BuiltInMetric(
        "error",
        _is_wrong,
        higher_is_better=False,
        task="classification",
        traits=Traits(title="error", bounds=(0, 1), is_percent=True),
    ),
    BuiltInMetric(
        "accuracy",
        _is_right,
        higher_is_better=True,
        task="classification",
        traits=Traits(title="accuracy", bounds=(0, 1), is_percent=True),
    ),
    BuiltInMetric(
        "balanced_accuracy",
        _balanced_accuracy,
        higher_is_better=True,
        task="classification",
        derivative=_balanced_accuracy_derivative,
        pooling=_some_test_set_lacks_a_class,
        traits=Traits(title="balanced_accuracy", bounds=(0, 1), is_percent=True, by_class=True, feels_class_mix=True),
    ),
    _share("f1", _f1_terms, biased_on_few_rows=True),
    _share("precision", _precision_terms, biased_on_few_rows=True),
    _share("recall", _recall_terms, ignores_negatives=True),
    _share("specificity", _specificity_terms),
    _beyond_chance("mcc", _mcc, _mcc_derivative),
    _beyond_chance("kappa", _kappa, _kappa_derivative),
)
