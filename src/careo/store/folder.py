"""Opening a run's folder, to read it or as its one writer."""

import errno
import os
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np

from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric
from careo.store import layout
from careo.store.arrays import damaged, writing_to
from careo.store.disk import OUTSIDE, PREDICTIONS, DiskStore, Keys
from careo.store.fingerprint import digest_of_target, digests_of_splits
from careo.store.journal import JOURNAL, Entry, read_lines
from careo.store.memory import MemoryStore
from careo.store.origin import Origin
from careo.store.pieces import Piece, Store
from careo.store.run import Run

Folder: TypeAlias = str | os.PathLike[str]
LOCK = "careo-run.lock"


def read_run(folder: Folder) -> Run:
    """An unfinished run comes back with the splits that its models have reached, and a note that says so."""
    path = _absolute(folder)
    if not _is_ours(path):
        cause = "holds no careo run" if path.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Give the folder that store= or -o named.")
    manifest = layout.read_manifest(path)
    if manifest is None:
        raise damaged(path / layout.MANIFEST)
    target = layout.read_target(path, manifest)
    with layout.intact(path / layout.MANIFEST):
        keys = layout.keys_in(manifest)
        models = layout.models_in(manifest)
        metrics = layout.metrics_in(manifest, target)
        notes = layout.notes_in(manifest)
        finished, attachments = manifest["finished"], manifest["attached"]
        n_lines = finished and finished["journal_lines"]
    plan = layout.read_splits(path, manifest, target.n_rows)
    store = DiskStore(path, keys, digests_of_splits(plan), [metric.needs for metric in metrics])
    store.attachments = attachments
    with layout.intact(path / JOURNAL):
        lines = [entries for _, entries in read_lines(path / JOURNAL)]
    faults = [path / JOURNAL if line is None else store.damaged_file(line, thorough=False) for line in lines]
    if finished and len(lines) < n_lines:
        raise damaged(path / JOURNAL)
    damaged_files = [fault for fault in faults if fault]
    if finished and damaged_files:
        raise damaged(damaged_files[0])
    store.adopt([line for line, fault in zip(lines, faults, strict=True) if line and not fault])
    run = Run(target, plan, metrics, models, store, notes, Origin.from_json(manifest["origin"]))
    if finished:
        return run
    if so_far := run.so_far():
        return so_far
    raise InputError(f"the run in {folder} has no results yet. Run the same comparison again to resume it.")


def stored_seed(folder: Folder) -> int | None:
    manifest = layout.read_manifest(_absolute(folder))
    return manifest["origin"].get("seed") if manifest else None


def stored_positive(folder: Folder) -> int | None:
    manifest = layout.read_manifest(_absolute(folder))
    return manifest["target"].get("positive") if manifest else None


def record_command(folder: Folder, command: str) -> None:
    """Notes, in a finished run, the command line that made it."""
    with write_run(folder), writing_to(path := _absolute(folder)):
        if manifest := layout.read_manifest(path):
            manifest["origin"]["command"] = command
            layout.write_manifest(path, manifest)


