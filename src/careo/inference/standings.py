"""The models of a run, ranked."""

from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from careo.core.arrays import Floats
from careo.core.metrics import Metric
from careo.core.threads import one_native_thread
from careo.inference.confidence import ALPHA
from careo.inference.difference import Difference, between, check_margin
from careo.inference.evidence import evidence, weigh
from careo.inference.evidence_kinds import Evidence
from careo.inference.like_splits import barred, cut_short, has_score
from careo.store.run import Run


@dataclass(frozen=True)
class Standing:
    """One row of the summary. NaN marks what is not known."""

    name: str
    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan
    sd: float = np.nan
    train: float = np.nan
    best: bool = False
    engine: str = ""
    holdout: float = np.nan
    holdout_train: float = np.nan
    holdout_percentile: float = np.nan
    splits: int = 0
    """How many splits the figures rest on."""
    complete: bool = True
    """False for a model that failed on some splits, or that a race dropped. Its figures are from its own splits."""


@one_native_thread()
def standings(run: Run, metric: Metric) -> list[Standing]:
    """Best first; then the models that a race dropped or that were fitted beforehand; last, those without a score."""
    found = evidence(run, metric)
    rows = _rows(run, found, found.best.tolist())
    scored = has_score(run, metric)
    dropped: dict[tuple[int, ...], list[str]] = {}
    for model in np.flatnonzero((cut_short(run) | barred(run)) & scored.any(axis=0)):
        if run.names[model] not in found.names:
            dropped.setdefault(tuple(np.flatnonzero(scored[:, model])), []).append(run.names[model])
    partial = [
        replace(row, complete=len(splits) == np.count_nonzero(scored.any(axis=1)))
        for splits, names in dropped.items()
        for row in _rows(run, weigh(run.on_splits(splits), metric, names), [False] * len(names))
    ]
    rows += sorted(partial, key=lambda row: (metric.sign * row.mean, row.name))
    unranked = sorted(set(run.names) - {row.name for row in rows})
    return rows + [Standing(name, engine=run.engine(name)) for name in unranked]


@one_native_thread()
def against_leader(run: Run, metric: Metric, margin: float | None = None) -> list[Difference]:
    """Each other ranked model minus the leader. As in `pairs`, p-values and outcomes agree with the best set."""
    found = evidence(run, metric)
    return [_adjusted(between(found, a, 0, margin), found.adjusted[a, 0]) for a in range(1, len(found.names))]


@one_native_thread()
def pairs(run: Run, metric: Metric, margin: float | None = None, *, first: int | None = None) -> list[Difference]:
    """Every pair of ranked models, or the first so many. P-values and outcomes allow for the number of all pairs."""
    check_margin(margin)
    found = evidence(run, metric)
    wanted = islice(combinations(range(len(found.names)), 2), first)
    return [_adjusted(between(found, a, b, margin), found.adjusted[a, b]) for a, b in wanted]


def _adjusted(pair: Difference, p_value: float) -> Difference:
    if pair.outcome == "identical":
        return pair
    withdrawn = pair.outcome in ("better", "worse") and not p_value < ALPHA
    return replace(pair, p_value=float(p_value), outcome="undecided" if withdrawn else pair.outcome)


def _rows(run: Run, found: Evidence, best: list[bool]) -> list[Standing]:
    metric, columns = found.metric, [run.index(name) for name in found.names]
    pools = found.run.pools(metric)
    # Splits of one pool share one score, so only whole pools can vary.
    distinct = found.scores if pools is None else found.scores[np.unique(pools, return_index=True)[1]]
    train = found.run.scores(metric, "train")[:, columns]
    given = np.full((3, len(columns)), np.nan)
    if run.holdout:
        given[0], given[1] = (run.holdout.scores(metric, side)[0, columns] for side in ("test", "train"))
        sides = np.where(np.isnan(found.scores), 0, np.sign(metric.sign * (given[0] - found.scores)))
        given[2] = 50 * (1 + sides.sum(axis=0) / np.isfinite(found.scores).sum(axis=0))
    rows = []
    for i, name in enumerate(found.names):
        scored = np.isfinite(found.scores[:, i])
        mean, low, high, _ = map(float, found.score(i))
        figures = (mean, low, high, _deviation(distinct[:, i]), float(train[scored, i].mean()))
        holdout, holdout_train, percentile = given[:, i].tolist()
        # On one test set the splits are training seeds, of which a model may have fewer.
        complete = bool(scored.all()) or found.method == "fixed_test"
        row = Standing(name, *figures, best[i], run.engine(name), holdout, holdout_train, percentile)
        rows.append(replace(row, splits=int(scored.sum()), complete=complete))
    return rows


def _deviation(scores: Floats) -> float:
    scores = scores[np.isfinite(scores)]
    return float(scores.std(ddof=1)) if len(scores) > 1 else np.nan
