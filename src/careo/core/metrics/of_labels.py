"""Metrics of predicted classes."""

import numpy as np

from careo.core.arrays import Array, Bools, Floats
from careo.core.metrics.metric import BuiltInMetric, Traits, class_counts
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


def _f1(sample: Sample, predicted: Array) -> Floats:
    def of(label: int) -> Floats:
        member, claimed = sample.y == label, predicted == label
        return 2 * sample.sum(member & claimed) / (sample.sum(member) + sample.sum(claimed))

    return mean_over_classes(map(of, sample.scored_classes()))


def _f1_derivative(sample: Sample, predicted: Array) -> Floats:
    def of(label: int) -> Floats:
        member, claimed = sample.y == label, predicted == label
        shared, either = 2.0 * (member & claimed), member.astype(float) + claimed
        return (shared - either * (sample.sum(shared) / sample.sum(either))) / sample.sum(either)

    return influence_over_classes(map(of, sample.scored_classes()))


def _some_test_set_lacks_a_class(target: Target, plan: SplitPlan) -> bool:
    return not class_counts(target, plan).all()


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
    BuiltInMetric(
        "f1",
        _f1,
        higher_is_better=True,
        task="classification",
        derivative=_f1_derivative,
        pooling=_some_test_set_lacks_a_class,
        traits=Traits(
            title="f1", bounds=(0, 1), by_class=True, of_positives=True, feels_class_mix=True, biased_on_few_rows=True
        ),
    ),
)
