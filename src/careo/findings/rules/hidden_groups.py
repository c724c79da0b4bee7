"""An entity with several rows, in a column or a prefix of one, that random splits put on both sides."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from careo.core.arrays import Floats, Ints
from careo.core.dataset import Role
from careo.data.column_names import names_an_entity
from careo.data.columns import as_categories
from careo.data.derived_keys import PART, alone_if_missing, pattern_groups
from careo.findings import pricing
from careo.findings.context import Rule, RuleContext, share_seen_in_training
from careo.findings.finding import Finding
from careo.findings.sample import FeatureSample, as_outputs, level_codes, standardise, within_groups
from careo.findings.wording import Wording

_FEWEST_GROUPS, _MANY_GROUPS, _SMALL_GROUP = 8, 20, 10
_LEAST_CORRELATION = 0.1
_SEPARATORS = "_-./: #"
_MOST_KEYS_EXAMINED = 8
_QUERIES = 300


@dataclass(frozen=True, eq=False)
class _Key:
    position: int
    pattern: str | None
    rows: Ints
    codes: Ints
    correlation: float
    """Of the target, between two rows of one group."""


def check(context: RuleContext) -> Finding | None:
    table = context.table
    # Forward splits are meant to meet the same entities again.
    if context.run.target.time is not None:
        return None
    by_column = [keys for position in _suspects(table) if (keys := _coarsest_first(list(_keys(table, position))))]
    by_column.sort(key=lambda keys: (not names_an_entity(table.names([keys[0].position])[0]), -keys[0].correlation))
    for key in [key for keys in by_column for key in keys[:3]][:_MOST_KEYS_EXAMINED]:
        sign = _sign_of_an_entity(table, key)
        if sign != "name" and key.pattern is None and _describes_given_groups(table, key):
            continue
        if sign and (share := share_seen_in_training(context.run, key.rows, key.codes)) > 0.2:
            return _priced(context, key, sign, share)
    return None


def _suspects(table: FeatureSample) -> list[int]:
    whole = np.all((table.numbers % 1 == 0) | np.isnan(table.numbers), axis=0)
    roles: tuple[Role, ...] = ("category", "text", "identifier")
    return [*table.with_role(*roles), *(p for p, is_whole in zip(table.numeric, whole, strict=True) if is_whole)]


def _coarsest_first(keys: list[_Key]) -> list[_Key]:
    """Splitting by visit still leaks the patient, so of groupings about as strong, the coarsest is the entity."""
    strongest = max((key.correlation for key in keys), default=0)
    return sorted(keys, key=lambda key: (key.correlation < 0.75 * strongest, key.codes.max() / len(key.codes)))


def _keys(table: FeatureSample, position: int) -> Iterator[_Key]:
    """The ways of grouping by this column under which rows of a group have similar targets."""
    is_number = table.columns[position].role == "number"
    rows = table.rows
    column = pd.Series(table.numbers[:, table.numeric.index(position)]) if is_number else table.column(position, rows)
    samples = [(rows, column)]
    if len(rows) < table.data.n_rows and len(np.unique(level_codes(column))) > len(rows) / 2:
        samples.append(_neighbouring_values(table, position, column))
    for rows, column in samples:
        outputs = as_outputs(table.data.target.y[rows], classes=table.data.target.classes is not None)
        for pattern in [None, *([] if is_number else _prefixes(column))]:
            codes = alone_if_missing(level_codes(column)) if pattern is None else pattern_groups(column, pattern)
            sizes = np.bincount(codes)
            repeated = sizes[sizes > 1]
            if len(repeated) < _FEWEST_GROUPS or repeated.sum() < len(rows) / 2 or sizes.max() > len(rows) / 4:
                continue
            correlation, is_clear = within_groups(outputs, codes)
            if is_clear and correlation >= _LEAST_CORRELATION:
                yield _Key(position, pattern, rows, codes, correlation)


def _neighbouring_values(table: FeatureSample, position: int, sample: pd.Series) -> tuple[Ints, pd.Series]:
    """All rows in one stretch of the sorted values: a random sample of a large table breaks up small groups."""
    column = table.column(position)
    if not pd.api.types.is_numeric_dtype(column):
        column, sample = column.astype("string"), sample.astype("string")
    else:
        sample = column.iloc[table.rows]
    ordered = sample.dropna().sort_values()
    first = len(ordered) // 2
    last = min(len(ordered) - 1, first + max(1, len(ordered) * len(table.rows) // table.data.n_rows))
    inside = column.between(ordered.iloc[first], ordered.iloc[last]).to_numpy(dtype=bool, na_value=False)
    rows = np.random.default_rng(table.seed).permutation(np.flatnonzero(inside))[: 2 * len(table.rows)]
    return rows, column.iloc[rows]


def _prefixes(column: pd.Series) -> list[str]:
    """Patterns for the part before a separator, or before a final letter or number."""
    texts = [value for value in column.iloc[:200] if isinstance(value, str)]
    if len(texts) < _FEWEST_GROUPS or len(set(texts)) < _FEWEST_GROUPS or np.mean([len(t) for t in texts]) > 80:
        return []
    patterns = []
    for separator in _SEPARATORS:
        counts = Counter(text.count(separator) for text in texts)
        if counts[0] <= 0.1 * len(texts):
            mark = separator if separator != "." else r"\."
            parts = min(count for count in counts if count)
            patterns += [f"^.*{mark}", *(f"^(.*?{mark}){{{k}}}" for k in range(min(parts, 4), 1, -1))]
            patterns.append(f"^.*?{mark}")
    for pattern, shape in ((r"^\D*\d+", r"\D*\d+[A-Za-z]+\d*"), (r"^\D+", r"[A-Za-z]+\d+")):
        if np.mean([re.fullmatch(shape, text) is not None for text in texts]) >= 0.9:
            patterns.append(pattern)
    return patterns[:8]


def _sign_of_an_entity(table: FeatureSample, key: _Key) -> str | None:
    """An ordinary category also shares its target. An entity shows one more sign."""
    sizes = np.bincount(key.codes)
    groups = np.count_nonzero(sizes > 1)
    if names_an_entity(table.names([key.position])[0]):
        return "name"
    if table.columns[key.position].role == "number" and _acts_as_a_quantity(table, key):
        return None
    recognised, chance = _recognition(table, key)
    if recognised >= (max(0.3, 5 * chance) if groups >= _MANY_GROUPS else max(0.9, 3 * chance)):
        return "features"
    small = groups >= 2 * _MANY_GROUPS and sizes.mean() <= _SMALL_GROUP
    return "size" if key.correlation >= (0.6 if small else 0.98) and groups >= _MANY_GROUPS else None


def _describes_given_groups(table: FeatureSample, key: _Key) -> bool:
    """A patient's age is the same in all their rows, and so looks like an entity only because the patient is one."""
    given = table.data.target.groups
    if given is None:
        return False
    return bool(pd.Series(key.codes).groupby(given[key.rows]).nunique().max() == 1)


