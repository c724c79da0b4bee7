"""A run's splits, predictions and scores as tables that any language reads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from careo.comparison.result import Comparison, run_of
from careo.core.arrays import Array, Bools, Ints
from careo.core.errors import InputError
from careo.core.files import replacing
from careo.core.names import examples, quoted
from careo.core.seeding import resolve_seed
from careo.core.splits import HOLDOUT, SplitPlan
from careo.core.target import Target, Task
from careo.data.intake import make_dataset
from careo.data.plans.choose import make_plan
from careo.outside.importing import known_rows
from careo.outside.models import NOT_RUN
from careo.outside.rows import EXPORTED
from careo.outside.sheet import Sheet, open_sheet
from careo.render.literal import spreadsheet_text
from careo.store.run import Run

File: TypeAlias = str | PathLike[str]

_LINES_AT_ONCE = 1_000_000


def export(
    result: Comparison | File,
    *,
    splits: File | None = None,
    predictions: File | None = None,
    scores: File | None = None,
) -> list[Path]:
    """Write a comparison's splits, predictions or scores as tables.

    Parameters
    ----------
    result : Comparison, str or path
        A comparison, or the folder that stores one.
    splits, predictions, scores : str or path, optional
        A .csv or .parquet file for each table that you want. `from_predictions` reads the first two back.

    Returns
    -------
    list of pathlib.Path
        The files that were written.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=5)
    >>> [path] = careo.export(result, predictions="predictions.csv")
    >>> careo.from_predictions(path).winner().model
    'linear'
    """
    wanted = {"splits": splits, "predictions": predictions, "scores": scores}
    paths = {key: table_path(path) for key, path in wanted.items() if path is not None}
    distinct_files = {path.resolve() for path in paths.values()}
    if not paths or len(distinct_files) < len(paths):
        raise InputError("name a file of its own for each table that you want: splits, predictions or scores.")
    run = run_of(result)
    known = known_rows(run) if paths.keys() != {"scores"} else np.zeros(0, dtype=bool)
    if "splits" in paths:
        plan = run.plan.take([0]) if run.origin.seeds else run.plan
        write_tables(paths["splits"], split_tables(run.target, plan, known))
    if "predictions" in paths:
        write_tables(paths["predictions"], prediction_tables(run))
    if "scores" in paths:
        write_tables(paths["scores"], [score_table(run)])
    return list(paths.values())


def export_splits(
    path: File,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    row: str | None = None,
    groups: Any = None,
    time: Any = None,
    gap: int | None = None,
    sample_weight: Any = None,
    task: Task | None = None,
    positive: Any = None,
    classes: Sequence[Any] | None = None,
    features: Sequence[Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    na: Any = None,
    holdout: tuple[Any, Any] | None = None,
    random_state: int | None = 0,
) -> Path:
    """Write the splits that `compare` would draw, to train on them elsewhere. Nothing is fitted.

    Parameters
    ----------
    path : str or path
        A .csv or .parquet file. It gets the columns `split`, `row`, `set` and `truth`.
    X, y : object
        The data, as in `compare`.
    row : str, optional
        The column of `X` that holds the rows' ids. By default a row's id is its position from 0.
    cv, groups, time, gap, holdout, random_state : optional
        The splits, as in `compare`.
    sample_weight, task, positive, classes, features, drop, categorical, na : optional
        How the data is used, as in `compare`.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_iris
    >>> path = careo.export_splits("splits.csv", *load_iris(return_X_y=True), cv=5)
    >>> list(careo.read_table(path).columns)
    ['split', 'row', 'set', 'truth']
    """
    path = table_path(path)
    data = make_dataset(
        X,
        y,
        task=task,
        positive=positive,
        groups=groups,
        time=time,
        sample_weight=sample_weight,
        features=features,
        drop=drop,
        categorical=categorical,
        classes=classes,
        holdout=holdout,
        na=na,
    )
    plan, target = make_plan(cv, data, seed=resolve_seed(random_state), gap=gap), data.target
    if row is not None:
        frames = [X, *(holdout or ())[:1]]
        target = replace(target, ids=_ids(frames, row, target.row_ids))
    write_tables(path, split_tables(target, plan, np.ones(target.n_rows, dtype=bool)))
    return path


def _ids(frames: list[Any], row: str, positions: Array) -> Array:
    sheets = [open_sheet(frame, "the table") for frame in frames]
    column = pd.concat([sheet.frame[sheet.require(row)] for sheet in sheets]).iloc[positions]
    codes, ids = Sheet(column.to_frame(row), "the table").keys(row)
    if len(ids) < len(codes):
        raise InputError(
            f"the ids in {quoted(row)} repeat: {examples(ids[np.bincount(codes) > 1])}. "
            "Choose a column with one id for each row, or none to use positions."
        )
    return ids[codes]


def table_path(path: str | PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".csv", ".parquet") or path.is_dir():
        raise InputError(f'cannot write a table to "{path}". Name a file that ends with .csv or .parquet.')
    return path


def write_tables(path: Path, tables: Iterable[pa.Table]) -> None:
    """One after another, so that a large export never stands in memory."""
    from pyarrow import csv, parquet

    as_csv, writer = path.suffix.lower() == ".csv", None
    with replacing(path) as partial, partial.open("wb") as file:
        try:
            for table in map(_for_spreadsheets, tables) if as_csv else tables:
                writer = writer or (csv.CSVWriter if as_csv else parquet.ParquetWriter)(file, table.schema)
                writer.write_table(table)
        finally:
            if writer is not None:
                writer.close()


def split_tables(target: Target, plan: SplitPlan, known: Bools) -> Iterator[pa.Table]:
    """Training rows stand in the order in which careo fits them. `known` marks the rows whose truth is."""
    described, used = _rows(target, known), np.zeros(target.n_rows, dtype=bool)
    parts: list[tuple[int, str, Ints]] = []

    def table() -> pa.Table:
        numbers, sets, rows = zip(*parts, strict=True)
        part = np.repeat(np.arange(len(parts)), [len(each) for each in rows])
        lines = described.take(np.concatenate(rows))
        parts.clear()
        return lines.add_column(0, "split", pa.array(numbers).take(part)).add_column(
            2, "set", pa.array(sets).take(part)
        )

    for number in [*range(len(plan)), *([HOLDOUT] if plan.holdout else [])]:
        if len(parts) * target.n_rows > 2 * _LINES_AT_ONCE:
            yield table()
        split = plan.numbered(number)
        for side, rows in (("train", split.train), ("test", split.test)):
            parts.append((number, side, rows))
            used[rows] = True
    parts.append((0, "unused", np.flatnonzero(~used)))
    yield table()


def prediction_tables(run: Run) -> Iterator[pa.Table]:
    """One for each model. A split on which it failed has the reason in place of predictions."""
    parts, seeds = [run, *([run.holdout] if run.holdout else [])], run.origin.seeds
    described = _rows(run.target, np.ones(run.target.n_rows, dtype=bool))
    pieces = (piece.predictions for name in run.names for piece in run.store.pieces(name))
    kinds = {kind for each in pieces if each for kind, values in vars(each).items() if values is not None}
    reasons = {(each.model, split): each.message for each in run.incidents("failure") for split in each.splits}
    is_complete = all(part.completed.all() for part in parts)
    # Models may have different numbers of seeds, which is no gap.
    has_gaps = bool(reasons) or not (seeds or is_complete)
    for name in run.names:
        for part in parts:
            split = np.repeat(np.arange(len(part.plan)), part.plan.test_sizes)
            numbers, completed = np.array(part.split_numbers), part.completed[:, run.index(name)]
            lines = described.take(part.plan.test_rows)
            columns = {"model": pa.repeat(name, len(split)), "seed" if seeds else "split": numbers[split]}
            columns |= {"row": lines["row"], **_predicted(part, name, ~completed[split], kinds)}
            columns |= {key: lines[key] for key in lines.column_names[1:]}
            why = [
                None if done else reasons.get((name, n), NOT_RUN) for n, done in zip(numbers, completed, strict=True)
            ]
            if has_gaps:
                columns["failure"] = pa.array(why, pa.string()).take(split)
            table = pa.table(columns)
            if seeds:
                was_run = np.array([each != NOT_RUN for each in why])
                table = table.filter(was_run[split])
            yield table


def score_table(run: Run) -> pa.Table:
    """Splits by models, for each metric in turn."""
    labels = {
        "metric": np.repeat([metric.name for metric in run.metrics], len(run.plan)),
        "higher_is_better": np.repeat([metric.higher_is_better for metric in run.metrics], len(run.plan)),
        "split": np.tile(run.split_numbers, len(run.metrics)),
    }
    scores = np.concatenate([run.scores(metric) for metric in run.metrics])
    columns = [*map(pa.array, labels.values()), *(pa.array(own, mask=np.isnan(own)) for own in scores.T)]
    return pa.table(columns, names=[*labels, *run.names])


def _rows(target: Target, known: Bools) -> pa.Table:
    described = {"truth": target.decode(target.y), **{name: getattr(target, key) for key, name in EXPORTED.items()}}
    columns = {name: pa.array(values, mask=~known) for name, values in described.items() if values is not None}
    return pa.table({"row": target.row_ids, **columns})


def _predicted(run: Run, model: str, absent: Bools, kinds: set[str]) -> dict[str, Any]:
    predictions, classes = run.predictions(model), run.target.classes
    columns = {"prediction": pa.array(run.target.decode(predictions.value), mask=absent)}
    for prefix, kind in (("proba", "probability"), ("score", "decision")):
        if kind in kinds and classes is not None:
            values: Array | None = getattr(predictions, kind)
            for i, label in enumerate(classes):
                own = np.full(len(absent), np.nan) if values is None else values[:, i].astype(np.float64)
                columns[f"{prefix}_{label}"] = pa.array(own, mask=absent | np.isnan(own))
    return columns


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = []
    for column in table.columns:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            coded = column.combine_chunks().dictionary_encode()
            column = pa.array(list(map(spreadsheet_text, coded.dictionary.to_pylist())), pa.string()).take(
                coded.indices
            )
        columns.append(column)
    return pa.table(columns, names=list(map(spreadsheet_text, table.column_names)))
