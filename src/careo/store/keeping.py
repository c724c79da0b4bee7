"""Putting a finished run into a folder, and giving a run more models."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric
from careo.store.disk import OUTSIDE, DiskStore, Keys
from careo.store.folder import Folder, write_run
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Store
from careo.store.run import Run


def save(run: Run, folder: Folder) -> Run:
    """Writes a run whose models were fitted elsewhere, and returns it reading from the folder."""
    keys = Keys(_new_keys(run.models), {metric.name: _metric_key(metric) for metric in run.metrics})
    with write_run(folder) as writer:
        saved = writer.begin(run, keys)
        _copy(run, saved.store)
        writer.finish(saved)
    return saved


def extend(run: Run, models: Sequence[ModelInfo], pieces: Iterable[Piece]) -> Run:
    """The run with more models, which were fitted elsewhere on its splits."""
    with widened(run, models, lambda _: _new_keys(models)) as wider:
        for piece in pieces:
            wider.store.write([piece])
    return wider


@contextmanager
def widened(run: Run, models: Sequence[ModelInfo], keys_for: Callable[[Keys], Mapping[str, str]]) -> Iterator[Run]:
    """A run with more models, whose results the block writes. A stored run's folder gains them; `run` does not."""
    if taken := [model.name for model in models if model.name in run.names]:
        raise InputError(f'the run already has a model "{taken[0]}". Give the new one another name.')
    origin = {**run.origin, "command": None}  # It would no longer make this run.
    wider = replace(run, models=(*run.models, *models), store=MemoryStore(), origin=origin)
    if not isinstance(run.store, DiskStore):
        _copy(run, wider.store)
        yield wider
        return
    keys = run.store.keys
    with write_run(run.store.folder) as writer:
        keys = replace(keys, models={**keys.models, **keys_for(keys)})
        wider = writer.begin(wider, keys, retried=[model.name for model in models])
        wider.store.attachments.update(run.store.attachments)
        yield wider
        writer.finish(wider)


def _new_keys(models: Sequence[ModelInfo]) -> dict[str, str]:
    """Nothing says what made these models' predictions, so no two imports count as the same."""
    return {model.name: f"{OUTSIDE}{uuid4().hex}" for model in models}


def _metric_key(metric: Metric) -> str:
    return metric.name if isinstance(metric, BuiltInMetric) else f"{OUTSIDE}{metric.name}"


def _copy(run: Run, store: Store) -> None:
    store.attachments.update(run.store.attachments)
    for name in run.names:
        for piece in run.store.pieces(name):
            store.write([piece])
