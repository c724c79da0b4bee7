"""What a flaw in the data costs: the leading models are run again without it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from careo.core.arrays import Ints
from careo.core.dataset import Dataset
from careo.core.model_kinds import is_linear
from careo.core.splits import SplitPlan
from careo.findings.context import RuleContext
from careo.findings.finding import Severity
from careo.findings.follow_up import candidates_named, fresh_splits, if_possible, mean_scores, rerun, same_splits
from careo.findings.sample import level_codes
from careo.inference.difference import difference
from careo.inference.standings import Standing, standings
from careo.store.run import Run

# Shares of the leader's loss.
_NOTICEABLE, _MATERIAL = 0.05, 0.1
_NEGLIGIBLE = 0.001
"""A share of the loss of guessing, so that one tiny loss is not taken for many times another."""


@dataclass(frozen=True)
class Price:
    models: list[str]
    """The leader first."""
    before: list[float]
    after: list[float]
    splits: int
    effect: str
    """`none` (the very same scores), `slight`, `noticeable`, `score` (another answer) or `winner`."""
    winner: str
    """The best of these models afterwards."""
    also_without: list[Hashable] = field(default_factory=list)
    """Leaking columns that were out both before and after: they would hide any other flaw."""


def severity_of(price: Price | None) -> Severity:
    if price is None or price.effect == "noticeable":
        return "warning"
    return "critical" if price.effect in ("score", "winner") else "info"


def without(context: RuleContext, positions: Sequence[int], models: Sequence[Standing] = ()) -> Price | None:
    """The price of having these columns, on the same splits."""
    leaders = _contenders(context, models or context.learners)
    with if_possible():
        plan = same_splits(context)
        after = _rerun(context, leaders, _silenced(context, positions), plan)
        price = _judged(context, leaders, after, either_way=True)
        if price and plan.splits == context.run.plan.splits[: len(plan)]:
            was = context.run.scores(context.metric)[: len(plan), [context.run.index(m) for m in price.models]]
            now = after.scores(context.metric)[:, [after.index(model) for model in price.models]]
            if np.allclose(was, now, rtol=1e-9, atol=0, equal_nan=True):
                return replace(price, after=price.before, effect="none")
        return price
    return None


def resplit(
    context: RuleContext, positions: Sequence[int], *, groups: Ints | None = None, time: Ints | None = None
) -> Price | None:
    """The price of splitting at random. The columns that give the groups or the time are then not features."""
    leak = context.finding("leaking-column")
    # A column that only dominates may well be honest.
    is_sure = leak is not None and leak.severity == "critical" and leak.values["case"] != "dominant"
    leaking = leak.columns if leak and is_sure else []
    leaders = _contenders(context, context.learners)
    with if_possible():
        if leaking:
            honest = _silenced(context, context.table.positions(leaking))
            leaders = standings(_rerun(context, leaders, honest, same_splits(context)), context.metric)
        data = _silenced(context, [*positions, *context.table.positions(leaking)])
        known = data.target
        target = replace(known, groups=joined_groups(known.groups, groups), time=known.time if time is None else time)
        data = replace(data, target=target)
        price = _judged(context, leaders, _rerun(context, leaders, data, fresh_splits(context, data)))
        return price and replace(price, also_without=leaking)
    return None


def _contenders(context: RuleContext, ranked: Sequence[Standing]) -> list[Standing]:
    """The two leaders; and if both or neither are linear, the best of the other kind.

    A flaw lifts models of one kind together, as a sum does linear ones and a repeated patient does neighbours.
    """
    linear = [is_linear(context.run.models[context.run.index(row.name)]) for row in ranked]
    other_kind = [row for row, kind in zip(ranked, linear, strict=True) if kind != linear[0]]
    return list({row.name: row for row in (*ranked[:2], *other_kind[:1])}.values())


def _rerun(context: RuleContext, leaders: Sequence[Standing], data: Dataset, plan: SplitPlan) -> Run:
    # A stored run that was given more models no longer has the estimators of its first ones.
    known = {candidate.name for candidate in context.experiment.candidates}
    names = [row.name for row in leaders if row.name in known or row is leaders[0]]
    return rerun(context, candidates_named(context, names), data, plan)


def _judged(context: RuleContext, leaders: Sequence[Standing], run: Run, *, either_way: bool = False) -> Price | None:
    after, loss = mean_scores(run), context.loss
    if leaders[0].name not in after:
        return None
    leaders = [row for row in leaders if row.name in after and np.isfinite(row.mean)]
    if not leaders:
        return None
    first, winner = leaders[0], min(leaders, key=lambda row: loss(after[row.name]))
    rise = loss(after[first.name]) - loss(first.mean)
    shift = abs(rise) if either_way else rise
    floor = np.nan_to_num(_NEGLIGIBLE * abs(loss(context.no_skill)))
    effect = "slight"
    if shift > max(_NOTICEABLE * abs(loss(first.mean)), floor):
        inside = first.low <= after[first.name] <= first.high
        if inside and either_way:
            # The few rows where a leaking column is missing can stretch the first interval over any score.
            again = next(row for row in standings(run, context.metric) if row.name == first.name)
            inside = not (first.mean < again.low or first.mean > again.high)
        effect = "score" if shift > _MATERIAL * abs(loss(first.mean)) and not inside else "noticeable"
    # Two models that could not be told apart may swap places without changing the answer.
    overtaken = loss(after[first.name]) - loss(after[winner.name]) > floor
    if overtaken and (not winner.best or difference(run, first.name, winner.name, context.metric).outcome == "worse"):
        effect = "winner"
    names = [row.name for row in leaders]
    before, now = [context.tidy(row.mean) for row in leaders], [context.tidy(after[name]) for name in names]
    return Price(names, before, now, len(run.plan), effect, winner.name)


def _silenced(context: RuleContext, positions: Sequence[int]) -> Dataset:
    """The columns are held at one value, not removed: a pipeline may name them, or count on their places."""
    data = context.experiment.data
    if not positions:
        return data
    if sparse.issparse(data.X):
        X = data.X.copy()
        X.data[np.isin(X.indices, positions)] = 0
        X.eliminate_zeros()
        return replace(data, X=X)
    X = data.X.copy() if isinstance(data.X, np.ndarray | pd.DataFrame) else nw.from_native(data.X, eager_only=True)
    for position in positions:
        source = np.full(data.n_rows, (level_codes(context.table.column(position)) >= 0).argmax())
        if isinstance(X, np.ndarray):
            X[:, position] = X[source, position]
        elif isinstance(X, pd.DataFrame):
            X.isetitem(position, X.iloc[source, position].array)
        else:
            X = X.with_columns(X[:, position][source])
    return replace(data, X=nw.to_native(X, pass_through=True))


def joined_groups(known: Ints | None, found: Ints | None) -> Ints | None:
    """Rows belong together if either grouping says so."""
    from scipy.sparse.csgraph import connected_components

    if known is None or found is None:
        return known if found is None else np.unique(found, return_inverse=True)[1]
    nodes = int(known.max() + found.max()) + 2
    links = sparse.coo_array((np.ones(len(known)), (known, found + known.max() + 1)), shape=(nodes, nodes))
    return np.unique(connected_components(links, directed=False)[1][known], return_inverse=True)[1]
