"""From the `models` argument to named candidates."""

from collections.abc import Iterator, Mapping, ValuesView
from dataclasses import replace
from itertools import count
from typing import Any

from careo.core.candidate import Candidate, steps_of
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.simplicity import spec_named
from careo.core.target import Task
from careo.models.copies import unfitted_copy
from careo.models.feature_sets import on_feature_sets
from careo.models.features import Features
from careo.models.prepared import bind_preparation
from careo.models.specs import from_spec

_TASKS: dict[str, Task] = {"classifier": "classification", "regressor": "regression"}


def task_of(models: Any) -> Task | None:
    """The task that the user's own estimators imply, if they imply one."""
    tasks = {_task_of(model) for _, model in _entries(models) if not isinstance(model, str)} - {None}
    if len(tasks) > 1:
        raise InputError("the models mix classifiers and regressors. Compare one kind at a time.")
    return tasks.pop() if tasks else None


def make_candidates(
    models: Any, data: Dataset, *, scale: bool = True, metric: Metric | None = None
) -> tuple[Candidate, ...]:
    """`metric` is the one for which tuned models are tuned."""
    if data.feature_sets:
        return tuple(on_feature_sets(data, lambda own: make_candidates(models, own, scale=scale, metric=metric)))
    candidates: list[Candidate] = []
    for name, model in _entries(models):
        if isinstance(model, str):
            built = [
                replace(each, spec=spec_named(each.name)) for each in from_spec(model, data, scale=scale, metric=metric)
            ]
            if name:
                built = [replace(each, name=name if len(built) == 1 else f"{name}: {each.name}") for each in built]
            candidates += built
            continue
        name = name or type(steps_of(model)[-1]).__name__
        if _task_of(model) not in (None, data.target.task):
            raise InputError(f'"{name}" is a model for {_task_of(model)}, but the task is {data.target.task}.')
        candidates.append(Candidate(name, _own_copy(model, Features(data, scale))))
    if not candidates:
        raise InputError('no models were given. Pass estimators, specs such as "knn:k=1,3", or "auto".')
    return tuple(_with_distinct_names(candidates))


def _own_copy(estimator: Any, features: Features) -> Any:
    """Findings fit it again later, when the caller may have changed theirs."""
    try:
        copy = unfitted_copy(estimator)
    except Exception:  # It fails again as a fit, where the user is told why.
        return estimator
    bind_preparation(copy, features)
    return copy


def _with_distinct_names(candidates: list[Candidate]) -> Iterator[Candidate]:
    taken, seen = {candidate.name for candidate in candidates}, set()
    for candidate in candidates:
        name = candidate.name
        if name in seen:
            name = next(free for number in count(2) if (free := f"{candidate.name} #{number}") not in taken)
        taken.add(name)
        seen.add(name)
        yield replace(candidate, name=name)


def _entries(models: Any) -> list[tuple[str | None, Any]]:
    entries: list[tuple[str | None, Any]]
    if isinstance(models, Mapping):
        entries = [(str(name), model) for name, model in models.items()]
    elif isinstance(models, list | tuple | ValuesView):
        return [entry for each in models for entry in _entries(dict([each]) if _is_named(each) else each)]
    else:
        entries = [(None, models)]
    for name, model in entries:
        if isinstance(model, type):
            raise InputError(f"{model.__name__} is a class. Pass an instance: {model.__name__}().")
        if not isinstance(model, str) and not _is_estimator(model):
            raise InputError(f'"{name or model}" is not a spec, nor an estimator with fit, predict and get_params.')
    return entries


def _is_named(entry: Any) -> bool:
    """A pair such as scikit-learn's ensembles take. Its name must not be read as a spec."""
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], str) and hasattr(entry[1], "fit")


def _is_estimator(model: Any) -> bool:
    # A stack with the default last estimator has `predict` only once it is fitted; its class always has.
    predicts = hasattr(model, "predict") or any(hasattr(type(last), "predict") for last in steps_of(model)[-1:])
    return predicts and hasattr(model, "fit") and hasattr(model, "get_params")


def _task_of(estimator: Any) -> Task | None:
    try:
        return _TASKS.get(estimator.__sklearn_tags__().estimator_type)
    except AttributeError:
        return _TASKS.get(getattr(estimator, "_estimator_type", ""))
