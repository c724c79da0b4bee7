"""A model in a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelInfo:
    """What a run keeps of a model: plain JSON values, readable without scikit-learn."""

    name: str
    steps: tuple[str, ...] = ()
    """Class names of a pipeline's steps, or of the estimator alone. Empty for predictions made elsewhere."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The estimator's parameters that are numbers, text, booleans or None, nested ones as `step__name`."""
    built_in: bool = False


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    estimator: Any
    """Never fitted or changed: engines work on clones."""
    built_in: bool = False

    def info(self) -> ModelInfo:
        plain = {
            name: value.item() if getattr(value, "ndim", None) == 0 else value
            for name, value in self.estimator.get_params(deep=True).items()
        }
        parameters = {k: v for k, v in plain.items() if v is None or isinstance(v, str | int | float)}
        steps = tuple(type(step).__name__ for step in steps_of(self.estimator))
        return ModelInfo(self.name, steps, parameters, self.built_in)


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
