"""Dates as people write them."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Bools

Order: TypeAlias = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = ("day-first", "month-first", "year-first")

_NAMED = r"[^\W\d]{3,10}\.?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}[-/]\d\d|\d\d/\d{{4}}"
    rf"|(?:\d{{1,2}}(?:[-/ ]| de ))?{_NAMED}(?:[-/ ]|,? | de )\d{{2,4}}|{_NAMED} \d{{1,2}},? \d{{4}})"
    r"(?:(?:T|,? )\d{1,2}[:.]\d\d.*)?"
)
_MONTHS = {
    spelling: month
    for month, spellings in {
        "Jan": "january ene enero", "Feb": "february febrero", "Mar": "march marzo", "Apr": "april abr abril",
        "May": "mayo", "Jun": "june junio", "Jul": "july julio", "Aug": "august ago agosto",
        "Sep": "sept september septiembre", "Oct": "october octubre", "Nov": "november noviembre",
        "Dec": "december dic diciembre",
    }.items()
    for spelling in (month.lower(), *spellings.split())
}  # fmt: skip
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})\b\.?", re.IGNORECASE)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %H.%M.%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z")
_MOST_SPELLINGS = 8

# Dates that reach a few years ahead may be deadlines, and not a century old.
_YEARS_PLANNED_AHEAD, _LONGEST_PLAN = 10, 40


class UnclearCentury(Exception):
    """Years of two digits could be read in more than one way."""


def is_date(text: str) -> bool:
    """Whether it is shaped like a date, in any order."""
    if _DATE.fullmatch(text) is None:
        return False
    return _MONTH.search(text) is not None or re.match(r"[\d/.-]{6}", text) is not None


def mostly_dates(words: Iterable[str]) -> bool:
    shaped = [is_date(word) for word in words]
    return any(shaped) and 2 * sum(shaped) >= len(shaped)


def readings(words: "pd.Series[str]", order: Order | None = None) -> dict[Order, Array]:
    """The readings that fit the most words, NaT standing for the rest. Two are given only if they differ."""
    iso = words.where(words.str.match(r"\d{4}-\d\d"))
    times = _in_utc(iso, "ISO8601")
    rest = np.flatnonzero(np.isnat(times))
    plain = words.iloc[rest].str.replace(",", "").str.replace(" de ", " ")
    if plain.str.contains("[A-Za-z]{3}").any():
        plain = plain.str.replace(_MONTH, lambda match: _MONTHS[match[1].lower()], regex=True)
    found: dict[Order, Array] = {}
    lacking_century: dict[Order, Array] = {}
    for each in (order,) if order else ORDERS[:2]:
        found[each] = times.copy()
        found[each][rest], lacks_century = _parse(plain, each)
        lacking_century[each] = rest[lacks_century]
    fewest = min(np.isnat(each).sum() for each in found.values())
    best = {each: values for each, values in found.items() if np.isnat(values).sum() == fewest}
    for each, values in best.items():
        if len(short := lacking_century[each]):
            values[short] = _with_century(values[short])
    if len(best) == 2 and np.array_equal(best["day-first"], best["month-first"], equal_nan=True):
        return {"day-first": best["day-first"]}
    return best


def _parse(words: "pd.Series[str]", order: Order) -> tuple[Array, Bools]:
    """The times, and which had years of two digits. Finds one word's format at a time, and tries it on all."""
    times = np.full(len(words), np.datetime64("NaT", "us"))
    left, lacks_century = np.arange(len(words)), np.zeros(len(words), dtype=bool)
    for _ in range(_MOST_SPELLINGS):
        if not len(left):
            break
        word = words.iloc[left[0]]
        candidates = _formats(order) if is_date(word) else []
        form = next((form for form in candidates if _fits(word, form)), None)
        if form:
            times[left] = _in_utc(words.iloc[left], form)
            lacks_century[left] = ("%y" in form) & ~np.isnat(times[left])
        left = left[1:][np.isnat(times[left[1:]])]
    return times, lacks_century


def _with_century(times: Array) -> Array:
    """The years go into one stretch, which ends no later than this year."""
    stamps, this_year = pd.DatetimeIndex(times), datetime.now().year
    years = stamps.year.to_numpy()
    # Years before this one, on a dial of a hundred. The stretch is what the widest gap on the dial leaves.
    ages = np.unique((this_year - years) % 100)
    gaps = np.diff(ages, prepend=ages[-1] - 100)
    youngest = ages[gaps.argmax()]
    latest, years_ahead = this_year - youngest, 100 - youngest
    if gaps.argmax() > 0 and gaps.max() < 2 * gaps[0]:
        raise UnclearCentury("they fit no one stretch of years")
    if years_ahead <= _YEARS_PLANNED_AHEAD and 100 - gaps.max() < _LONGEST_PLAN:
        raise UnclearCentury(f"the latest may be {latest} or {latest + 100}")
    wanted = latest - (latest - years) % 100
    for shift in set((wanted - years).tolist()) - {0}:
        moved = wanted - years == shift
        times[moved] = (stamps[moved] + pd.DateOffset(years=shift)).to_numpy()
    return times


@cache
def _formats(order: Order) -> list[str]:
    short = {"day-first": "%d/%m/%y", "month-first": "%m/%d/%y", "year-first": "%y/%m/%d"}[order]
    numeric = ("%Y/%m/%d", short.replace("%y", "%Y"), short)
    days = [form.replace("/", mark) for form in numeric for mark in "/-"]
    # No country writes the month first with points, and 1.2.10 is more often a version than a date.
    days += ["%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y/%m", "%m/%Y", "%b %d %Y"]
    days += [form.replace("/", mark) for form in ("%d/%b/%Y", "%d/%b/%y", "%b/%Y") for mark in " -/"]
    return [day + time for time in _TIMES for day in days]


def _fits(word: str, form: str) -> bool:
    # Python keeps only five compiled formats, so most are ruled out by their punctuation first.
    if any(word.count(mark) != form.count(mark) for mark in "/ "):
        return False
    if form.startswith("%d.%m.%y") and not re.match(r"\d\d\.\d\d\.", word):
        return False
    try:
        datetime.strptime(word, form)
    except ValueError:
        return False
    return True


def _in_utc(words: "pd.Series[str]", form: str) -> Array:
    times = pd.to_datetime(words, format=form, errors="coerce", utc=True, cache=False)
    return times.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
