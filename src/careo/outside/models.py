"""From the lines of a table, long or one column a model, to each model's values in the order of the slots."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Bools, Ints
from careo.core.errors import InputError
from careo.core.names import examples, folded, quoted
from careo.outside.other_tools import require_no_complements, require_rivals
from careo.outside.sheet import ID, UNNAMED, Sheet, distinct
from careo.outside.splits import SplitLayout

BY_CLASS = re.compile(r"(proba|score)_(.+)", re.IGNORECASE | re.DOTALL)
NOT_RUN = "not run"
"""In the `failure` column, for a split that a race spared a model."""


@dataclass(frozen=True, eq=False)
class ModelColumns:
    """One model's lines. Its columns have the names of the long form."""

    name: str
    frame: pd.DataFrame
    splits: list[int]
    """The splits that the lines cover, as positions in the layout; or the seeds, from 0."""
    failures: dict[int, str]
    layout: SplitLayout
    slots: Ints | None = None
    """Each line's slot. None if the lines go through all slots, once for each seed."""

    def refuse(self, faulty: Bools, cause: str, remedy: str) -> None:
        if faulty.any():
            lines = np.flatnonzero(faulty)
            slots = lines % self.layout.n_slots if self.slots is None else self.slots[lines]
            raise InputError(f"{quoted(self.name)} {cause}: {self.layout.describe(slots)}. {remedy}")


@dataclass(frozen=True, eq=False)
class Lines:
    """A table of results. `value` names the long form's column: `prediction` or `score`."""

    sheet: Sheet
    value: str
    reserved: Sequence[str]
    """Columns that describe the row, and so are no model's."""

    @cached_property
    def is_long(self) -> bool:
        by_class = self.value == "prediction" and any(map(BY_CLASS.fullmatch, self._free))
        return by_class or any(map(self.sheet.find, ("model", self.value)))

    @cached_property
    def columns(self) -> dict[str, str]:
        """The columns that hold results, each with its name in the long form."""
        if not self.is_long:
            models = [name for name in self._free if not ID.fullmatch(folded(name))]
            if not models:
                raise InputError(f'{self.sheet.name} needs a "{self.value}" column, or one column for each model.')
            require_rivals(self.sheet, models, self.value if self.value == "prediction" else None)
            if self.value == "prediction":
                require_no_complements(self.sheet, models)
            return dict.fromkeys(models, self.value)
        found = {name: name for name in self._free if self.value == "prediction" and BY_CLASS.fullmatch(name)}
        if self.sheet.find(self.value) or not found:
            found[self.sheet.require(self.value)] = self.value
        return found

    @property
    def ignored(self) -> list[str]:
        return [name for name in self._free if name not in self.columns]

    def as_long(self, name: str) -> pd.DataFrame:
        """To be stacked with other files. `name` is the model's, unless the table gives one."""
        frame = self.sheet.frame.rename(columns={self.sheet.find(each) or each: each for each in self._described})
        if self.is_long:
            long = frame.rename(columns=self.columns)
            return long if "model" in frame else long.assign(model=name)
        kept = [column for column in frame if column not in self.columns]
        return pd.concat([frame[kept].assign(model=each, **{self.value: frame[each]}) for each in self.columns])

    def entries(self, layout: SplitLayout, rows: Ints, name: str) -> Iterator[ModelColumns]:
        sheet, frame = self.sheet, self.sheet.frame
        models: Array = np.zeros(len(rows), dtype=np.intp)
        names = np.array([name])
        if sheet.find("model"):
            models, names = sheet.keys("model", numbers=False)
        titles = np.array([quoted(each) if self.is_long else sheet.name for each in names])
        slots = layout.slots_of(sheet, rows, lambda line: str(titles[models[line]]))
        # A fit is one model with one seed: it has a line for each slot.
        fits, owners = models, cast(Array, np.arange(len(names)))
        if len(layout.whole) == 1 and sheet.find("seed"):
            seeds, known = sheet.keys("seed")
            fits, pairs = distinct(models * len(known) + seeds)
            owners = pairs // len(known)
        lines = _lines_by_slot(fits, slots, layout, titles[owners])
        failure = sheet.find("failure")
        extra = {failure: "failure"} if failure else {}
        for i, model in enumerate(names):
            taken = _compact(lines[owners == i].ravel())
            choices = (
                {str(model): self.columns} if self.is_long else {each: {each: self.value} for each in self.columns}
            )
            for each, columns in choices.items():
                own = frame[[*columns, *extra]].iloc[taken].rename(columns=columns | extra)
                yield _without_failures(each, own, layout)

    @cached_property
    def _described(self) -> list[str]:
        return ["model", "split", "seed", "set", "failure", *self.reserved]

    @cached_property
    def _free(self) -> list[str]:
        taken = set(map(folded, self._described))
        return [n for n in self.sheet.frame.columns if folded(n) not in taken and not UNNAMED.fullmatch(folded(n))]


def _lines_by_slot(fits: Ints, slots: Ints, layout: SplitLayout, names: Array) -> Ints:
    """Fits by slots: the line that holds each prediction. Every fit must fill every slot, once."""
    n_slots = layout.n_slots
    suspects = np.bincount(fits) != n_slots if len(slots) != len(names) * n_slots else None
    if suspects is None:
        lines = np.full(len(slots), -1, dtype=np.int32)
        lines[fits * n_slots + slots] = np.arange(len(slots), dtype=np.int32)
        suspects = lines.reshape(len(names), n_slots).min(axis=1) < 0
        if not suspects.any():
            return lines.reshape(len(names), n_slots)
    # Lines that one fit has too many may be why another seems to have too few, so repeats are named first.
    counted = np.bincount(fits)
    fit = int(counted.argmax() if counted.max() > n_slots else suspects.argmax())
    counts = np.bincount(slots[fits == fit], minlength=n_slots)
    if counts.max() > 1:
        raise InputError(
            f"{names[fit]} has repeated rows: {layout.describe(np.flatnonzero(counts > 1))}. Keep one line "
            'for each, or tell them apart with a "split" column or, on one test set, a "seed" column.'
        )
    raise InputError(
        f"{names[fit]} is missing rows: {layout.describe(np.flatnonzero(counts == 0))}. "
        f"Each model ({examples([*dict.fromkeys(names)])}) needs a line for every test row."
    )


def _compact(lines: Ints) -> Any:
    """A slice where the lines are already in order, which spares a copy."""
    first, last = lines[0], lines[-1]
    are_consecutive = last - first == len(lines) - 1 and (lines[1:] > lines[:-1]).all()
    return slice(first, last + 1) if are_consecutive else lines


def _without_failures(name: str, frame: pd.DataFrame, layout: SplitLayout) -> ModelColumns:
    n_seeds = len(frame) // layout.n_slots
    splits = list(range(len(layout.whole) * n_seeds))
    if "failure" not in frame:
        return ModelColumns(name, frame, splits, {}, layout)
    split = layout.slot_splits if n_seeds == 1 else np.repeat(splits, layout.n_slots)
    text = frame["failure"].astype("string").fillna("").str.strip()
    failed = text.ne("").to_numpy(bool)
    failures = dict(zip(split[failed].tolist(), text[failed], strict=True))
    kept = np.flatnonzero(~np.isin(split, list(failures)))
    done = [each for each in splits if each not in failures]
    return ModelColumns(name, frame.drop(columns="failure").iloc[kept], done, failures, layout, kept % layout.n_slots)
