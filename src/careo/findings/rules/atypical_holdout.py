"""The user's own split gives a score that random splits hardly ever give."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from careo.core.arrays import Bools, Floats
from careo.findings.context import Rule, RuleContext, comparable_scores
from careo.findings.finding import Finding
from careo.findings.sample import as_outputs, level_codes, standardise
from careo.findings.wording import Wording
from careo.inference.confidence import ALPHA, TAIL

_ROWS_A_SIDE = 700
_PERMUTATIONS = 199
_MOST_CATEGORIES, _MOST_LEVELS = 50, 10


def check(context: RuleContext) -> Finding | None:
    holdout, sign = context.run.holdout, context.metric.sign
    if holdout is None:
        return None
    cases = {}
    for row in context.learners:
        own = holdout.scores(context.metric)[0, holdout.index(row.name)]
        if (scores := comparable_scores(context, row.name)) is None or np.isnan(own) or context.is_perfect(row.mean):
            continue
        scores = scores[np.isfinite(scores)]
        as_bad, as_good = (int(np.sum(side * sign * (scores - own) >= -1e-9 * abs(own))) for side in (1, -1))
        if min(as_bad, as_good) <= TAIL * len(scores):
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
    p_value, columns = _rows_differ(context)
    values = {**cases[models[0]], "rows_differ_p": p_value, "by_model": cases}
    return Finding("atypical-holdout", "warning", models, columns, values)


def _rows_differ(context: RuleContext) -> tuple[float, list[Any]]:
    """The p-value for holdout and training rows being alike, and the columns whose means are furthest apart."""
    # Rows of one group cannot be permuted as if each stood alone.
    if context.given is None or context.run.target.groups is not None:
        return np.nan, []
    table, target, split = context.table, context.run.target, context.run.plan.holdout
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


def _sentences(words: Wording) -> list[str]:
    values = words.values
    extreme = values["as_extreme"]
    place = words("beyond-some" if extreme else "beyond-all", count=extreme)
    sentences = [words(values["side"], **words.scores("holdout", "mean")), place, *words.others()]
    if (p_value := values["rows_differ_p"]) is not None:
        kind = "alike" if p_value > ALPHA else "differ-in" if words.finding.columns else "differ"
        sentences.append(words(kind, p=words.say.number(p_value, 2)))
    return sentences


RULE = Rule("atypical-holdout", "scores", check, _sentences)
