import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from careo.engines.search import _stratified_folds


@pytest.mark.parametrize("seed", range(20))
def test_inner_folds_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    folds = int(rng.integers(2, 7))
    y = rng.permutation(np.repeat(rng.permutation(6)[:4], rng.integers(folds, 30, size=4)))
    for (train, test), expected in zip(_stratified_folds(y, folds), StratifiedKFold(folds).split(y, y), strict=True):
        assert [np.flatnonzero(side).tolist() for side in (train, test)] == [side.tolist() for side in expected]
