"""The files that describe a run: its manifest, its target and its splits. docs/runs.md specifies them."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from careo.core.arrays import Array
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.files import replacing
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric
from careo.core.metrics.metric import Traits
from careo.core.metrics.of_costs import COST
from careo.core.passed import Passed
from careo.core.plain import Note, plain
from careo.core.splits import HOLDOUT, Split, SplitPlan
from careo.core.target import Target
from careo.store.arrays import damaged
from careo.store.disk import Keys
from careo.store.journal import encode_scores
from careo.store.run import RecordedMetric, Run

FORMAT = 1
MANIFEST, TARGET, SPLITS = "careo-run.json", "target.npz", "splits.npz"


@contextmanager
def rewriting(path: Path) -> Iterator[IO[bytes]]:
    with replacing(path, alone=True) as partial, partial.open("wb") as file:
        yield file


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Whatever goes wrong in making sense of the file is damage to it."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, EOFError, LookupError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise damaged(path) from error


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None if it is missing or damaged."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_newer = manifest["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError, LookupError, TypeError, ValueError):
        return None
    if is_newer:
        raise InputError(
            f"the run in {folder} has format {manifest['format']}, which is newer than this careo reads "
            f"(up to {FORMAT}). Upgrade careo."
        )
    return manifest if manifest.keys() >= {"data", "target", "plan", "models", "metrics", "origin"} else None


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    with rewriting(folder / MANIFEST) as file:
        file.write(json.dumps(plain(manifest), indent=1).encode())


def describe_run(run: Run, keys: Keys, target_digest: str, *, with_scores: bool) -> dict[str, Any]:
    """The part of the manifest that says what was run."""
    return plain(
        {
            "data": {"features": keys.features, "target": target_digest, "columns": list(keys.columns)},
            "target": {k: v for k, v in _fields(run.target).items() if not isinstance(v, np.ndarray | Passed | None)},
            "plan": _fields(run.plan) | {"splits": len(run.plan), "holdout": run.plan.holdout is not None},
            "models": [describe_model(model, keys.models[model.name]) for model in run.models],
            "metrics": [
                _describe_metric(run, metric, keys.metrics[metric.name], with_scores) for metric in run.metrics
            ],
        }
    )


def describe_model(model: ModelInfo, key: str) -> dict[str, Any]:
    return plain({"key": key, **_fields(model)})


def keyed_models(described: list[dict[str, Any]]) -> list[tuple[ModelInfo, str]]:
    if not all(re.fullmatch(r"[a-z0-9-]+", each["key"]) for each in described):
        raise ValueError("a model's key names its file, and must not lead out of the folder")
    return [(_rebuilt(ModelInfo, each), each["key"]) for each in described]


def keys_in(manifest: dict[str, Any]) -> Keys:
    models = {model.name: key for model, key in keyed_models(manifest["models"])}
    metrics = {each["name"]: each["key"] for each in manifest["metrics"]}
    return Keys(models, metrics, manifest["data"]["features"], manifest["data"]["columns"])


def models_in(manifest: dict[str, Any]) -> tuple[ModelInfo, ...]:
    return tuple(_rebuilt(ModelInfo, model) for model in manifest["models"])


def metrics_in(manifest: dict[str, Any], target: Target) -> tuple[Metric, ...]:
    of_items = manifest["origin"].get("source") == "item-scores"
    metrics: list[Metric] = []
    for each in manifest["metrics"]:
        metric: Metric
        if each["built_in"]:
            built_in = COST if each["name"] == COST.name else BUILT_IN[each["name"]]
            metric = replace(built_in.on(target), needs=each["needs"])
        else:
            metric = _recorded(each, of_items=of_items)
        metrics.append(metric.also_called(*each.get("aliases", ())))
    return tuple(metrics)


def notes_in(manifest: dict[str, Any]) -> tuple[Note, ...]:
    return tuple(Note(note["key"], note["values"]) for note in manifest["notes"])


def write_target(folder: Path, target: Target) -> None:
    arrays = {name: _without_objects(v) for name, v in _fields(target).items() if isinstance(v, np.ndarray)}
    with rewriting(folder / TARGET) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_target(folder: Path, manifest: dict[str, Any]) -> Target:
    with intact(folder / TARGET), (folder / TARGET).open("rb") as file, np.load(file) as arrays:
        return _rebuilt(Target, {**manifest["target"], **arrays})


def write_splits(folder: Path, plan: SplitPlan) -> None:
    splits = [*plan.splits, *([plan.holdout] if plan.holdout else [])]
    trains = [split.listed_train for split in splits]
    with rewriting(folder / SPLITS) as file, zipfile.ZipFile(file, "w") as archive:
        _write_end_to_end(archive, "test", [split.test for split in splits])
        _write_end_to_end(archive, "test_sizes", [np.array([len(split.test) for split in splits])])
        _write_end_to_end(archive, "train", [rows for rows in trains if rows is not None])
        # -1 stands for all the other rows, in order.
        train_sizes = np.array([-1 if rows is None else len(rows) for rows in trains])
        _write_end_to_end(archive, "train_sizes", [train_sizes])


def read_splits(folder: Path, manifest: dict[str, Any], n_rows: int) -> SplitPlan:
    with intact(folder / SPLITS), (folder / SPLITS).open("rb") as file, np.load(file) as arrays:
        sizes = arrays["train_sizes"]
        tests = np.split(arrays["test"], np.cumsum(arrays["test_sizes"])[:-1])
        trains = np.split(arrays["train"], np.cumsum(np.maximum(sizes, 0))[:-1])
        splits = [Split(n_rows, a, None if size < 0 else b) for a, b, size in zip(tests, trains, sizes, strict=True)]
        described = manifest["plan"]
        holdout = splits.pop() if described["holdout"] else None
        return _rebuilt(SplitPlan, described | {"splits": splits[: described["splits"]], "holdout": holdout})


def _write_end_to_end(archive: zipfile.ZipFile, name: str, parts: list[Array]) -> None:
    """As `np.savez` would write their concatenation, which is never made."""
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        header = {"descr": "<i4", "fortran_order": False, "shape": (sum(map(len, parts)),)}
        np.lib.format.write_array_header_1_0(member, header)
        for part in parts:
            member.write(np.ascontiguousarray(part, "<i4").data)


def _without_objects(values: Array) -> Array:
    """NumPy would pickle them."""
    if not values.dtype.hasobject:
        return values
    typed = np.array(values.tolist())
    return typed.astype(str) if typed.dtype.hasobject else typed


def _describe_metric(run: Run, metric: Metric, key: str, with_scores: bool) -> dict[str, Any]:
    described: dict[str, Any] = {"name": metric.name, "key": key, "built_in": isinstance(metric, BuiltInMetric)}
    described |= {"higher_is_better": metric.higher_is_better, "needs": metric.needs, "aliases": metric.aliases}
    if not described["built_in"]:
        described |= {"ranks": metric.traits.ranks, "is_total": metric.traits.is_total}
    if with_scores and not described["built_in"]:
        # Its function is not stored, so what it gave is, pooled scores included.
        scores = np.vstack([*([run.holdout.scores(metric)] if run.holdout else []), run.scores(metric)])
        described["first_split"] = HOLDOUT if run.holdout else 0
        described["scores"] = {name: encode_scores(column) for name, column in zip(run.names, scores.T, strict=True)}
    return described


def _recorded(described: dict[str, Any], *, of_items: bool) -> RecordedMetric:
    name, needs = described["name"], described["needs"]
    scores = {
        model: dict(enumerate(map(float, values), described["first_split"]))
        for model, values in described.get("scores", {}).items()
    }
    traits = Traits(
        ranks=described.get("ranks", False),
        is_total=described.get("is_total", False),
        feels_class_mix=needs == "prediction",
    )
    if of_items and name in BUILT_IN:
        traits = BUILT_IN[name].traits
    return RecordedMetric(
        name, higher_is_better=described["higher_is_better"], needs=needs, traits=traits, scores=scores
    )


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _rebuilt(kind: Any, values: dict[str, Any]) -> Any:
    """A field that the file lacks keeps its default, so a later release can add one and still read old runs."""
    known = {field.name: values[field.name] for field in fields(kind) if field.name in values}
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in known.items()})
