"""The user's own split gives a score that random splits hardly ever give."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from careo.core.arrays import Bools, Floats
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding
from careo.findings.own_split import comparable_scores
from careo.findings.table import as_outputs, level_codes, standardise

_TAIL = 0.025
_ROWS_A_SIDE = 700
_PERMUTATIONS = 199
_MOST_CATEGORIES, _MOST_LEVELS = 50, 10


def check(evidence: Evidence) -> Finding | None:
    holdout, sign = evidence.run.holdout, evidence.metric.sign
    if holdout is None:
        return None
    cases = {}
    for row in evidence.learners:
        own = holdout.scores(evidence.metric)[0, holdout.index(row.name)]
        if (scores := comparable_scores(evidence, row.name)) is None or np.isnan(own) or evidence.is_perfect(row.mean):
            continue
        scores = scores[np.isfinite(scores)]
        as_bad, as_good = (int(np.sum(side * sign * (scores - own) >= -1e-9 * abs(own))) for side in (1, -1))
        if min(as_bad, as_good) <= _TAIL * len(scores):
            cases[row.name] = {
                "side": "hard" if as_bad < as_good else "easy",
                "holdout": own,
                "mean": row.mean,
                "percentile": 50 * (1 + (as_good - as_bad) / len(scores)),
                "as_extreme": min(as_bad, as_good),
                "splits": len(scores),
            }
    if not cases:
        return None
    models = sorted(cases, key=lambda name: cases[name]["as_extreme"])
    p_value, columns = _rows_differ(evidence)
    values = {**cases[models[0]], "rows_differ_p": p_value, "by_model": cases}
    return Finding("atypical-holdout", "warning", models, columns, values)


def _rows_differ(evidence: Evidence) -> tuple[float, list[Any]]:
    """The p-value for holdout and training rows being alike, and the columns whose means are furthest apart."""
    # Rows of one group cannot be permuted as if each stood alone.
    if evidence.given is None or evidence.run.target.groups is not None:
        return np.nan, []
    table, target, split = evidence.table, evidence.run.target, evidence.run.plan.holdout
    assert split is not None
    rng = np.random.default_rng(table.seed)
    sides = [rng.permutation(side)[:_ROWS_A_SIDE] for side in (split.train, split.test)]
    rows, held = np.concatenate(sides), np.repeat([False, True], [len(side) for side in sides])
    blocks = [standardise(table.floats(table.numeric, rows))]
    names = table.names(table.numeric)
    for position in table.with_role("category")[:_MOST_CATEGORIES]:
        blocks.append(
            standardise(as_outputs(level_codes(table.column(position, rows)), classes=True)[:, :_MOST_LEVELS])
        )
        names += table.names([position]) * blocks[-1].shape[1]
    blocks.append(standardise(as_outputs(target.y[rows], classes=target.classes is not None)))
    names += [target.name] * blocks[-1].shape[1]
    points = np.hstack(blocks)
    shifts = np.abs(points[held].mean(axis=0) - points[~held].mean(axis=0)) / np.sqrt(sum(1 / len(s) for s in sides))
    clear = [names[i] for i in np.argsort(-shifts) if shifts[i] > -ndtri(0.005 / len(shifts))]
    return _permutation_test(points, held, rng), list(dict.fromkeys(clear))[:3]


def _permutation_test(points: Floats, held: Bools, rng: np.random.Generator) -> float:
    """Energy distance (Székely and Rizzo) sees any difference; the largest shift sees one column among many."""
    contrast = np.where(held, 1 / held.sum(), -1 / (~held).sum())
    contrasts = np.vstack([contrast, rng.permuted(np.tile(contrast, (_PERMUTATIONS, 1)), axis=1)])
    squares = np.square(points).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    statistics = np.column_stack([-np.vecdot(contrasts @ distances, contrasts), np.abs(contrasts @ points).max(axis=1)])
    smaller_p = (statistics[None] >= statistics[:, None]).mean(axis=1).min(axis=1)
    return float(np.mean(smaller_p <= smaller_p[0]))
