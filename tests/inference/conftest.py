import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier


@pytest.fixture
def two_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    return rng.standard_normal((300, 5)) + np.outer(2 * y - 1, [1, 0, 0, 0, 0]), y


@pytest.fixture
def classifiers():
    return {"linear": RidgeClassifier(), "1-NN": KNeighborsClassifier(1), "15-NN": KNeighborsClassifier(15)}


@pytest.fixture
def numbers():
    rng = np.random.default_rng(1)
    X = rng.standard_normal((120, 3))
    return X, X[:, 0] + rng.standard_normal(120)
