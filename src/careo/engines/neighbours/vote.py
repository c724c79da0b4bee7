"""Walking a row's list of neighbours once for each split, and reading off every k."""

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.engines.compiled import compiled

# An answer is left to scikit-learn when rounding in the distances could move it by more than this.
_WEIGHT_ERROR = 1e-7
# A training row is its own neighbour, at a distance of pure rounding. Only the training score sees it.
_OWN_WEIGHT_ERROR = 3e-5


@compiled
def vote(
    points: Ints,
    distances: Floats,
    tolerances: Floats,
    lists: Ints,
    times_in_train: Ints,
    is_train: Bools,
    y: Array,
    n_classes: int,
    ks: Ints,
    by_distance: bool,
    value: Array,
    probability: Floats,
    tied: Bools,
    short: Bools,
) -> None:
    """Fill `value`, `probability` (unless empty) and `tied`, each ks by splits by places; `ks` ascends.

    Place j of split s reads row `lists[s, j]` of `points`, squared `distances` and `tolerances`. Squared
    distances closer than the tolerance may be in either order, and `tied` marks where that could matter.
    `short` marks places whose list ends too soon.
    """
    depth, most = points.shape[1], ks[-1]
    is_whole, wants_probability = depth == len(y), probability.size > 0
    kept = np.empty(depth + most + 1, np.intp)
    tally = np.zeros(max(n_classes, 1))
    for place in range(value.shape[2]):
        for split in range(value.shape[1]):
            row = lists[split if len(lists) > 1 else 0, place]
            own, far, times, tolerance = points[row], distances[row], times_in_train[split], tolerances[row]
            count, rank = 0, 0
            # Past the largest k, go on to the end of any tie.
            while rank < depth and (count <= most or far[kept[count - 1]] - far[kept[most - 1]] <= tolerance):
                repeats = times[own[rank]]
                kept[count] = rank
                if repeats > 1:
                    repeats = min(repeats, max(most + 1 - count, 1))
                    kept[count : count + repeats] = rank
                count += repeats
                rank += 1
            if count < most or (not is_whole and far[rank - 1] - far[kept[most - 1]] <= tolerance):
                short[split, place] = True
                continue

            tally[:] = 0
            nearest, total, best, taken = y[own[kept[0]]], 0.0, 0, 0
            at_zero, others, doubtful = by_distance and far[kept[0]] <= tolerance, 0.0, False
            for model in range(len(ks)):
                k = ks[model]
                while taken < k:
                    label, weight = y[own[kept[taken]]], 1.0
                    if by_distance:
                        distance = far[kept[taken]]
                        if distance <= tolerance:
                            doubtful |= label != nearest
                        elif at_zero:
                            others, weight = others + distance**-0.5, 0.0
                        else:
                            doubtful |= tolerance > _WEIGHT_ERROR * distance
                            weight = distance**-0.5
                    total += weight
                    if n_classes:
                        code = int(label)
                        tally[code] += weight
                        if tally[code] > tally[best] or (tally[code] == tally[best] and code < best):
                            best = code
                    else:
                        tally[0] += weight * label
                    taken += 1
                value[model, split, place] = best if n_classes else tally[0] / total
                if wants_probability:
                    for code in range(n_classes):
                        probability[model, split, place, code] = tally[code] / total
                if by_distance:
                    lenient = is_train[split, place] or (n_classes > 0 and not wants_probability)
                    limit = _OWN_WEIGHT_ERROR if lenient else _WEIGHT_ERROR
                    unsure = doubtful or others * tolerance**0.5 > limit
                    for code in range(n_classes):
                        unsure |= code != best and tally[best] - tally[code] <= _WEIGHT_ERROR * total
                    if unsure:
                        tied[model, split, place] = True
                if k < count and far[kept[k]] - far[kept[k - 1]] <= tolerance:
                    if at_zero and far[kept[k - 1]] > tolerance:
                        continue
                    counted = n_classes > 0 and not (by_distance or wants_probability)
                    if _tie_matters(own, far, kept[:count], k, tolerance, y, tally, best, counted):
                        tied[model, split, place] = True


@compiled
def _tie_matters(
    own: Ints, far: Floats, kept: Ints, k: int, tolerance: float, y: Array, tally: Floats, best: int, counted: bool
) -> bool:
    """Whether another choice among the neighbours tied at rank k could change the answer."""
    first, stop = k - 1, k + 1
    while first > 0 and far[kept[k]] - far[kept[first - 1]] <= tolerance:
        first -= 1
    while stop < len(kept) and far[kept[stop]] - far[kept[k - 1]] <= tolerance:
        stop += 1
    mixed, winners_in, winners_out = False, 0, 0
    for i in range(first, stop):
        label = y[own[kept[i]]]
        mixed |= label != y[own[kept[first]]]
        winners_in += label == best and i < k
        winners_out += label == best and i >= k
    if not (mixed and counted):
        return mixed
    fewest = tally[best] - min(winners_in, stop - k - winners_out)
    for code in range(len(tally)):
        waiting = 0
        for i in range(k, stop):
            waiting += y[own[kept[i]]] == code
        highest = tally[code] + min(waiting, k - first)
        if code != best and (highest > fewest or (highest == fewest and code < best)):
            return True
    return False
