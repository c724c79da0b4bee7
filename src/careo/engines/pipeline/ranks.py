"""Exact principal components: the first k of a larger fit are the fit of k."""

from collections.abc import Hashable
from typing import Any

from sklearn import get_config

from careo.engines.likeness import likeness
from careo.engines.matching import is_positive
from careo.engines.pipeline.stages import Stage


def is_ranked(step: Any) -> bool:
    is_pca = type(step).__name__ == "PCA" and type(step).__module__.startswith("sklearn.")
    return is_pca and is_positive(step.n_components, whole=True)


def likeness_but_for_rank(step: Any) -> Hashable:
    return likeness(step, but=["n_components"] if is_ranked(step) else [])


def is_nested(step: Any, stage: Stage) -> bool:
    """Whether scikit-learn takes these components from a full factorisation. Randomised ones are not nested."""
    gives_array = get_config()["transform_output"] == "default" and not hasattr(step, "_sklearn_output_config")
    if not (is_ranked(step) and stage.is_array and gives_array):
        return False
    n, p = stage.train.shape
    exact_by_default = (p <= 1000 and n >= 10 * p) or max(n, p) <= 500 or step.n_components >= 0.8 * min(n, p)
    exact = step.svd_solver in ("full", "covariance_eigh") or (step.svd_solver == "auto" and exact_by_default)
    return exact and step.n_components <= min(n, p)


def first_columns(stage: Stage, rank: int) -> Stage:
    return stage.map(lambda X: X[:, :rank])
