"""Adding models to a finished comparison."""

from dataclasses import replace
from typing import Any

import numpy as np

from careo.api.comparison import Comparison
from careo.api.storing import data_digest
from careo.core.dataset import Column, Dataset
from careo.core.errors import InputError
from careo.execution.experiment import Experiment, Workers
from careo.execution.identity import model_keys
from careo.execution.schedule import execute
from careo.lineup.candidates import make_candidates
from careo.reading.features import as_features, names_of
from careo.reading.intake import make_dataset
from careo.store.disk import DiskStore, Keys
from careo.store.fingerprint import digest_of_values
from careo.store.keeping import widened
from careo.store.recorded import RecordedMetric
from careo.store.run import Run

_ON_WORKERS = ("n_jobs", "executor", "timeout", "progress", "engine")


def add_models(
    run: Run, experiment: Experiment | None, models: Any, X: Any, y: Any, *, findings: bool, **options: Any
) -> Comparison:
    """`options` are those of `compare` on how to read the data, and on how to run the fits."""
    if not run.has_predictions or not run.plan.train_sizes.all():
        raise InputError("this run does not say which rows its models were trained on, so no model can be added.")
    for metric in run.metrics:
        if isinstance(metric, RecordedMetric):
            raise metric.unavailable()
    on_workers = {name: options.pop(name) for name in _ON_WORKERS if name in options}
    scale = options.pop("scale", run.origin.get("scale", True))
    if experiment is None and X is None:
        raise InputError("this run does not hold its data. Pass it again: add(models, X, y).")
    data = experiment.data if experiment and X is None else _same_data(run, experiment, X, y, options)
    new = Experiment(
        data,
        make_candidates(models, data, scale=scale),
        run.plan,
        run.metrics,
        run.origin.get("seed") or 0,
        workers=replace(experiment.workers if experiment else Workers(), **on_workers),
    )

    def keys_for(keys: Keys) -> dict[str, str]:
        return model_keys(new, data_digest(data, keys.features), taken=keys.models.values())

    with widened(run, [candidate.info() for candidate in new.candidates], keys_for) as wider:
        execute(new, store=wider.store)
        candidates = (*(experiment.candidates if experiment else ()), *new.candidates)
        result = Comparison(
            wider, replace(new, data=data if X is None else data.copy(), candidates=candidates), findings=findings
        )
        if isinstance(wider.store, DiskStore):
            result._keep_readings()
    return result


def _same_data(run: Run, experiment: Experiment | None, X: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """The run remembers its columns, classes, weights, groups and times, so X and y are enough."""
    target, features, columns = run.target, None, None
    if isinstance(run.store, DiskStore) and run.store.keys.features:
        features, columns = run.store.keys.features, tuple(Column(**each) for each in run.store.keys.columns)
    elif experiment:
        features, columns = digest_of_values(experiment.data.X), experiment.data.columns
    names = names_of(as_features(X)) or ()
    defaults: dict[str, Any] = {"task": target.task, "na": ""}
    if columns and len(columns) < len(names) and {column.name for column in columns} <= set(names):
        defaults["features"] = [column.name for column in columns]
    if target.classes is not None and target.ids is not None:
        defaults["classes"] = target.classes.tolist()
    data = make_dataset(X, target.name if y is None and target.name in names else y, **(defaults | options))
    remedy = "Pass the same X and y, and the same holdout= and na= if there were any."
    if data.n_rows != target.n_rows:
        raise InputError(f"this is other data: it has {data.n_rows:,} rows, the run {target.n_rows:,}. {remedy}")
    if not np.array_equal(data.target.y, target.y):
        raise InputError(f"this is other data: its target differs from the run's. {remedy}")
    if features not in (None, digest_of_values(data.X)):
        raise InputError(f"this is other data: its features differ from the run's. {remedy}")
    n_holdout = len(run.plan.holdout.test) if run.plan.holdout else 0
    return Dataset(
        data.X, replace(target, is_series=data.target.is_series), columns or data.columns, n_holdout, run.notes
    )
