"""One column, or a linear mix of a few, all but determines the target."""

from itertools import combinations, islice

import numpy as np
from scipy.special import expit

from careo.core.arrays import Array, Floats
from careo.data.column_names import names_an_entity
from careo.findings import pricing
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.sample import FeatureSample, forward_steps, level_codes
from careo.findings.wording import Wording

# The share of the target's variation that may be left. Honest predictors seldom leave so little; a mix has more
# ways to fit, and so a stricter limit.
_LIMITS = {"regression": (0.005, 0.001), "classification": (0.05, 0.02)}

# For a column that does nearly all the work alone: the limit for a measurement, and for a label or a gap.
_DOMINANT_LIMITS = {"regression": (0.015, 0.05), "classification": (0.08, 0.16)}
_MOST_DOMINANT = 2
# Without it, the loss must be so many times as large, and so large a share of the loss of guessing.
_TIMES_THE_LOSS, _SHARE_OF_GUESSING = 4, 0.3
_FEWEST_ROWS = 20
_FEW_VALUES = 20
_MOST_IN_A_MIX, _MOST_STEPS = 4, 25
_MOST_LEAKS = 10
_MOST_DATES = 8


def check(context: RuleContext) -> Finding | None:
    table = context.table
    if len(table.rows) < _FEWEST_ROWS or not table.outputs.any():
        return None
    limit, mix_limit = _LIMITS[context.run.target.task]
    columns, measure = _as_numbers(table), _Unexplained(table)
    alone = {p: measure(x) for p, x in columns.items() if not names_an_entity(table.names([p])[0])}
    for position, is_empty in _gaps(table).items():
        alone[position] = min(alone.get(position, 1.0), measure(is_empty))
    leaks: dict[tuple[int, ...], float] = {(position,): left for position, left in alone.items() if left <= limit}
    singles = len(leaks)
    dates = [p for p in table.with_role("date") if (p,) not in leaks][:_MOST_DATES]
    for (first, start), (second, end) in combinations(zip(dates, table.floats(dates, table.rows).T, strict=True), 2):
        if (left := measure(end - start)) <= mix_limit:
            leaks[first, second] = left
    while len(leaks) <= _MOST_LEAKS:
        taken = {position for mix in leaks for position in mix}
        mix, left = _best_mix(table, [i for i, p in enumerate(table.numeric) if p not in taken], measure, mix_limit)
        if not mix:
            break
        leaks[tuple(table.numeric[i] for i in mix)] = left
    positions = sorted({position for mix in leaks for position in mix})
    # If every column or very many of them give the target away, the task is easy, not leaked.
    separate_clusters = measure.is_class and singles > len(columns) / 2
    if len(leaks) > _MOST_LEAKS or len(positions) == len(columns.keys() | alone.keys()) or separate_clusters:
        return None
    if not leaks:
        return _dominant_column(context, alone, columns)
    price = pricing.without(context, positions)
    values = {
        "case": "alone" if singles == len(leaks) else "mix",
        "unexplained": max(leaks.values()),
        "sets": [table.names(mix) for mix in leaks],
        "option": {"drop": table.names(positions)},
        "price": price,
    }
    return Finding("leaking-column", pricing.severity_of(price), [], table.names(positions), values)


