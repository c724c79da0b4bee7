"""LinearRegression silently dropped directions, because its columns differ too much in scale."""

import numpy as np
from scipy import linalg, sparse

from careo.core.arrays import Floats
from careo.core.model_kinds import final_step, setting
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.follow_up import (
    candidates_named,
    design_of,
    ending_in,
    if_possible,
    mean_scores,
    rerun,
    same_splits,
)
from careo.findings.wording import Wording

_MOST_MODELS, _MOST_COLUMNS = 20, 500
_NOTICEABLE = 0.02


def check(context: RuleContext) -> Finding | None:
    models = [model for model in context.run.models if final_step(model) == "LinearRegression"]
    scored = {row.name for row in context.learners}
    cases: dict[str, dict[str, float]] = {}
    for model in [m for m in models if m.name in scored and not setting(m, "positive")][:_MOST_MODELS]:
        design = design_of(context, model.name)
        if design is None or sparse.issparse(design) or design.shape[1] > _MOST_COLUMNS:
            continue
        kept, rank = _ranks(design, setting(model, "tol"), centre=setting(model, "fit_intercept"))
        if kept < rank:
            cases[model.name] = {"kept": kept, "rank": rank}
    if not cases:
        return None
    with_intercept = [m.name for m in models if m.name in cases and setting(m, "fit_intercept")]
    for name, scores in _with_every_direction(context, with_intercept).items():
        cases[name] |= scores

    def cost(name: str) -> float:
        before, after = (context.loss(cases[name].get(key, np.nan)) for key in ("score", "repaired"))
        return float(np.nan_to_num((before - after) / abs(before or np.nan)))

    names = sorted(cases, key=lambda name: -cost(name))
    harmless = all("score" in cases[name] and abs(cost(name)) < _NOTICEABLE for name in names)
    return Finding("rank-loss", "info" if harmless else "warning", names, values={**cases[names[0]], "by_model": cases})


def _ranks(design: Floats, tolerance: float, *, centre: bool) -> tuple[int, int]:
    """How many directions the estimator keeps, and how many stand clear of rounding once scales are equal."""
    precision = np.finfo(np.float32 if design.dtype == np.float32 else np.float64).eps
    design = design.astype(np.float64)
    sizes = np.linalg.norm(design, axis=0)
    if centre:
        design -= design.mean(axis=0)
    lengths = np.linalg.norm(design, axis=0)
    varies = lengths > 100 * precision * sizes
    if not varies.any():
        return 0, 0
    triangle = linalg.qr(design[:, varies], mode="r")[0][: varies.sum()]
    given, equal = linalg.svdvals(triangle), linalg.svdvals(triangle / lengths[varies])
    rounding = 100 * precision * np.max(sizes[varies] / lengths[varies])
    return int(np.sum(given > tolerance * given[0])), int(np.sum(equal > max(rounding, 1e-11) * equal[0]))


def _with_every_direction(context: RuleContext, names: list[str]) -> dict[str, dict[str, float]]:
    from careo.models.estimators.least_squares import LeastSquaresRegressor

    if names:
        with if_possible():
            given = candidates_named(context, names)
            repaired = [ending_in(each, f"{each.name}\0", LeastSquaresRegressor()) for each in given]
            scores = mean_scores(rerun(context, [*given, *repaired], context.experiment.data, same_splits(context)))
            return {
                n: {"score": scores[n], "repaired": scores[f"{n}\0"]} for n in names if {n, f"{n}\0"} <= set(scores)
            }
    return {}


def _sentences(words: Wording) -> list[str]:
    priced = [words("priced", **words.scores("score", "repaired"))] if "score" in words.values else []
    return [words("found"), *priced, *words.others()]


RULE = Rule("rank-loss", "data", check, _sentences)
