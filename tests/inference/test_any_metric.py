"""A new built-in metric needs no change to the inference."""

import math

import pytest
from sklearn.datasets import load_diabetes

import careo
from careo.core.metrics.metric import BuiltInMetric, Traits


@pytest.mark.parametrize("bounds", [(0, 1), (-math.inf, math.inf)])
def test_a_metric_of_numbers_that_is_no_loss_does_not_make_all_models_identical(bounds):
    def is_near(sample, predicted):
        return (abs(predicted - sample.y) < 40).astype(float)

    near = BuiltInMetric("near", is_near, higher_is_better=True, task="regression", traits=Traits(bounds=bounds))
    result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10, metrics=near, findings=False)
    assert result.difference("linear", "baseline").outcome == "better"
