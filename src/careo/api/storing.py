"""What a comparison with a folder does before and after its fits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from careo.core.dataset import Dataset
from careo.core.note import Note
from careo.core.plain import plain
from careo.execution.experiment import Experiment
from careo.execution.identity import metric_key, model_keys, surviving_fits
from careo.store.disk import Keys
from careo.store.fingerprint import digest_of_target, digest_of_values
from careo.store.folder import Writer
from careo.store.memory import MemoryStore
from careo.store.run import Run


@contextmanager
def resumed(writer: Writer, experiment: Experiment, origin: dict[str, Any]) -> Iterator[Run]:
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
    return (features or digest_of_values(data.X)) + digest_of_target(data.target)
