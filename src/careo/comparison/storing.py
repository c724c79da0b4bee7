"""Continuing a comparison: resuming it from its folder, and adding models to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from careo.core.dataset import Column, Dataset
from careo.core.errors import InputError
from careo.core.plain import Note, plain
from careo.data.features import as_features, names_of
from careo.data.intake import make_dataset
from careo.data.passed import with_params
from careo.engines.fit_params import noting_params
from careo.execution.experiment import Experiment, Workers
from careo.execution.identity import metric_key, model_keys, surviving_fits
from careo.execution.schedule import execute
from careo.models.candidates import make_candidates
from careo.store.disk import DiskStore, Keys
from careo.store.fingerprint import digest_of_target, digest_of_values
from careo.store.folder import Writer, widened
from careo.store.memory import MemoryStore
from careo.store.origin import Origin
from careo.store.run import RecordedMetric, Run


@contextmanager
def resumed(writer: Writer, experiment: Experiment, origin: Origin) -> Iterator[Run]:
    """The run as the folder has it so far. Models that were imported into it take part, if the splits are theirs."""
    data, own = experiment.data, [candidate.name for candidate in experiment.candidates]
    imported = [(model, key) for model, key in writer.imported if model.name not in own]
    features = digest_of_values(data.X)
    digest = data_digest(data, features)
    keys = Keys(
        model_keys(experiment, digest) | {model.name: key for model, key in imported},
        {metric.name: metric_key(metric) for metric in experiment.metrics},
        features,
        plain(data.columns),
    )
    models = (*(candidate.info() for candidate in experiment.candidates), *(model for model, _ in imported))
    outline = Run(data.target, experiment.plan, experiment.metrics, models, MemoryStore(), data.notes, origin)
    run = writer.begin(outline, keys, retried=own)

    present = [model.name for model, _ in imported if run.store.records(model.name)]
    absent = [model.name for model, _ in writer.imported if model.name not in present]
    notes = (*run.notes, Note("runs.set_aside", {"models": absent, "count": len(absent)})) if absent else run.notes
    with surviving_fits(experiment, digest):
        yield replace(run, models=tuple(model for model in models if model.name in (*own, *present)), notes=notes)


def data_digest(data: Dataset, features: str | None) -> str:
    # Other costs make other predictions, though of the same data.
    costs = "" if data.target.costs is None else digest_of_values(data.target.costs)
    return (features or digest_of_values(data.X)) + digest_of_target(data.target) + costs


@contextmanager
def with_more_models(
    run: Run,
    experiment: Experiment | None,
    models: Any,
    X: Any,
    y: Any,
    scale: bool | None,
    about_data: dict[str, Any],
    about_workers: dict[str, Any],
) -> Iterator[tuple[Run, Experiment]]:
    """The wider run and its experiment. The dicts have those arguments of `compare` that the user gave anew."""
    if not run.has_predictions or not run.plan.train_sizes.all():
        raise InputError("this run does not say which rows its models were trained on, so no model can be added.")
    for metric in run.metrics:
        if isinstance(metric, RecordedMetric):
            raise metric.unavailable()
    scale = run.origin.scale if scale is None else scale
    if experiment is None and X is None:
        raise InputError("this run does not hold its data. Pass it again: add(models, X, y).")
    data = experiment.data if experiment and X is None else _same_data(run, experiment, X, y, about_data)
    if X is None and "params" in about_data:
        data = with_params(data, about_data["params"])
    added = make_candidates(models, data, scale=scale, metric=run.metric())
    if "params" in about_data:
        noting_params(data, added)
    if experiment:
        # Findings fit the earlier models again.
        passed = experiment.data.target.passed.updated(data.target.passed)
        data = replace(data, target=replace(data.target, passed=passed))
    new = Experiment(
        data,
        added,
        run.plan,
        run.metrics,
        run.origin.seed or 0,
        workers=replace(experiment.workers if experiment else Workers(), **about_workers),
        keeps_probabilities=True,
    )

    def keys_for(keys: Keys) -> dict[str, str]:
        return model_keys(new, data_digest(data, keys.features), taken=keys.models.values())

    with widened(run, [candidate.info() for candidate in new.candidates], keys_for) as wider:
        execute(new, store=wider.store)
        candidates = (*(experiment.candidates if experiment else ()), *new.candidates)
        yield wider, replace(new, data=data if X is None else data.copy(), candidates=candidates)


def _same_data(run: Run, experiment: Experiment | None, X: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """The run remembers its columns, classes, weights, groups and times, so X and y are enough."""
    target, features, columns = run.target, None, None
    if isinstance(run.store, DiskStore) and run.store.keys.features:
        features, columns = run.store.keys.features, tuple(Column(**each) for each in run.store.keys.columns)
    elif experiment:
        features, columns = digest_of_values(experiment.data.X), experiment.data.columns
    names = names_of(as_features(X)) or ()
    defaults: dict[str, Any] = {"task": target.task, "na": ""}
    is_chosen = len(columns or ()) < len(names) or any(model.feature_set for model in run.models)
    if columns and is_chosen and {column.name for column in columns} <= set(names):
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
    target = replace(target, is_series=data.target.is_series, passed=data.target.passed)
    sets = data.feature_sets or (experiment.data.feature_sets if experiment else {})
    if not sets and any(model.feature_set for model in run.models):
        raise InputError("this run has feature sets. Pass them again: add(models, X, y, features={...}).")
    data = replace(data, feature_sets=sets)
    return replace(data, target=target, columns=columns or data.columns, n_holdout=n_holdout, notes=run.notes)