def _acts_as_a_quantity(table: FeatureSample, key: _Key) -> bool:
    """Close values of an age or a count have close targets; those of a code do not."""
    values = table.floats([key.position], key.rows)[:, 0]
    outputs = as_outputs(table.data.target.y[key.rows], classes=table.data.target.classes is not None)
    order = np.argsort(values, kind="stable")
    steps = np.square(np.diff(outputs[order], axis=0)).sum(axis=1)
    across = np.diff(values[order]) > 0
    # Between the step within a value and that between any two rows, where does the step to the next value lie?
    return bool(steps[across].mean() < (steps[~across].mean() + 2 * outputs.var(axis=0).sum()) / 2)


def _recognition(table: FeatureSample, key: _Key) -> tuple[float, float]:
    """How often a row's nearest neighbour in the other columns is of its own group, and how often by chance."""
    others = [position for position in table.numeric if position != key.position]
    if not others:
        return 0.0, 1.0
    points: Floats = standardise(table.floats(others, key.rows))
    sizes = np.bincount(key.codes)
    asked = np.flatnonzero(sizes[key.codes] > 1)[:_QUERIES]
    distances = np.square(points).sum(axis=1) - 2 * points[asked] @ points.T
    distances[np.arange(len(asked)), asked] = np.inf
    recognised = key.codes[distances.argmin(axis=1)] == key.codes[asked]
    return float(recognised.mean()), float((sizes[key.codes[asked]] - 1).mean() / (len(points) - 1))


def _priced(context: RuleContext, key: _Key, sign: str, share: float) -> Finding:
    table = context.table
    (name,), column = table.names([key.position]), table.column(key.position)
    groups = alone_if_missing(as_categories(column)[0]) if key.pattern is None else pattern_groups(column, key.pattern)
    price = pricing.resplit(context, [key.position], groups=groups)
    values = {
        "case": "column" if key.pattern is None else "prefix",
        "groups": groups.max() + 1,
        "correlation": key.correlation,
        "sign": sign,
        "share": share,
        "adjacent": np.count_nonzero(np.diff(groups)) < (groups.max() + len(groups)) / 2,
        "option": {"group": name if key.pattern is None else f"{name}{PART}{key.pattern}"},
        "price": price,
    }
    return Finding("hidden-groups", pricing.severity_of(price), [], [name], values)


def _sentences(words: Wording) -> list[str]:
    return [words("found", share=words.say.percent(words.values["share"]))]


RULE = Rule("hidden-groups", "data", check, _sentences, spoils_analyses=True)
