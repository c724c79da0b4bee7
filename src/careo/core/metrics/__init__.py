"""Metrics. A built-in one stands whole in the `METRICS` of one module: formula, derivative and traits."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from careo.core.dataset import Dataset, copy_features
from careo.core.errors import InputError, unknown
from careo.core.metrics import of_labels, of_numbers, of_probabilities, of_rankings, scorers
from careo.core.metrics.callables import CallableScorer, from_callable
from careo.core.metrics.metric import BuiltInMetric, Metric, OwnMetric
from careo.core.metrics.of_costs import COST
from careo.core.metrics.own import examined
from careo.core.metrics.sample import Sample
from careo.core.target import Target, Task

__all__ = [
    "BUILT_IN",
    "BuiltInMetric",
    "Metric",
    "Metrics",
    "OwnMetric",
    "Sample",
    "is_for_numbers",
    "metrics_on",
    "resolve_metric",
    "resolve_metrics",
    "task_of_metric",
]

BUILT_IN = {
    metric.name: metric
    for module in (of_labels, of_rankings, of_probabilities, of_numbers)
    for metric in module.METRICS
}

OneMetric: TypeAlias = str | Metric | Callable[..., Any]
Metrics: TypeAlias = OneMetric | Iterable[OneMetric] | Mapping[str, OneMetric] | None
"""What `metrics=` takes."""


def resolve_metric(metric: OneMetric, target: Target) -> Metric:
    first, *others = _resolved(metric, None, target)
    if others:
        raise InputError(f'this scorer gives several scores. Name one of them, such as "{first.name}".')
    return first


def resolve_metrics(metrics: Metrics, target: Target) -> tuple[Metric, ...]:
    default = "mse" if target.classes is None else "error"
    entries = [*_entries(metrics), *([] if target.costs is None else [(None, COST.name)])]
    aliases: dict[Metric, tuple[str, ...]] = {}
    for name, asked in entries or [(None, default)]:
        for metric in _resolved(asked, name, target):
            aliases[metric] = (*aliases.get(metric, ()), *metric.aliases)
    resolved = tuple(metric.also_called(*others) for metric, others in aliases.items())
    names = [name for metric in resolved for name in (metric.name, *metric.aliases)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f'two metrics have the same name, "{twice}". Rename one, as in a dict of name to metric.')
    return resolved


def metrics_on(data: Dataset, metrics: Metrics) -> tuple[Dataset, tuple[Metric, ...]]:
    """As `resolve_metrics`. If a scorer reads the features, the target of the data that comes back carries them."""
    resolved = resolve_metrics(metrics, data.with_passed(features=data.X).target)
    if any(isinstance(metric, CallableScorer) and metric.reads_features for metric in resolved):
        data = data.with_passed(features=copy_features(data.X))
    return data, resolved


def is_for_numbers(metrics: Metrics) -> bool:
    """Whether the deciding metric can only score numbers."""
    if isinstance(metrics, Iterator):
        return False  # A look would use it up.
    return any(task_of_metric(metric) == "regression" for _, metric in _entries(metrics)[:1])


def _entries(metrics: Metrics) -> list[tuple[str | None, Any]]:
    if isinstance(metrics, Mapping):
        return [(str(name), metric) for name, metric in metrics.items()]
    if isinstance(metrics, Iterable) and not isinstance(metrics, str):
        # A set has no first one, and its order changes from one process to the next.
        return [(None, metric) for metric in (sorted(metrics, key=str) if isinstance(metrics, set) else metrics)]
    return [] if metrics is None else [(None, metrics)]


def task_of_metric(metric: Any) -> Task | None:
    """None if it could serve either, or is unknown."""
    if not isinstance(metric, str):
        return scorers.task_of_scorer(metric)
    if (name := scorers.built_in_name(metric.lower())) in BUILT_IN:
        return BUILT_IN[name].task
    return scorers.task_of_scorer(scorers.named_scorer(name)) if name in scorers.scorer_names() else None


def _resolved(metric: Any, name: str | None, target: Target) -> list[Metric]:
    """`name` is its key in a dict."""
    if isinstance(metric, BuiltInMetric | OwnMetric):
        return [metric.also_called(name)]
    if isinstance(metric, Metric):
        return [examined(metric, target).also_called(name)]
    if isinstance(metric, str):
        return [_named(metric, name, target)]
    if scorers.is_scorer_object(metric):
        own_name = scorers.name_of_scorer(metric)
        if known := scorers.known_name(metric):
            return [_named(known, name, target).also_called(name or own_name)]
        _require_task(own_name, scorers.task_of_scorer(metric), target)
        return [scorers.from_scorer_object(name or own_name, metric, target, is_named=False)]
    if not callable(metric):
        raise InputError(f"a metric is a name, a scorer or a careo.Metric; got {metric!r}.")
    try:
        inspect.signature(metric).bind(None, None, None)
    except (TypeError, ValueError):
        raise InputError(
            f'"{scorers.name_of_scorer(metric)}" is no scorer(estimator, X, y). Wrap a function of (y_true, y_pred) '
            "in sklearn.metrics.make_scorer, or in careo.Metric."
        ) from None
    return [*from_callable(name or scorers.name_of_scorer(metric), metric, target)]


def _named(written: str, key: str | None, target: Target) -> Metric:
    if written.lower() == COST.name:
        return COST.on(target).also_called(key or written)
    name = scorers.built_in_name(written.lower(), target)
    if name in BUILT_IN:
        _require_task(written, BUILT_IN[name].task, target)
        return BUILT_IN[name].on(target).also_called(key or written)
    if name not in scorers.scorer_names():
        raise unknown("metric", written, dict.fromkeys([*_suited(target), *scorers.scorer_names(target.task)]))
    scorer = scorers.named_scorer(name)
    _require_task(written, scorers.task_of_scorer(scorer), target)
    metric = scorers.from_scorer_object(name.removeprefix("neg_"), scorer, target, is_named=True)
    return replace(metric, name=key) if key else metric.also_called(written)


def _require_task(name: str, task: Task | None, target: Target) -> None:
    if task not in (None, target.task):
        raise InputError(
            f'the metric "{name}" does not suit {target.task}. '
            f"Choose from {', '.join(_suited(target))}, or set the task."
        )


def _suited(target: Target) -> list[str]:
    return [name for name, each in BUILT_IN.items() if each.task == target.task]
