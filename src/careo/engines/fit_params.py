"""`params=`: which of them an estimator takes, and under which keywords."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from careo.core.candidate import Candidate, library_of
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.names import quoted
from careo.core.plain import Note
from careo.core.target import Target
from careo.engines.fit_inputs import is_search, splits_by_group, weight_arguments, wrapped
from careo.models.estimators.chosen_columns import MODEL_STEP, choice_of


def fit_keywords(estimator: Any, target: Target) -> dict[str, str]:
    """From each keyword of the estimator's `fit` to the name of the parameter that it takes."""
    names = target.passed.params
    if requested := routed(estimator, names):
        return {name: name for name in requested}
    return {keyword: name for name in names for keyword in _keywords(estimator, name)}


def fit_params(estimator: Any, target: Target) -> dict[str, Any]:
    """The estimator's keywords with their values for the target's rows."""
    passed = target.passed

    def value(name: str) -> Any:
        if name not in passed.per_row:
            return passed.params[name]
        return take_rows(passed.params[name], passed.positions(np.arange(target.n_rows)))

    return {keyword: value(name) for keyword, name in fit_keywords(estimator, target).items()}


def routed(estimator: Any, names: Iterable[str]) -> list[str]:
    """The names that some part of the estimator has asked for with `set_fit_request`, if routing is on."""
    if not names or not get_config()["enable_metadata_routing"] or not hasattr(estimator, "get_metadata_routing"):
        return []
    return sorted(estimator.get_metadata_routing().consumes("fit", list(names)))


def without_params(data: Dataset) -> Dataset:
    """For shared work. It fits parts of estimators, which might take what their whole does not."""
    return data.with_passed(params={}, per_row=frozenset()) if data.target.passed.params else data


def noting_params(data: Dataset, candidates: Sequence[Candidate]) -> Dataset:
    """With notes on the models that go without a parameter. One that no model takes is refused."""
    taken = {each.name: set(fit_keywords(each.estimator, data.target).values()) for each in candidates}
    notes = []
    for name in data.target.passed.params:
        without = [model for model, own in taken.items() if name not in own]
        if len(without) == len(candidates):
            raise InputError(f"no model takes the fit parameter {quoted(name)}. {_remedy(name, candidates)}")
        if without:
            notes.append(Note("params.not_taken", {"name": name, "models": without, "count": len(without)}))
    return replace(data, notes=(*data.notes, *notes)) if notes else data


def _keywords(estimator: Any, name: str) -> list[str]:
    if name == "sample_weight":
        return weight_arguments(estimator)
    if choice := choice_of(estimator):
        return [f"{MODEL_STEP}__{keyword}" for keyword in _keywords(choice[1], name)]
    if isinstance(estimator, Pipeline):
        step, _, rest = name.partition("__")
        inner = _keywords(estimator.named_steps[step], rest) if rest and step in estimator.named_steps else []
        return [f"{step}__{keyword}" for keyword in inner]
    if not hasattr(estimator, "fit"):
        return []
    if has_fit_parameter(estimator, name) or (name == "groups" and splits_by_group(estimator)):
        return [name]
    if inspect.getfullargspec(estimator.fit).varkw is None and not is_search(estimator):
        return []
    if (inner := wrapped(estimator)) is not None:
        return _keywords(inner, name)
    # scikit-learn's other estimators take further keywords only under metadata routing.
    return [] if library_of(estimator) == "sklearn" else [name]


def _remedy(name: str, candidates: Sequence[Candidate]) -> str:
    if name == "groups":
        return "Pass groups= itself, which also reaches the splits that a model makes."
    for each in candidates:
        for step, _ in each.estimator.steps if isinstance(each.estimator, Pipeline) and not each.built_in else ():
            if _keywords(each.estimator, f"{step}__{name}"):
                return f'In a pipeline, name the step too: "{step}__{name}".'
    return "Check its name, or with metadata routing on, ask for it with set_fit_request."
