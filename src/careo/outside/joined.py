"""From predictions or per-item scores made elsewhere to a run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Floats, Ints
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.names import examples, quoted
from careo.core.plain import Note
from careo.core.predictions import Predictions
from careo.core.splits import HOLDOUT, SplitPlan
from careo.core.target import Target
from careo.core.threads import in_threads, one_native_thread, threads_for
from careo.outside.models import NOT_RUN, Lines, ModelColumns
from careo.outside.other_tools import in_long_form
from careo.outside.rows import EXPORTED, RowSource
from careo.outside.sheet import Sheet, SheetOptions, locate, open_sheet
from careo.outside.splits import SplitLayout, layout_of_predictions, layout_of_splits, sheet_of_pairs
from careo.store.memory import MemoryStore
from careo.store.origin import Origin
from careo.store.pieces import Piece, Record, Remark, Side
from careo.store.run import Run

ENGINE = "outside"

_SPLIT_NAMES = ("fold", "resample")
_ROW_NAMES = ("id", "row_id", "item", "item_id", "index", "idx")


@dataclass(frozen=True, eq=False)
class Tables:
    """What the user brought, joined by row id."""

    tables: Any
    value: str
    """What the long form calls its column of results."""
    row: str
    named: dict[str, str | None]
    """The columns of `y`, `groups`, `time` and `weights`."""
    splits: Any = None
    """A run, a table or its file, (train, test) pairs, or None."""
    data: Any = None
    options: SheetOptions | None = None

    @cached_property
    def lines(self) -> Lines:
        sources = self.tables if isinstance(self.tables, list | tuple) else [self.tables]
        if not sources:
            raise InputError("no table was given.")
        reserved = [self.row, *filter(None, self.named.values()), *EXPORTED.values()]
        sheets = (self._open(each, "the table", self.options) for each in sources)
        if self.value == "prediction":
            sheets = (in_long_form(sheet, str(self.named["y"]), reserved) for sheet in sheets)
        parts = [Lines(self._with_our_names(sheet), self.value, reserved) for sheet in sheets]
        if len(parts) == 1:
            return parts[0]
        for part in parts:
            part.sheet.require(self.row)
        frames = [part.as_long(name) for part, name in zip(parts, _model_names(sources), strict=True)]
        return Lines(Sheet(pd.concat(frames, ignore_index=True), "the stacked tables"), self.value, reserved)

    @cached_property
    def layout(self) -> SplitLayout:
        if isinstance(self.splits, Run):
            layout = SplitLayout.of_run(self.splits)
        elif self._splits is not None:
            layout = layout_of_splits(*self._splits)
        else:
            layout = layout_of_predictions(self.lines.sheet, self._keys)
            if len(layout.plan) > 1 and (self.named.get("time") or self.lines.sheet.find(EXPORTED["time"])):
                raise InputError(
                    "with rows in time order, the predictions do not show what each split was trained on. "
                    "Give the splits with --splits (splits= in Python)."
                )
            return layout
        sheet = self.lines.sheet
        if layout.plan.holdout and not _names_the_holdout(sheet):
            return SplitLayout(layout.ids, layout.labels[:-1], replace(layout.plan, holdout=None))
        return layout

    @cached_property
    def sources(self) -> list[RowSource]:
        """The tables that may describe the rows. The first that has a column is believed."""
        sources = [RowSource(self.lines.sheet, self.layout.rows_of(self.lines.sheet, self._keys))]
        if self._splits is not None:
            sources.insert(0, RowSource(self._splits[0], self._splits[1][0]))
        if self.data is not None:
            sheet = self._open(self.data, "the data")
            codes, ids = sheet.keys(self.row) if sheet.find(self.row) else (np.arange(len(sheet.frame)),) * 2
            if len(absent := self.layout.ids[locate(self.layout.ids, ids) < 0]):
                raise InputError(
                    f"{sheet.name} lacks rows {examples(absent)}. Its rows are known by its column "
                    f"{quoted(self.row)} or, without one, by their position from 0."
                )
            rows = locate(ids, self.layout.ids)[codes]
            sources.insert(0, RowSource(Sheet(sheet.frame[rows >= 0], sheet.name), rows[rows >= 0]))
        return sources

    def entries(self) -> Iterable[ModelColumns]:
        first = self.tables[0] if isinstance(self.tables, list | tuple) else self.tables
        return self.lines.entries(self.layout, self.sources[-1].rows, _model_names([first])[0])

    def notes(self) -> list[Note]:
        plan, notes = self.layout.plan, []
        if self.lines.ignored:
            notes.append(Note("outside.ignored", {"columns": examples(self.lines.ignored)}))
        if self.splits is None and len(plan) > 1 and plan.test_sizes.min() < plan.n_rows:
            notes.append(Note("outside.other_rows", {"rows": plan.n_rows}))
        return notes

    @cached_property
    def _keys(self) -> tuple[Ints, Array]:
        sheet = self.lines.sheet
        # Where one line holds the truth and every model's result, and no other table is involved, nothing is joined.
        alone = self._is_alone and not any(map(sheet.find, ("model", "split", "seed")))
        if alone and self.row == "row" and not sheet.find("row"):
            return (np.arange(len(sheet.frame)),) * 2
        if not sheet.find(self.row):
            raise InputError(
                f"no column {quoted(self.row)} in {sheet.name}. Rows are joined by id, never by position: "
                "add that column, or name yours with --id (row= in Python)."
            )
        return sheet.keys(self.row)

    @cached_property
    def _splits(self) -> tuple[Sheet, tuple[Ints, Array]] | None:
        given = self.splits
        if given is None or isinstance(given, Run):
            return None
        if isinstance(given, str | PathLike | dict) or hasattr(given, "columns"):
            sheet = self._open(given, "the splits")
            # Exported splits describe the rows under careo's names, whatever the user's tables call them.
            ours = {"y": "truth", **EXPORTED}
            theirs = {ours[key]: name for key, name in self.named.items() if name and not sheet.find(name)}
            sheet = Sheet(sheet.frame.rename(columns=theirs), sheet.name)
        elif isinstance(given, Iterable):
            sheet = sheet_of_pairs(given)
        else:
            raise InputError(
                "splits takes a comparison, a table of split, row and set, or (train, test) pairs; got a "
                f"{type(given).__name__}. For a splitter, pass list(cv.split(X, y))."
            )
        return sheet, sheet.keys("row" if sheet.find("row") else self.row)

    def _with_our_names(self, sheet: Sheet) -> Sheet:
        """An `id` column stands for `row` only where no other table could mean something else by it."""
        others = {"split": _SPLIT_NAMES, "row": _ROW_NAMES if self.row == "row" and self._is_alone else ()}
        taken = [sheet.find(name) for name in self.named.values()]
        for ours, names in others.items():
            found = [name for name in map(sheet.find, names) if name and name not in taken]
            if found and not sheet.find(ours):
                sheet = Sheet(sheet.frame.rename(columns={found[0]: ours}), sheet.name)
        return sheet

    @property
    def _is_alone(self) -> bool:
        return self.splits is None and self.data is None

    def _open(self, source: Any, what: str, options: SheetOptions | None = None) -> Sheet:
        keys = filter(None, (self.row, self.named["groups"], *_ROW_NAMES))
        return open_sheet(source, what, keys, options)


def _names_the_holdout(sheet: Sheet) -> bool:
    if not sheet.find("split"):
        return False
    _, sorted_labels = sheet.keys("split")
    return bool(sorted_labels[0] == HOLDOUT)


@one_native_thread()
def outside_run(
    tables: Tables, target: Target, metrics: tuple[Metric, ...], read: Callable[[ModelColumns], Predictions]
) -> Run:
    """`read` checks and converts one model's columns."""
    layout, store, entries = tables.layout, MemoryStore(spill=False), list(tables.entries())
    samples = [Sample(target, split.test, np.ones(len(split.test))) for split in layout.whole.splits]

    def piece_of(entry: ModelColumns) -> Piece:
        return _piece(entry, read(entry) if entry.splits else None, samples, metrics)

    # A user's own metric need not be safe in threads.
    built_in = all(isinstance(metric, BuiltInMetric) for metric in metrics)
    store.write(list(in_threads(piece_of, entries, threads_for(target.n_rows) if built_in else 1)))
    names = [entry.name for entry in entries]
    n_seeds = 1
    if len(layout.whole) == 1:
        # On one test set, each training seed counts as a split.
        n_seeds = max(len(entry.splits) + len(entry.failures) for entry in entries)
    plan = SplitPlan(layout.plan.splits * n_seeds) if n_seeds > 1 else layout.plan
    origin = Origin("predictions", seeds=n_seeds > 1)
    return Run(target, plan, metrics, tuple(map(ModelInfo, names)), store, tuple(tables.notes()), origin)


