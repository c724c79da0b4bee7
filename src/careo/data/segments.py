"""A column's values as segments of the rows: its commoner levels, or bands of its numbers or dates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Bools, Floats, Ints
from careo.core.dataset import Column
from careo.core.plain import Note
from careo.data.column_names import is_identifying
from careo.data.columns import as_categories, as_numbers
from careo.inference.segments import FEWEST_ROWS
from careo.render.translator import LANGUAGES, Translator

_BANDS = 4
_MOST_LEVELS = 30
_MOST_WHOLE_NUMBERS, _MOST_OTHER_NUMBERS = 24, 10
"""With more distinct values than these, numbers are cut into bands."""
_FEWEST_ROWS_TO_NAME = 5
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Segments:
    codes: Ints
    """Each row's segment, from 0."""
    labels: list[Note]
    is_anonymous: bool = False
    """Whether the labels are only numbers, since the values may say who a row is about."""


def segments_of(values: "pd.Series[Any]", column: Column) -> Segments:
    """Rows without a value are a segment too."""
    is_anonymous = is_identifying(column)
    if column.role in ("number", "date") and not is_anonymous:
        codes, labels = _of_numbers(as_numbers(values), are_dates=column.role == "date")
    elif isinstance(values.dtype, pd.CategoricalDtype):
        used = values.cat.remove_unused_categories().cat
        codes, labels = _pooled(used.codes.to_numpy(np.intp), used.categories, is_anonymous=is_anonymous)
    else:
        codes, levels = as_categories(values)
        codes, labels = _pooled(codes, levels, is_anonymous=is_anonymous)
    if (missing := codes < 0).any():
        codes, labels = np.where(missing, len(labels), codes), [*labels, Note("segments.missing")]
    return Segments(codes, labels, is_anonymous)


def _of_numbers(numbers: Floats, *, are_dates: bool) -> tuple[Ints, list[Note]]:
    codes, distinct = pd.factorize(numbers, sort=True)
    most = _MOST_OTHER_NUMBERS if are_dates or (distinct != distinct.round()).any() else _MOST_WHOLE_NUMBERS
    sizes = np.bincount(codes[codes >= 0])
    # A few values that are all rare, as in a small table, say more in bands than in one pool.
    if len(distinct) <= _BANDS or (len(distinct) <= most and np.median(sizes) >= FEWEST_ROWS):
        return _pooled(codes, _as_texts(distinct, are_dates=are_dates))
    # Equal values stay together: each goes to the band that holds its middle row.
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    _, firsts, band = np.unique((middles * _BANDS).astype(int), return_index=True, return_inverse=True)
    lasts = np.append(firsts[1:], len(distinct)) - 1
    ends = _as_texts(distinct[np.column_stack([firsts, lasts]).ravel()], are_dates=are_dates)
    labels = []
    for place, (low, high) in enumerate(zip(ends[::2], ends[1::2], strict=True)):
        # The outer bands are open: their far ends are the values of single rows, and new rows may lie beyond them.
        if low == high:
            labels.append(_level(low))
        elif place == 0:
            labels.append(Note("segments.lowest", {"high": high}))
        elif place == len(firsts) - 1:
            labels.append(Note("segments.highest", {"low": low}))
        else:
            labels.append(Note("segments.band", {"low": low, "high": high}))
    return np.append(band, -1)[codes], labels


def _pooled(codes: Ints, levels: Any, *, is_anonymous: bool = False) -> tuple[Ints, list[Note]]:
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))
    is_kept = _commonest(sizes, FEWEST_ROWS)
    if is_kept.sum() < 2 or is_kept.sum() == len(levels) - 1:
        # A pool of one level is no larger than that level, and a pool of nearly all says nothing.
        is_kept = _commonest(sizes, _FEWEST_ROWS_TO_NAME)
    kept: Ints = np.flatnonzero(is_kept)
    if is_anonymous:
        # In the order of the rows, since the order of the values would hint at them.
        seen = pd.unique(codes[codes >= 0])
        kept = seen[is_kept[seen]]
        labels = [Note("segments.anonymous", {"number": number}) for number in range(1, len(kept) + 1)]
    else:
        labels = [_level(str(levels[level])) for level in kept]
    segment_of_level = np.full(len(levels), len(kept))
    segment_of_level[kept] = np.arange(len(kept))
    if n_rare := len(levels) - len(kept):
        labels.append(Note("segments.rare", {"count": n_rare}))
    return np.append(segment_of_level, -1)[codes], labels


def _level(text: str) -> Note:
    """In quotes if it would be invisible, or could be taken for one of our own labels."""
    is_unclear = not text.strip() or any(text == Translator(lang)("segments.missing") for lang in LANGUAGES)
    return Note("segments.level", {"value": f'"{text}"' if is_unclear else text})


def _commonest(sizes: Ints, fewest_rows: int) -> Bools:
    is_kept = sizes >= fewest_rows
    is_kept[np.argsort(-sizes, kind="stable")[_MOST_LEVELS:]] = False
    return is_kept


def _as_texts(values: Floats, *, are_dates: bool) -> list[str]:
    """With the fewest digits that keep them apart."""
    if are_dates:
        times = np.round(values * _SECONDS_IN_A_DAY).astype("M8[s]")
        return np.datetime_as_string(times, unit="s" if (values % 1).any() else "D").tolist()
    for digits in range(4, 18):
        texts = [
            f"{value:z.0f}" if 1000 <= abs(value) < 1e15 and digits == 4 else f"{value:z.{digits}g}" for value in values
        ]
        if len(set(texts)) == len(set(values.tolist())):
            break
    return texts
