"""Classes and categories that a split lacks, and runs that cannot give a score."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier

import careo

X = np.random.default_rng(0).normal(size=(100, 2))
QUICK = {"findings": False, "n_jobs": 1}


def test_probabilities_are_placed_by_the_classes_of_the_whole_table():
    result = careo.compare(
        {"m": DummyClassifier()}, X[:6], list("aabbbc"), cv=[([0, 1, 2, 3], [4, 5])], metrics="log_loss", **QUICK
    )
    assert result.scores()["m"].item() == pytest.approx(log_loss(["b", "c"], [[0.5, 0.5, 0]] * 2, labels=list("abc")))


def test_three_positives_in_a_hundred_still_give_an_auc():
    y = np.arange(100) < 3
    result = careo.compare({"m": LogisticRegression()}, X + 9 * y[:, None], y, cv=10, metrics="auc", **QUICK)
    assert result.summary()["mean"].item() == 1


def test_a_category_seen_only_in_a_test_fold_is_accepted():
    frame = pd.DataFrame({"x": X[:, 0], "city": ["Lima", "Quito"] * 49 + ["Lima", "Cali"]})
    result = careo.compare(["linear", "knn"], frame, X[:, 1], cv=3, **QUICK)
    assert not result.failures and np.isfinite(result.scores()).all(axis=None)


@pytest.mark.parametrize(("model", "cv", "cause"), [(KNeighborsClassifier(50), 2, "n_neighbors"), ("linear", 11, "11")])
def test_a_run_with_no_score_is_an_error_that_names_the_cause(model, cv, cause):
    with pytest.raises(careo.InputError, match=cause):
        careo.compare(model, X[:10], [0, 1] * 5, cv=cv, **QUICK)