def _dominant_column(context: RuleContext, alone: dict[int, float], columns: dict[int, Floats]) -> Finding | None:
    """A column that leaves a little more, where all the others together achieve far less. A rerun shows that."""
    table, task = context.table, context.run.target.task
    limit, flag_limit = _DOMINANT_LIMITS[task]
    gaps = _gaps(table)

    def is_suspect(position: int) -> bool:
        """A recorded outcome is a label or a gap. A measurement may honestly come nearer to the target."""
        is_flag = position in gaps or len(np.unique(columns[position])) < _FEW_VALUES
        return alone[position] <= (flag_limit if is_flag or table.columns[position].role == "category" else limit)

    suspects = list(filter(is_suspect, alone))
    if not 0 < len(suspects) <= min(_MOST_DOMINANT, len(alone) // 2) or not context.learners:
        return None
    price = pricing.without(context, suspects)
    if price is None:
        return None
    with_them, without_them = (min(map(context.loss, scores)) for scores in (price.before, price.after))
    if not without_them >= max(_TIMES_THE_LOSS * with_them, _SHARE_OF_GUESSING * context.loss(context.no_skill)):
        return None
    names = table.names(suspects)
    values = {
        "case": "dominant",
        "unexplained": max(alone[position] for position in suspects),
        "sets": [[name] for name in names],
        "option": {"drop": names},
        "price": price,
    }
    return Finding("leaking-column", pricing.severity_of(price), [], names, values)


def _gaps(table: FeatureSample) -> dict[int, Floats]:
    """For each column that has some, 1 where it is empty."""
    empty = dict(zip(table.numeric, np.isnan(table.numbers).T, strict=True))
    for position in table.with_role("category", "text", "identifier"):
        empty[position] = table.column(position, table.rows).isna().to_numpy()
    return {position: rows.astype(np.float64) for position, rows in empty.items() if rows.any()}


def _as_numbers(table: FeatureSample) -> dict[int, Floats]:
    """Of a date or a text, only whether it is filled in: a target that follows a date is a matter of time order."""
    columns: dict[int, Floats] = dict(zip(table.numeric, table.numbers.T, strict=True))
    for position in table.with_role("category"):
        columns[position] = level_codes(table.column(position, table.rows)).astype(np.float64)
    for position in table.with_role("date"):
        columns[position] = np.isnan(table.floats([position], table.rows)[:, 0]).astype(np.float64)
    for position in table.with_role("text"):
        if (empty := table.column(position, table.rows).isna()).any():
            columns[position] = np.asarray(empty, dtype=np.float64)
    return columns


class _Unexplained:
    """The share of the target's variation that a column leaves, whatever the shape of their relation.

    With rows sorted by the column, it is how much neighbours differ, against how much any two rows do.
    """

    def __init__(self, table: FeatureSample) -> None:
        self.is_class = table.data.target.classes is not None
        _, codes, counts = np.unique(table.y, return_inverse=True, return_counts=True)
        # Ranks, so that a few huge values cannot pass for the whole target.
        self.y: Array = codes if self.is_class else (np.cumsum(counts) - counts / 2)[codes]
        self.chance = 1 - np.square(counts / len(codes)).sum() if self.is_class else 2 * self.y.var()
        self.outputs = table.outputs

    def __call__(self, x: Floats) -> float:
        filled = np.where(np.isnan(x), np.inf, x)
        order = np.argsort(filled, kind="stable")
        tied, steps = filled[order][1:] == filled[order][:-1], np.diff(self.y[order])
        jumps = (steps != 0 if self.is_class else np.square(steps)) / self.chance
        if np.sum(~tied) < _FEW_VALUES and tied.mean() > 0.5:
            left = (jumps[tied].sum() + self.is_class * 0.5 / self.chance) / tied.sum()
        elif jumps[~tied].mean() > 0.5:
            # Many values that each have their own target, in no order, are entities: a matter of hidden groups.
            return 1.0
        else:
            left = jumps.mean()
        if left > 0.2:
            return float(left)
        straight = _left_by(x[:, None], self.outputs)
        if not self.is_class:
            return float(min(left, straight))
        if np.sum(~tied) >= _FEW_VALUES and straight > 0.1:
            # Classes that touch can be in perfect order by luck, so the count gets a margin.
            count = np.count_nonzero(steps)
            left = (count + 2 + np.sqrt(count)) / (self.chance * len(steps))
        return float(left)


def _best_mix(table: FeatureSample, among: list[int], measure: _Unexplained, limit: float) -> tuple[list[int], float]:
    """Forward steps, then backward ones: the parts of a difference may each say little alone."""
    X, Y = table.standardised[:, among], table.outputs
    mix = [column for column, _ in islice(forward_steps(X, Y), min(_MOST_STEPS, len(Y) // 4))]
    found: tuple[list[int], float] = ([], 1.0)
    while len(mix) >= 2:
        if len(mix) <= _MOST_IN_A_MIX:
            values = table.numbers[:, [among[i] for i in mix]]
            left = _left_by(values, Y)
            if measure.is_class and Y.shape[1] == 1 and limit < left < 0.8:
                left = measure(_boundary(X[:, mix], Y[:, 0] > 0))
            elif left <= limit and measure(_fitted(values, Y)) > 0.2:
                left = 1.0
            if left > limit:
                break
            found = sorted(among[i] for i in mix), left
        inverse = np.linalg.pinv(X[:, mix].T @ X[:, mix], hermitian=True)
        mix.pop(int(np.argmin(np.square(inverse @ (X[:, mix].T @ Y)).sum(axis=1) / np.diag(inverse))))
    return found


def _fitted(values: Floats, Y: Floats) -> Floats:
    """The least-squares fit of the first output; NaN where a value is missing."""
    return values @ _least_squares(values, Y)[0][:, 0]


def _left_by(values: Floats, Y: Floats) -> float:
    return _least_squares(values, Y)[1]


def _least_squares(values: Floats, Y: Floats) -> tuple[Floats, float]:
    """Coefficients and the share of Y left, on the complete rows, if those are most of the rows."""
    complete = ~np.isnan(values).any(axis=1)
    if complete.mean() < 0.5:
        return np.zeros((values.shape[1], Y.shape[1])), 1.0
    X, Y = (part[complete] - part[complete].mean(axis=0) for part in (values, Y))
    lengths = np.maximum(np.linalg.norm(X, axis=0), np.finfo(np.float64).tiny)
    coefficients = np.linalg.lstsq(X / lengths, Y)[0] / lengths[:, None]
    total = np.square(Y).sum()
    return coefficients, float(np.square(Y - X @ coefficients).sum() / total) if total else 1.0


def _boundary(X: Floats, positive: Array) -> Floats:
    """Each row's side of a logistic fit. Least squares would miss a sharp boundary by a few degrees."""
    design = np.column_stack([X, np.ones(len(X))])
    slopes = np.zeros(design.shape[1])
    for _ in range(12):
        p = expit(design @ slopes)
        curvature = (design.T * (p * (1 - p))) @ design + 1e-6 * np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, design.T @ (positive - p))
    return design @ slopes


def _sentences(words: Wording) -> list[str]:
    explained = min(1 - words.values["unexplained"], 1)
    return [words("found", explained=words.say.percent(explained, 0 if explained > 0.9995 else 1))]


RULE = Rule("leaking-column", "data", check, _sentences, spoils_analyses=True)
