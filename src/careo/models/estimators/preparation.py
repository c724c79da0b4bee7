"""From a table as users have it to complete numbers. All that is learned is learned from the training rows."""

from dataclasses import dataclass, field
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import check_is_fitted

from careo.core.arrays import Array, Floats, Ints
from careo.data.columns import as_numbers

_DAY = 86_400
_SECONDS_IN_A_CYCLE = (365.2425 * _DAY, 7 * _DAY, _DAY)
_FEWEST_ROWS_OF_MANY_LEVELS = 10
_OTHER = -1
"""The code of rare and unseen levels."""


@dataclass(frozen=True)
class Readings:
    """The number that each text stands for. Whether 03/04 is in March may not show in one split's rows alone."""

    by_column: dict[int, dict[Any, float]] = field(repr=False)

    def __sklearn_clone__(self) -> Self:
        return self

    def numbers(self, position: int, texts: list[Any]) -> Floats:
        """Texts of new rows are read together with the known ones, and so in the same way."""
        known = self.by_column[position]
        if unseen := [text for text in texts if text is not None and text not in known]:
            read = as_numbers(pd.Series([*known, *unseen], dtype=object))[len(known) :]
            known = known | dict(zip(unseen, read.tolist(), strict=True))
        return np.array([known.get(text, np.nan) for text in texts])


