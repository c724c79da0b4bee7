"""Metrics. A built-in one stands whole in the `METRICS` of one module: formula, derivative and traits."""

from collections.abc import Iterable

from careo.core.errors import InputError, unknown
from careo.core.metrics import of_labels, of_numbers, of_probabilities, of_rankings
from careo.core.metrics.metric import BuiltInMetric, Metric, OwnMetric
from careo.core.metrics.own import examined
from careo.core.metrics.sample import Sample
from careo.core.target import Target

__all__ = ["BUILT_IN", "BuiltInMetric", "Metric", "OwnMetric", "Sample", "resolve_metric", "resolve_metrics"]

BUILT_IN = {
    metric.name: metric
    for module in (of_labels, of_rankings, of_probabilities, of_numbers)
    for metric in module.METRICS
}


def resolve_metric(metric: str | Metric, target: Target) -> Metric:
    if isinstance(metric, BuiltInMetric | OwnMetric):
        return metric
    if isinstance(metric, Metric):
        return examined(metric, target)
    if not isinstance(metric, str):
        raise InputError(f"a metric is a name or a careo.Metric; got {metric!r}.")
    suited = [name for name, each in BUILT_IN.items() if each.task == target.task]
    if metric.lower() not in BUILT_IN:
        raise unknown("metric", metric, suited)
    if metric.lower() not in suited:
        raise InputError(
            f'the metric "{metric}" does not suit {target.task}. Choose from {", ".join(suited)}, or set the task.'
        )
    return BUILT_IN[metric.lower()].on(target)


def resolve_metrics(metrics: str | Metric | Iterable[str | Metric] | None, target: Target) -> tuple[Metric, ...]:
    asked = [metrics] if isinstance(metrics, str | Metric) or callable(metrics) else list(metrics or ())
    default = "mse" if target.classes is None else "error"
    resolved = tuple(dict.fromkeys(resolve_metric(metric, target) for metric in asked or [default]))
    if len({metric.name for metric in resolved}) < len(resolved):
        raise InputError("two metrics have the same name. Rename one.")
    return resolved
