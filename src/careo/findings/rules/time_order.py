"""The rows have an order in time, and random splits train on the future."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.data.column_names import names_a_time, names_an_age, names_an_origin
from careo.data.columns import numbers_of
from careo.data.derived_keys import ROW_ORDER, duplicate_groups
from careo.findings import pricing
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.sample import FeatureSample, as_outputs, level_codes, standardise, within_groups
from careo.findings.wording import Wording

_FEWEST_ROWS, _FEWEST_TIMES = 30, 5
_MOST_ROWS = 50_000
_STRETCHES = 10
_LEAST_DRIFT, _PLAIN_DRIFT = 0.05, 0.2
_MOST_DATES = 5
_MOST_UNDATED = 0.05

_MIRRORED = -0.9


def check(context: RuleContext) -> Finding | None:
    table, target = context.table, context.run.target
    if target.time is not None or target.n_rows < _FEWEST_ROWS:
        return None
    events = _dates_of_events(table)
    # In a register of births, in its own order, a date of birth is the event. Elsewhere it is a feature.
    suspects = events or [p for p in table.with_role("date") if _is_monotonic(numbers_of(table.data.X, p))]
    dates = {p: numbers_of(table.data.X, p) for p in suspects[:_MOST_DATES]}
    dates = {p: days for p, days in dates.items() if _orders_rows(days)}
    if dates:
        # Ties are broken at random, so that the order of the file adds nothing.
        shuffled = np.random.default_rng(table.seed).permutation(target.n_rows)
        drifts = {p: _drift(context, shuffled[np.argsort(days[shuffled], kind="stable")]) for p, days in dates.items()}
        position = max(drifts, key=lambda p: drifts[p])
        finding = _priced(context, "date", [position], dates[position], drifts[position])
        return finding if events or finding is None else replace(finding, severity="info")
    order = np.arange(target.n_rows - table.data.n_holdout)
    if copies := context.finding("duplicate-rows"):
        # A copy beside its original is no drift.
        order = np.sort(np.unique(duplicate_groups(table.data.X, table.data.columns)[order], return_index=True)[1])
    if len(order) < _FEWEST_ROWS or _sorted_by_target_or_group(context, order) or not (drift := _drift(context, order)):
        return None
    # Forward splits also keep most copies apart, so a faint drift would be charged for what the copies cost.
    if copies and copies.severity == "critical" and drift < _PLAIN_DRIFT:
        return None
    sorting = _sorting_columns(table)
    for position in sorting:
        if _names_an_event(table.names([position])[0]) and table.columns[position].role == "number":
            times = numbers_of(table.data.X, position)
            if _orders_rows(times):
                return _priced(context, "column", [position], times, drift)
    # A file sorted by some other feature drifts as that feature does, which has nothing to do with time.
    if sorting and not any(map(_names_an_event, table.names(sorting))):
        return None
    return _priced(context, "rows", [], np.arange(target.n_rows), drift)


def _names_an_event(name: Hashable) -> bool:
    return names_a_time(name) and not names_an_origin(name)


def _dates_of_events(table: FeatureSample) -> list[int]:
    """Without those that describe the subject: by their name, or because an age falls as they rise."""
    ages = table.standardised[:, [names_an_age(name) for name in table.names(table.numeric)]]
    events = []
    for position in table.with_role("date"):
        days = standardise(table.floats([position], table.rows))[:, 0]
        mirrors_an_age = (days @ ages / len(days) < _MIRRORED).any()
        if not names_an_origin(table.names([position])[0]) and not mirrors_an_age:
            events.append(position)
    return events


def _orders_rows(times: Floats) -> bool:
    undated = np.isnan(times)
    return bool(undated.mean() <= _MOST_UNDATED and len(np.unique(times[~undated])) >= _FEWEST_TIMES)


def _drift(context: RuleContext, order: Ints) -> float:
    """How alike rows are that lie close in this order, in their target or the leader's residual; 0 within chance."""
    order = order[:: 1 + len(order) // _MOST_ROWS]
    target = context.run.target
    series = [as_outputs(target.y[order], classes=target.classes is not None)]
    if (residuals := _residuals(context, order)) is not None:
        series.append(residuals)
    strongest = 0.0
    for values in series:
        if target.classes is None:
            values = np.clip(values, *np.quantile(values, [0.02, 0.98]))
        places = np.arange(len(values))
        for stretches in (places * _STRETCHES // len(values), places // 5):
            correlation, is_clear = within_groups(values, stretches)
            if is_clear and correlation >= _LEAST_DRIFT:
                strongest = max(strongest, correlation)
    return strongest


def _residuals(context: RuleContext, order: Ints) -> Floats | None:
    """A strong predictor can drown a drift in the target, but not in what the leader gets wrong."""
    run = context.opening
    if not context.learners or context.is_perfect(context.learners[0].mean) or run.target.n_classes > 2:
        return None
    leader = context.learners[0].name
    residuals, seen = context.row_means(leader, run.target.y[run.plan.test_rows] - run.predictions(leader).value)
    order = order[seen[order]]
    return residuals[order, None] if len(order) >= _FEWEST_ROWS else None


def _sorted_by_target_or_group(context: RuleContext, order: Ints) -> bool:
    target, groups = context.run.target, context.finding("hidden-groups")
    if groups and groups.values["adjacent"]:
        return True
    if target.groups is not None and _comes_in_blocks(target.groups[order]):
        return True
    y = target.y[order]
    if target.classes is not None:
        return bool(np.count_nonzero(np.diff(y)) < 3 * target.n_classes)
    return _is_monotonic(y)


def _sorting_columns(table: FeatureSample) -> list[int]:
    """The features by which the file is sorted."""
    at = np.flatnonzero(table.rows < table.data.n_rows - table.data.n_holdout)
    at = at[np.argsort(table.rows[at])]
    numbers = [p for p, values in zip(table.numeric, table.numbers[at].T, strict=True) if _is_monotonic(values)]
    categories = table.with_role("category")
    return numbers + [p for p in categories if _comes_in_blocks(level_codes(table.column(p, table.rows[at])) + 1)]


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _comes_in_blocks(codes: Ints) -> bool:
    levels = np.count_nonzero(np.bincount(codes))
    return bool(1 < levels <= len(codes) / 2 and np.count_nonzero(np.diff(codes)) < 1.5 * levels)


def _priced(
    context: RuleContext, case: str, positions: list[int], times: Floats | Ints, drift: float
) -> Finding | None:
    splits, undated = context.run.plan.splits, np.isnan(times)
    # Rows with no time count as the earliest, so that they are never tested.
    times = np.where(undated, np.nanmin(times), times)
    if all(times[split.train].max() <= times[split.test].min() for split in splits):
        return None
    names = context.table.names(positions)
    price = pricing.resplit(context, positions, time=np.unique(times, return_inverse=True)[1])
    severity = pricing.severity_of(price)
    # Forward splits train on fewer rows and test on others, which moves a score a little even if nothing drifts.
    if not drift and (severity == "warning" or (price and price.effect == "winner")):
        severity = "info"
    if case == "rows" and severity == "info" and drift < _PLAIN_DRIFT:
        return None
    values = {"case": case, "drift": drift, "option": {"time": names[0] if names else ROW_ORDER}, "price": price}
    return Finding("time-order", severity, [], names, values | {"undated": undated.sum()})


def _sentences(words: Wording) -> list[str]:
    drift = words.values["drift"]
    return [words("found"), *([words("drift", drift=words.say.fixed(drift, 2))] if drift else [])]


RULE = Rule("time-order", "data", check, _sentences, spoils_analyses=True)
