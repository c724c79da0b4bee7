"""A model in a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from careo.core.privacy import keepable

KNOWN_LIBRARIES = frozenset({"careo", "lightgbm", "numpy", "pandas", "polars", "scipy", "sklearn", "xgboost"})
"""Their fits end or raise, and their version says what their code is."""


@dataclass(frozen=True)
class ModelInfo:
    """What a run keeps of a model: plain JSON values, readable without scikit-learn."""

    name: str
    steps: tuple[str, ...] = ()
    """Class names of a pipeline's steps, or of the estimator alone. Empty for predictions made elsewhere."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The estimator's parameters that are numbers, text, booleans or None, nested ones as `step__name`."""
    built_in: bool = False
    already_fitted: bool = False
    """Whether a part of it learned from targets beforehand, and keeps that when it is fitted again."""
    spec: str = ""
    """For a built-in model, the spec that makes just this one."""
    feature_set: str = ""
    """The name of the set of columns that it is fitted on, if the run has such sets."""


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    estimator: Any
    """Never fitted or changed: engines work on clones."""
    built_in: bool = False
    spec: str = ""
    feature_set: str = ""

    def info(self) -> ModelInfo:
        given, parameters = self.estimator.get_params(deep=True), {}
        for path, value in given.items():
            owner, _, name = path.rpartition("__")
            value = value.item() if getattr(value, "ndim", None) == 0 else value
            if value is None or isinstance(value, str | int | float):
                of_a_library = library_of(given.get(owner, self.estimator)) in KNOWN_LIBRARIES
                parameters[path] = keepable(name, value, of_a_library=of_a_library)
        steps = tuple(type(step).__name__ for step in steps_of(self.estimator))
        steps = tuple(step for step in steps if step != "ChosenColumns")
        already_fitted = any(map(_keeps_what_it_learned, parts_of(self.estimator)))
        return ModelInfo(self.name, steps, parameters, self.built_in, already_fitted, self.spec, self.feature_set)


def steps_of(estimator: Any) -> list[Any]:
    """The working steps of a scikit-learn pipeline, nested ones flattened; any other estimator is one step."""
    kind = type(estimator)
    if (kind.__module__, kind.__name__) != ("sklearn.pipeline", "Pipeline"):
        return [estimator]
    working = (step for _, step in estimator.steps if step is not None and not isinstance(step, str))
    return [inner for step in working for inner in steps_of(step)]


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and every estimator among its parameters at any depth."""
    values = estimator.get_params(deep=True).values() if hasattr(estimator, "get_params") else ()
    return [estimator, *(value for value in values if hasattr(value, "fit") and not isinstance(value, type))]


def library_of(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


def _keeps_what_it_learned(part: Any) -> bool:
    """Cloning forgets a fit, unless the class clones itself. A step that never saw a target cannot leak one."""
    cloning = getattr(type(part), "__sklearn_clone__", None)
    if cloning is None or cloning.__qualname__.startswith("BaseEstimator."):
        return False
    if type(part).__name__ == "FrozenEstimator":
        return any(map(_learns_from_targets, parts_of(part.estimator)))
    copy = part.__sklearn_clone__()
    is_fitted = any(name.endswith("_") and not name.startswith("_") for name in vars(copy))
    return is_fitted and _learns_from_targets(part)


def _learns_from_targets(part: Any) -> bool:
    if hasattr(part, "score_func") or (hasattr(part, "predict") and not hasattr(part, "transform")):
        return True
    return hasattr(part, "__sklearn_tags__") and bool(part.__sklearn_tags__().target_tags.required)