class Writer:
    """Call `begin`, write to the store of the run that it returns, then call `finish`."""

    def __init__(self, path: Path) -> None:
        self._path, self._before = path, layout.read_manifest(path)
        self._manifest: dict[str, Any] = {}

    def begin(self, run: Run, keys: Keys, *, retried: Collection[str] = ()) -> Run:
        """The run, with a store that has all the folder's work that still applies to it."""
        self._target_digest = digest_of_target(run.target)
        self._require_same_data(keys)
        self._digests = digests_of_splits(run.plan)
        self._store = DiskStore(self._path, keys, self._digests, [metric.needs for metric in run.metrics])
        with writing_to(self._path):
            self._describe(run, finished=None)
            layout.write_target(self._path, run.target)
            layout.write_splits(self._path, run.plan)
            (self._path / PREDICTIONS).mkdir(exist_ok=True)
            self._store.adopt(self._sound_lines(), retried)
        return replace(run, store=self._store)

    @cached_property
    def imported(self) -> list[tuple[ModelInfo, str]]:
        """The models that the folder has from elsewhere, with their keys. They could not be fitted again."""
        if not self._before:
            return []
        with layout.intact(self._path / layout.MANIFEST):
            described = [*self._before["models"], *self._before.get("set_aside", ())]
            return [(model, key) for model, key in layout.keyed_models(described) if key.startswith(OUTSIDE)]

    def finish(self, run: Run) -> None:
        with writing_to(self._path), (self._path / JOURNAL).open("a+b") as journal:
            journal.seek(0)
            n_lines = sum(1 for _ in journal)
            used = np.array([digest for number, digest in self._digests.items() if number < len(run.plan)], "<u4")
            self._describe(run, finished={"journal_lines": n_lines, "splits_digest": zlib.crc32(used.data)})

    def keep_attachments(self) -> None:
        if self._manifest.get("finished") and self._store.attachments != self._manifest["attached"]:
            with writing_to(self._path):
                layout.write_manifest(self._path, self._manifest | {"attached": self._store.attachments})

    def _describe(self, run: Run, finished: dict[str, int] | None) -> None:
        content = layout.describe_run(run, self._store.keys, self._target_digest, with_scores=finished is not None)
        content["finished"] = finished
        in_use = {model.name for model in run.models if self._store.keys.models[model.name].startswith(OUTSIDE)}
        if set_aside := [layout.describe_model(*each) for each in self.imported if each[0].name not in in_use]:
            content["set_aside"] = set_aside
        before = self._before or {}
        is_as_before = all(before.get(key) == value for key, value in content.items())
        if finished and is_as_before and not self._store.has_new_work:
            self._store.attachments = before["attached"] | self._store.attachments
        self._manifest = {"format": layout.FORMAT, "origin": run.origin, **content, "notes": run.notes}
        self._manifest["attached"] = deepcopy(self._store.attachments)
        layout.write_manifest(self._path, self._manifest)

    def _require_same_data(self, keys: Keys) -> None:
        if self._before is None:
            return
        stored = self._before["data"]
        if stored["target"] != self._target_digest:
            differing = "rows, target, weights, groups, times or positive label"
        elif stored["features"] not in (None, keys.features):
            differing = "features"
        else:
            return
        raise InputError(
            f"{self._path} holds a run on other data: its {differing} differ. Choose another folder, or delete it."
        )

    def _sound_lines(self) -> list[list[Entry]]:
        """Damaged work leaves the journal, and so is done again."""
        lines = list(read_lines(self._path / JOURNAL))
        sound = [(text, line) for text, line in lines if line and not self._store.damaged_file(line, thorough=True)]
        if len(sound) < len(lines):
            with layout.rewriting(self._path / JOURNAL) as journal:
                journal.writelines(text for text, _ in sound)
        return [line for _, line in sound]


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


@contextmanager
def write_run(folder: Folder) -> Iterator[Writer]:
    path = _absolute(folder)
    if path.exists() and not _is_ours(path) and not _is_empty_folder(path):
        raise InputError(f"{folder} already exists and is not a careo run. Choose a new or empty folder.")
    layout.read_manifest(path)  # Refuses a newer format before anything is touched.
    with writing_to(path, "Choose another folder."):
        path.mkdir(parents=True, exist_ok=True)
        lock = (path / LOCK).open("ab")
    with lock:
        if not _try_to_lock(lock.fileno()):
            raise InputError(f"another run is writing to {folder}. Wait until it ends, or choose another folder.")
        writer = Writer(path)
        yield writer
        writer.keep_attachments()


def _try_to_lock(descriptor: int) -> bool:
    """The system lets go of it when the process ends, however it ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError as error:
        # Some network and container file systems have no locks. Checksums still reveal a second writer.
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL):
            raise
    return True


def _absolute(folder: Folder) -> Path:
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
        raise InputError(f"a run's folder is given by its path; got {folder!r}.")
    return Path(folder).expanduser().absolute()


def _is_ours(path: Path) -> bool:
    return (path / layout.MANIFEST).is_file() or (path / LOCK).is_file()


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
    origin = replace(run.origin, command=None)  # It would no longer make this run.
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
