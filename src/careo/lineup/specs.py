"""Specs such as `knn:k=1,3,5` and `poly:degree=1..9`."""

from typing import Any

from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor
from careo.estimators.polynomial import PolynomialTerms
from careo.lineup.vary import named_combinations

_PARAMETERS = {"linear": (), "ridge": ("alpha",), "knn": ("k",), "poly": ("degree",)}


def from_spec(spec: str, data: Dataset, *, scale: bool) -> list[Candidate]:
    if spec == "auto":
        return [each for kind in ("linear", "ridge", "knn") for each in from_spec(kind, data, scale=scale)]
    kind, *settings = spec.split(":")
    if kind not in _PARAMETERS:
        raise unknown("model", kind, _PARAMETERS)
    grid = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        if name not in _PARAMETERS[kind]:
            raise unknown("parameter", name, _PARAMETERS[kind], kind)
        grid[name] = [number for text in values.split(",") for number in _numbers(text, spec)]
    return [
        Candidate(name, _build(kind, data, scale, **values), built_in=True)
        for name, values in named_combinations(kind, grid).items()
    ]


def _numbers(text: str, spec: str) -> list[float]:
    try:
        if ".." in text:
            first, last = text.split("..")
            return list(range(int(first), int(last) + 1))
        return [int(text) if text.strip().isdigit() else float(text)]
    except ValueError:
        raise InputError(f'"{text}" in the spec "{spec}" is not a number or a range like 1..9.') from None


def _build(kind: str, data: Dataset, scale: bool, alpha: float = 1.0, k: int = 5, degree: int = 2) -> Any:
    classes = data.target.classes is not None
    least_squares = LeastSquaresClassifier() if classes else LeastSquaresRegressor()
    if kind == "poly":
        return make_pipeline(PolynomialTerms(degree), least_squares)
    model = {
        "linear": least_squares,
        "ridge": (RidgeClassifier if classes else Ridge)(alpha=alpha),
        "knn": (KNeighborsClassifier if classes else KNeighborsRegressor)(k),
    }[kind]
    return make_pipeline(StandardScaler(), model) if scale else model
