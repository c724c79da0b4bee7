"""What a comparison with a folder does before and after its fits."""

from dataclasses import replace
from typing import Any

from careo.api.comparison import Comparison
from careo.core.dataset import Dataset
from careo.core.plain import plain
from careo.execution.experiment import Experiment
from careo.execution.identity import metric_key, model_keys
from careo.inference.evidence import keep_evidence
from careo.store.disk import Keys
from careo.store.fingerprint import digest_of_target, digest_of_values
from careo.store.folder import Writer
from careo.store.memory import MemoryStore
from careo.store.run import Run


def begin(writer: Writer, experiment: Experiment, origin: dict[str, Any]) -> Run:
    """The run as the folder has it so far. Models that were imported into it stay, if the splits are theirs."""
    data, own = experiment.data, [candidate.name for candidate in experiment.candidates]
    imported = [(model, key) for model, key in writer.imported() if model.name not in own]
    features = digest_of_values(data.X)
    keys = Keys(
        model_keys(experiment, data_digest(data, features)) | {model.name: key for model, key in imported},
        {metric.name: metric_key(metric) for metric in experiment.metrics},
        features,
        plain(data.columns),
    )
    models = (*(candidate.info() for candidate in experiment.candidates), *(model for model, _ in imported))
    outline = Run(data.target, experiment.plan, experiment.metrics, models, MemoryStore(), data.notes, origin)
    run = writer.begin(outline, keys, retried=own)
    return replace(run, models=tuple(model for model in models if model.name in own or run.store.records(model.name)))


def data_digest(data: Dataset, features: str | None) -> str:
    return (features or digest_of_values(data.X)) + digest_of_target(data.target)


def keep_readings(result: Comparison) -> None:
    """Has whatever needs the data or the estimators computed now, and attached to the run."""
    keep_evidence(result._run)
    _ = result.findings
