"""Splits, predictions and scores as files for other tools."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from careo.api.comparison import Comparison
from careo.api.outside import known_rows, run_of
from careo.core.arrays import Array
from careo.core.errors import InputError
from careo.core.seeding import resolve_seed
from careo.planning.plans import make_plan
from careo.reading.intake import make_dataset
from careo.reading.names import quoted
from careo.reading.sheet import Sheet, examples, open_sheet
from careo.report.export import prediction_tables, score_table, split_tables, table_path, write_tables

File: TypeAlias = str | PathLike[str]


def export(
    result: Comparison | File,
    *,
    splits: File | None = None,
    predictions: File | None = None,
    scores: File | None = None,
) -> list[Path]:
    """Write a comparison's tables to the .csv or .parquet files named. `from_predictions` reads the first two back."""
    wanted = {"splits": splits, "predictions": predictions, "scores": scores}
    paths = {key: table_path(path) for key, path in wanted.items() if path is not None}
    if not paths or len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError("name a file of its own for each table that you want: splits, predictions or scores.")
    run = run_of(result)
    known = known_rows(run) if paths.keys() != {"scores"} else np.zeros(0, dtype=bool)
    if "splits" in paths:
        plan = run.plan.take([0]) if run.origin.get("seeds") else run.plan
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
    gap: int | None = None,
    random_state: int | None = 0,
    **about_data: Any,
) -> Path:
    """Write the splits that `compare` would draw, without fitting anything.

    `row` names a column of ids; by default a row's id is its position from 0. `about_data` takes the arguments of
    `compare` that describe the data, such as `groups`, `time` and `holdout`.
    """
    path, data = table_path(path), make_dataset(X, y, **about_data)
    plan, target = make_plan(cv, data, seed=resolve_seed(random_state), gap=gap), data.target
    if row is not None:
        frames = [X, *(about_data.get("holdout") or ())[:1]]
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
