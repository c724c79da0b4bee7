"""What a model is and which family it belongs to, read from the description that a run keeps of it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from careo.core.arrays import Floats
from careo.core.candidate import ModelInfo

LEAST_SQUARES = ("LinearRegression", "LeastSquaresRegressor", "LeastSquaresClassifier")
_LINEAR = (
    *LEAST_SQUARES,
    "LogisticRegression",
    "LinearDiscriminantAnalysis",
    "Ridge",
    "Lasso",
    "ElasticNet",
    "BayesianRidge",
    "LinearSV",
    "SGD",
)

_RAISES = {
    "C", "degree", "k", "learning_rate", "max_depth", "max_leaf_nodes", "max_leaves", "n_bins", "n_components",
    "n_features_to_select", "n_knots", "n_nonzero_coefs", "num_leaves", "percentile",
}  # fmt: skip
_LOWERS = {
    "ccp_alpha", "l2_regularization", "min_child_samples", "min_child_weight", "min_impurity_decrease",
    "min_samples_leaf", "min_samples_split", "n_neighbors", "radius", "reg_alpha", "reg_lambda", "reg_param",
    "shrinkage", "var_smoothing",
}  # fmt: skip
_NO_LIMIT_IF_NONE = {"max_depth", "max_leaf_nodes", "n_components"}
_BOOSTERS = ("Boost", "LGBM", "XGB")


def final_step(model: ModelInfo) -> str:
    return model.steps[-1] if model.steps else ""


def setting(model: ModelInfo, name: str) -> Any:
    """The final step's parameter. An earlier step, such as KNNImputer, may have one of the same name."""
    return next((v for path, v in reversed(list(model.parameters.items())) if path.rpartition("__")[2] == name), None)


def is_linear(model: ModelInfo) -> bool:
    return final_step(model).startswith(_LINEAR)


def is_baseline(model: ModelInfo) -> bool:
    return final_step(model) in ("DummyClassifier", "DummyRegressor")


def is_unpenalised(model: ModelInfo) -> bool:
    kind = final_step(model)
    if kind == "LinearDiscriminantAnalysis":
        return not setting(model, "shrinkage")
    if kind.startswith("LogisticRegression"):
        return _logistic_penalty(model) == 0
    return kind in LEAST_SQUARES or (kind in ("Ridge", "RidgeClassifier") and setting(model, "alpha") == 0)


def is_lightly_penalised(model: ModelInfo) -> bool:
    """As logistic regression is by default: enough to settle its coefficients, but not to steady them."""
    return (
        final_step(model).startswith("LogisticRegression")
        and not setting(model, "l1_ratio")
        and _logistic_penalty(model) <= 1
    )


def _logistic_penalty(model: ModelInfo) -> float:
    """scikit-learn takes it as `alpha`, or as its inverse `C`. A stored run has None for infinity."""
    inverse = setting(model, "C")
    return 1 / inverse if isinstance(inverse, int | float) and inverse else setting(model, "alpha") or 0


@dataclass(frozen=True)
class Ladder:
    """Models that are equal but for one parameter, from the most rigid to the most flexible."""

    parameter: str
    """As users write it: `degree`, `k`, `alpha`, `max_depth`."""
    names: tuple[str, ...]
    values: tuple[float, ...]
    """One for each name; infinity stands for no limit."""

    @property
    def labels(self) -> list[str]:
        """The values as text, for an axis or a sentence."""
        return ["∞" if math.isinf(value) else f"{value:g}" for value in self.values]


def ladders(models: Sequence[ModelInfo], *, fewest: int = 3) -> list[Ladder]:
    """Every ladder of at least `fewest` models, longest first. A model of a grid is on one for each parameter."""
    rungs: dict[tuple[str, int, str], dict[float, ModelInfo]] = {}
    for model in models:
        for path, value in model.parameters.items():
            direction, number = _direction(path, model), _as_number(path, value, model)
            if direction and number is not None:
                # As text, because NaN, a common parameter, does not equal itself.
                others = sorted(each for each in model.parameters.items() if each[0] != path)
                rest = repr((tuple(model.steps), model.feature_set, others))
                rungs.setdefault((path, direction, rest), {}).setdefault(number, model)
    found = []
    for (path, direction, _), by_value in rungs.items():
        if len(by_value) >= max(fewest, 2):
            values = sorted(by_value, reverse=direction < 0)
            names = tuple(by_value[value].name for value in values)
            found.append(_as_written(Ladder(path.rpartition("__")[2], names, tuple(values))))
    return sorted(found, key=lambda ladder: -len(ladder.names))


def start_of_overfitting(test: Floats, train: Floats, is_shown_worse: Callable[[int, int], bool]) -> int | None:
    """The first rung past the best from which the test loss stays higher beyond chance, and the training loss does not.

    `is_shown_worse(rung, best)` tells a difference from chance.
    """
    best = int(test.argmin())
    beyond_rounding = test - test[best] > 1e-9 * abs(np.median(test))
    suspect = (np.arange(len(test)) > best) & beyond_rounding & (train <= train[best])
    worse = np.array([is_suspect and is_shown_worse(rung, best) for rung, is_suspect in enumerate(suspect)])
    for rung in np.flatnonzero(worse).tolist():
        recovers = ~worse[rung:] & (test[rung:] < test[rung])
        if not recovers.any():
            return rung
    return None


def _direction(path: str, model: ModelInfo) -> int:
    """1 if a larger value is more flexible, -1 if less, 0 if the parameter is about something else."""
    name, last = path.rpartition("__")[2], model.steps[-1] if model.steps else ""
    averages = "XGBRF" in last or "rf" in model.parameters.values()
    boosts = any(word in last for word in _BOOSTERS) and not averages
    if name in ("n_estimators", "max_iter"):
        # More trees in a forest, or more steps of a solver, only settle the same fit.
        return int(boosts)
    if name == "alpha":
        # For boosters it is a quantile.
        return 0 if boosts else -1
    if name == "gamma":
        return -1 if "XGB" in last else 1
    return (name in _RAISES) - (name in _LOWERS)


def _as_number(path: str, value: object, model: ModelInfo) -> float | None:
    name = path.rpartition("__")[2]
    if value is None:
        # In XGBoost, None is the library's default.
        no_limit = name in _NO_LIMIT_IF_NONE and not any("XGB" in step for step in model.steps)
        return math.inf if no_limit else None
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value):
        return None
    return math.inf if name == "max_depth" and value <= 0 else value


def _as_written(ladder: Ladder) -> Ladder:
    """Names such as `logistic(C=10)` say what the user calls the parameter, and in which units."""
    settings = [dict(re.findall(r"(\w+)=([^,)]*)", name)) for name in ladder.names]
    first, second = settings[:2]
    differing = [key for key in first if first[key] != second.get(key, first[key])]
    if len(differing) != 1 or differing[0] == ladder.parameter:
        return ladder
    try:
        values = tuple(float(each[differing[0]]) for each in settings)
    except (KeyError, ValueError):
        values = ladder.values
    return Ladder(differing[0], ladder.names, values)
