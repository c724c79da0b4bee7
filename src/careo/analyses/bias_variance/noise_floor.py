"""Bounds on the loss that no model can go below with these features."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from careo.analyses.shared.decomposition import Terms
from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.losses import Loss, resolve_loss
from careo.analyses.shared.rounds import RoundAverager
from careo.analyses.shared.runner import FitLog, Runner, completed_rounds
from careo.core.arrays import Array, Floats, Ints
from careo.core.errors import InputError
from careo.core.plain import Note
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.data.derived_keys import duplicate_groups
from careo.inference.confidence import BAND
from careo.models.candidates import make_candidates
from careo.render.progress import Bar

_FEWEST_REPEATED_INPUTS = 5
_NEIGHBOUR_ROUNDS, _MOST_QUERIES, _MOST_NEIGHBOURS = 10, 500, 20_000


@dataclass(frozen=True)
class Bound:
    method: Literal["repeated_inputs", "nearest_neighbours", "best_model"]
    low: float
    high: float
    se: float
    """Of `high`."""
    rows: int
    """How many rows it rests on."""
    model: str | None = None


def noise_bounds(runner: Runner, loss: Loss, rounds: SplitPlan, terms: Terms) -> list[Bound]:
    data = runner.experiment.data
    codes = duplicate_groups(data.X, () if sparse.issparse(data.X) else data.columns)
    rest = terms.rest
    best = int(np.nanargmin(np.where(np.isnan(rest.se), rest.value, rest.high)))
    tested = len(np.unique(rounds.test_rows))
    bounds = (
        _from_repeats(codes, loss, runner.log),
        _from_neighbours(runner, codes, loss, rounds),
        Bound("best_model", np.nan, rest.value[best], rest.se[best], tested, runner.log.names[best]),
    )
    return [bound for bound in bounds if bound is not None]


def of_most_rows(bounds: list[Bound], n_rows: int) -> list[Bound]:
    """Repeats speak only for the inputs that repeat, so they count when those are most of the rows."""
    return [bound for bound in bounds if bound.method != "repeated_inputs" or 2 * bound.rows >= n_rows]


def tightest(bounds: list[Bound], n_rows: int) -> Bound:
    return min(of_most_rows(bounds, n_rows), key=lambda bound: bound.high + BAND * np.nan_to_num(bound.se))


def _from_repeats(codes: Ints, loss: Loss, log: FitLog) -> Bound | None:
    """Rows with equal inputs differ by noise alone. Rows of one group may share their noise, so they are not paired."""
    target = loss.target
    within = np.arange(len(codes)) if target.groups is None else _crossed(codes, target.groups)

    def over_partners(values: Floats, among: Ints = codes, own: Ints = within) -> Array:
        return np.bincount(among, values)[among] - np.bincount(own, values)[own]

    ones = np.ones(len(codes))
    partners = over_partners(ones)
    paired = np.flatnonzero(partners)
    if len(np.unique(codes[paired])) < _FEWEST_REPEATED_INPUTS:
        return None
    if target.classes is None:
        y = target.y - target.y[np.unique(codes, return_index=True)[1]][codes]
        unlike = partners * y**2 - 2 * y * over_partners(y) + over_partners(y**2)
    else:
        unlike = partners - over_partners(ones, _crossed(codes, target.y), _crossed(within, target.y))
    if not unlike[paired].any():
        log.notes.append(Note("bias_variance.copies", {"count": len(paired)}))
        return None
    by_input = replace(target.take(paired), groups=np.unique(codes[paired], return_inverse=True)[1])
    no_rounds = SplitPlan((Split(len(paired), np.arange(len(paired))),))
    gap = RoundAverager(by_input, no_rounds, np.array([True])).mean_of_all_rows(unlike[paired] / partners[paired])
    low, high, se = _floor_from(gap, loss)
    return Bound("repeated_inputs", low, high, se, len(paired))


def _from_neighbours(runner: Runner, codes: Ints, loss: Loss, rounds: SplitPlan) -> Bound | None:
    """Neighbours differ by noise and by the signal between them. Equal inputs may be copies, and are left out."""
    data, rng = runner.experiment.data, np.random.default_rng([runner.experiment.seed, 2])
    splits = []
    for split in rounds.splits[:_NEIGHBOUR_ROUNDS]:
        test, train = np.sort(rng.permutation(split.test)[:_MOST_QUERIES]), split.train
        train = train[~np.isin(codes[train], codes[test])]
        if len(train):
            splits.append(Split(data.n_rows, test, np.sort(rng.permutation(train)[:_MOST_NEIGHBOURS])))
    try:
        neighbour = make_candidates("knn:k=1", replace(data, feature_sets={}))
    except InputError:
        return None
    if not splits:
        return None
    plan, apart = SplitPlan(tuple(splits)), resolve_loss(None, data.target)
    # Not one of the user's models: it has no place in their list of failures or in the count of fits.
    aside = Runner(runner.experiment, FitLog((), runner.log.seed), Bar(runner.bar.say))
    run = aside.run(candidates=neighbour, plan=plan, metrics=(apart.metric,), with_train=False)
    measured, kept = completed_rounds(run)
    if not measured.all():
        return None
    gaps = apart.of_rows(plan.test_rows, apart.predicted(run, run.names[0]))
    averager = RoundAverager(data.target, plan, kept)
    gap = averager.as_loss(averager.mean(gaps), train=0)
    _, high, se = _floor_from(gap, loss)
    return Bound("nearest_neighbours", np.nan, high, se, len(np.unique(plan.test_rows)))


def _floor_from(gap: Estimate, loss: Loss) -> tuple[float, float, float]:
    """From the mean squared difference of two targets at one input, or from how often two labels differ."""
    low, high = _floor(float(gap.value), loss.metric.name, loss.target)
    higher = _floor(float(gap.value + gap.se), loss.metric.name, loss.target)[1]
    return low, high, higher - high


def _floor(gap: float, metric: str, target: Target) -> tuple[float, float]:
    classes = target.n_classes
    if metric in ("mse", "brier"):
        floor = gap if classes > 2 else gap / 2
        return floor, floor
    chance = 1 - 1 / classes
    capped = min(gap, chance)
    # Cover and Hart (1967).
    least_error = chance * (1 - np.sqrt(1 - capped / chance))
    if metric == "error":
        return least_error, gap
    # Below: entropy is at least that of collisions. Above: Fano's inequality, which Jensen's tightens for two classes.
    error = least_error if classes == 2 else capped
    collision_entropy = -np.log1p(-capped)
    fano_bound = entr(error) + entr(1 - error) + error * np.log(classes - 1)
    return collision_entropy, fano_bound


def _crossed(codes: Ints, others: Ints) -> Ints:
    return pd.factorize(codes.astype(np.int64) * (int(others.max()) + 1) + others)[0]