class Preparation(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Imputes, encodes and scales the columns at the given positions, and leaves out the rest.

    A missing number becomes the median, beside an indicator that it was missing. A date becomes the time itself and
    its place in the year, week and day. A category becomes indicators, which are not scaled: that would make a rare
    level a far outlier. Of more than `most_levels` levels the rare ones are pooled, and if too many remain, each
    becomes its cross-fitted mean of the target.
    """

    def __init__(
        self,
        numbers: tuple[int, ...] = (),
        categories: tuple[int, ...] = (),
        dates: tuple[int, ...] = (),
        *,
        scale: bool = True,
        most_levels: int = 100,
        for_classes: bool = False,
        readings: Readings | None = None,
    ) -> None:
        self.numbers, self.categories, self.dates = numbers, categories, dates
        self.scale, self.most_levels, self.for_classes = scale, most_levels, for_classes
        self.readings = readings

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        columns = _columns(X)
        self.levels_, self.marked_, self.many_, codes = [], {}, [], []
        for i, position in enumerate(self.categories):
            own, levels = _factorised(columns[position])
            counts = np.bincount(own)
            kept = counts >= (_FEWEST_ROWS_OF_MANY_LEVELS if len(levels) > self.most_levels else 1)
            self.levels_.append({levels[code]: code for code in np.flatnonzero(kept).tolist()})
            codes.append(np.where(kept[own], own, _OTHER))
            if kept.sum() > self.most_levels:
                self.many_.append(i)
            elif len(levels) > 2:
                self.marked_[i] = np.flatnonzero(kept)
            else:
                # One indicator says all. It marks the rarer level, so an unseen one counts as the usual.
                self.marked_[i] = np.argsort(-counts, kind="stable")[1:]
        numbers = self._numbers(columns)
        self.target_encoder_ = None
        if self.many_:
            kind = "auto" if self.for_classes else "continuous"
            self.target_encoder_ = TargetEncoder(target_type=kind, cv=KFold(5, shuffle=True, random_state=0))
            numbers = np.hstack([numbers, self.target_encoder_.fit_transform(self._of_many_levels(codes), y)])
        self._learn_numbers(numbers)
        return self._joined(numbers, codes)

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "levels_")
        columns, codes = _columns(X), []
        for position, known in zip(self.categories, self.levels_, strict=True):
            own, levels = _factorised(columns[position])
            codes.append(np.array([known.get(level, _OTHER) for level in levels])[own])
        numbers = self._numbers(columns)
        if self.target_encoder_ is not None:
            numbers = np.hstack([numbers, self.target_encoder_.transform(self._of_many_levels(codes))])
        return self._joined(numbers, codes)

    def for_many_splits(self, X: Any) -> tuple[Self, Floats]:
        """The table with its texts, dates and levels as numbers, and a preparation that makes the same of that.

        Nothing is learned here: a level's number is only a name for it.
        """
        columns = _columns(X)
        numbers = [self._as_numbers(columns, position) for position in (*self.numbers, *self.dates)]
        codes = []
        for position in self.categories:
            own, levels = _factorised(columns[position])
            codes.append(np.where(own == len(levels) - 1, np.nan, own) if levels[-1] is None else own)
        dates_from, levels_from = len(self.numbers), len(numbers)
        twin = clone(self).set_params(
            numbers=tuple(range(dates_from)),
            dates=tuple(range(dates_from, levels_from)),
            categories=tuple(range(levels_from, levels_from + len(codes))),
            readings=None,
        )
        return twin, np.array([*numbers, *codes], dtype=np.float64).T

    def sources(self) -> Ints:
        """For each column that it gives, the position of the one that it was made from."""
        numbers = [*self.numbers, *np.repeat(self.dates, 1 + 2 * len(_SECONDS_IN_A_CYCLE))]
        if self.target_encoder_ is not None:
            means_of_each = len(self.target_encoder_.encodings_) // len(self.many_)
            numbers += np.repeat([self.categories[i] for i in self.many_], means_of_each).tolist()
        indicators = [self.categories[i] for i, marked in self.marked_.items() for _ in marked]
        return np.array([*(numbers[i] for i in (*self.varies_, *self.incomplete_)), *indicators], dtype=np.intp)

    def _numbers(self, columns: list[Any]) -> Floats:
        parts = [self._as_numbers(columns, position) for position in self.numbers]
        for position in self.dates:
            parts += _calendar(self._as_numbers(columns, position))
        return np.array(parts).reshape(len(parts), len(columns[0])).T

    def _as_numbers(self, columns: list[Any], position: int) -> Floats:
        if self.readings is None or position not in self.readings.by_column:
            return _as_floats(columns[position])
        codes, texts = _factorised(columns[position])
        return self.readings.numbers(position, texts)[codes]

    def _of_many_levels(self, codes: list[Ints]) -> Array:
        return np.column_stack([codes[i] for i in self.many_])

    def _learn_numbers(self, numbers: Floats) -> None:
        missing = np.isnan(numbers)
        self.varies_ = np.flatnonzero(np.fmax.reduce(numbers) > np.fmin.reduce(numbers))
        self.incomplete_ = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
        numbers, missing = numbers[:, self.varies_], missing[:, self.varies_]
        self.medians_ = np.array([np.median(column[~gaps]) for column, gaps in zip(numbers.T, missing.T, strict=True)])
        filled = np.where(missing, self.medians_, numbers)
        self.centres_ = filled.mean(axis=0) if self.scale else 0.0
        self.spreads_ = filled.std(axis=0) if self.scale else 1.0

    def _joined(self, numbers: Floats, codes: list[Ints]) -> Floats:
        varying = numbers[:, self.varies_]
        scaled = (np.where(np.isnan(varying), self.medians_, varying) - self.centres_) / self.spreads_
        indicators = (codes[i] == marked[:, None] for i, marked in self.marked_.items())
        # Column after column in memory, which is how trees read a table.
        joined = np.ascontiguousarray(np.vstack([scaled.T, np.isnan(numbers[:, self.incomplete_]).T, *indicators])).T
        # Estimators refuse a table without columns; from a constant they learn the average, which is right.
        return joined if joined.size else np.zeros((len(numbers), 1))


def _columns(X: Any) -> list[Any]:
    if isinstance(X, np.ndarray):
        return list(X.T)
    frame = X if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True).to_pandas()
    return [column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array for _, column in frame.items()]


def _factorised(column: Any) -> tuple[Ints, list[Any]]:
    """Each row's code, and the levels in order of appearance. Missing is a level too, None."""
    try:
        codes, uniques = pd.factorize(column)
    except TypeError:  # Lists and dicts, as JSON and Parquet can hold, do not hash.
        codes, uniques = pd.factorize(pd.Series(column).map(str, na_action="ignore"))
    levels = uniques.tolist()
    if codes.min() >= 0:
        return codes, levels
    return np.where(codes < 0, len(levels), codes), [*levels, None]


def _as_floats(column: Any) -> Floats:
    """Dates as days since 1970, on the local clock."""
    if column.dtype.kind == "M":
        return (pd.DatetimeIndex(column).tz_localize(None).to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    if isinstance(column, np.ndarray):
        return column.astype(np.float64)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def _calendar(days: Floats) -> list[Floats]:
    """The time, and each cycle as a point on a circle, where December is near January."""
    # Rounded, so that equal times of day are exactly equal and a column that does not vary is seen not to.
    seconds, parts = np.round(days * _DAY), [days]
    for length in _SECONDS_IN_A_CYCLE:
        angle = 2 * np.pi * (seconds % length / length)
        parts += [np.sin(angle).round(12), np.cos(angle).round(12)]
    return parts
