"""Gradient-boosted trees through LightGBM's own interface, which knows its training rows' predictions for free."""

from typing import Any, Self

import lightgbm
import numpy as np
from scipy import sparse

from careo.core.arrays import Floats
from careo.models.estimators.design import Design, DesignEstimator, ProbabilityClassifier, Regressor


class _Boosting(DesignEstimator):
    """The parameters are those of LightGBM's scikit-learn estimators. It runs on one thread."""

    _takes_sparse = _takes_missing = True

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int | None = None,
        min_child_samples: int = 20,
        num_leaves: int = 31,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_samples = min_child_samples
        self.num_leaves = num_leaves
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        self.booster_.free_dataset()
        return self

    def _learn(self, design: Design) -> Floats | None:
        self._n_classes = design.n_classes
        settings = self.get_params() | {"max_depth": self.max_depth or -1, "metric": "none", "num_threads": 1}
        # Left to itself it times two ways of summing and takes the faster, so results could vary.
        settings |= {"force_row_wise": True, "deterministic": True, "verbose": -1}
        if design.n_classes > 2:
            settings |= {"objective": "multiclass", "num_class": design.n_classes}
        else:
            settings |= {"objective": "binary" if design.n_classes else "regression"}
        self.booster_, fitted = design.shared(_LatestBooster).grown(design, settings), []

        def keep(predictions: Floats, _: Any) -> list[Any]:
            fitted.append(predictions.copy())
            return []

        self.booster_.eval_train(keep)
        return self._by_class(fitted[0])

    def _outputs(self, X: Any) -> Floats:
        return self._by_class(self.booster_.predict(_as_taken(X), num_iteration=self.n_estimators, num_threads=1))

    def _by_class(self, predictions: Any) -> Floats:
        if self._n_classes in (1, 2):
            second = predictions * (self._n_classes - 1)
            return np.column_stack([1 - second, second])[:, : self._n_classes]
        return predictions


class _LatestBooster:
    """A model that differs from the one before it only in having more rounds goes on from where that one stopped."""

    def __init__(self, design: Design) -> None:
        self._settings: dict[str, Any] = {}
        self._rounds = 0

    def grown(self, design: Design, settings: dict[str, Any]) -> Any:
        rounds, others = settings["n_estimators"], settings | {"n_estimators": None}
        if others != self._settings or rounds < self._rounds:
            rows = lightgbm.Dataset(_as_taken(design.X), design.y, weight=design.given_weights, params=settings)
            self._booster, self._settings, self._rounds = lightgbm.Booster(settings, rows), others, 0
        while self._rounds < rounds:
            self._booster.update()
            self._rounds += 1
        return self._booster


def _as_taken(X: Any) -> Any:
    """LightGBM would convert a sparse array itself, with a warning."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


class BoostingClassifier(_Boosting, ProbabilityClassifier):
    pass


class BoostingRegressor(_Boosting, Regressor):
    pass
