"""What a model is, read from the description that a run keeps of it."""

from typing import Any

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
    if kind == "LogisticRegression":
        return _logistic_penalty(model) == 0
    return kind in LEAST_SQUARES or (kind in ("Ridge", "RidgeClassifier") and setting(model, "alpha") == 0)


def is_lightly_penalised(model: ModelInfo) -> bool:
    """As logistic regression is by default: enough to settle its coefficients, but not to steady them."""
    return (
        final_step(model) == "LogisticRegression" and not setting(model, "l1_ratio") and _logistic_penalty(model) <= 1
    )


def _logistic_penalty(model: ModelInfo) -> float:
    """scikit-learn takes it as `alpha`, or as its inverse `C`. A stored run has None for infinity."""
    inverse = setting(model, "C")
    return 1 / inverse if isinstance(inverse, int | float) and inverse else setting(model, "alpha") or 0
