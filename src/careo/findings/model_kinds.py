"""What a model is, read from the description that a run keeps of it."""

from typing import Any

from careo.core.candidate import ModelInfo

LEAST_SQUARES = ("LinearRegression", "LeastSquaresRegressor", "LeastSquaresClassifier")
UNPENALISED = (*LEAST_SQUARES, "LogisticRegression", "LinearDiscriminantAnalysis")
"""Logistic regression's default penalty is too light to count."""
_LINEAR = (*UNPENALISED, "Ridge", "Lasso", "ElasticNet", "BayesianRidge", "LinearSV", "SGD")


def final_step(model: ModelInfo) -> str:
    return model.steps[-1] if model.steps else ""


def setting(model: ModelInfo, name: str) -> Any:
    """The final step's parameter. An earlier step, such as KNNImputer, may have one of the same name."""
    return next((v for path, v in reversed(list(model.parameters.items())) if path.rpartition("__")[2] == name), None)


def is_linear(model: ModelInfo) -> bool:
    return final_step(model).startswith(_LINEAR)


def is_baseline(model: ModelInfo) -> bool:
    return final_step(model) in ("DummyClassifier", "DummyRegressor")