def _piece(
    entry: ModelColumns, predictions: Predictions | None, samples: list[Sample], metrics: tuple[Metric, ...]
) -> Piece:
    whole, has_holdout = entry.layout.whole, entry.layout.plan.holdout is not None

    def number(position: int) -> int:
        return HOLDOUT if has_holdout and position == len(whole) - 1 else position

    samples = [samples[position % len(whole)] for position in entry.splits]
    offsets = tuple(np.cumsum([0, *(len(sample.rows) for sample in samples)]).tolist())
    remarks = tuple(Remark(number(i), "failure", text) for i, text in entry.failures.items() if text != NOT_RUN)
    record = Record(tuple(map(number, entry.splits)), offsets, ENGINE, remarks=remarks)
    if predictions is None:
        return Piece(entry.name, record, None)
    parts = [predictions.at(slice(start, stop)) for start, stop in pairwise(offsets)]
    scores: dict[tuple[Side, str], Floats] = {
        ("test", metric.name): np.array(list(map(metric.score, samples, parts))) for metric in metrics
    }
    return Piece(entry.name, replace(record, scores=scores), predictions)


def _model_names(sources: Sequence[Any]) -> list[str]:
    """For tables that do not name their model: the file's name, or its folder's where that alone differs."""
    if not all(isinstance(each, str | PathLike) for each in sources):
        return ["model"] if len(sources) == 1 else [f"model {i + 1}" for i in range(len(sources))]
    paths = [Path(each) for each in sources]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [path.parent.name or path.stem for path in paths]
