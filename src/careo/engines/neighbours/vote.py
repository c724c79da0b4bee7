"""Walking a row's list of neighbours once for each split, and reading off every k."""

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.models.estimators.compiled import compiled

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
    # No slices in these loops: each would touch a reference count that threads share.
    depth, most = points.shape[1], ks[-1]
    is_whole, wants_probability = depth == len(y), probability.size > 0
    # The list's entries that are training rows: their targets and squared distances.
    labels, far = np.empty(depth + most + 1, y.dtype), np.empty(depth + most + 1)
    tally = np.zeros(max(n_classes, 1))
    row, alike = -1, 0
    for place in range(value.shape[2]):
        for split in range(value.shape[1]):
            if row != lists[split if len(lists) > 1 else 0, place]:
                row = lists[split if len(lists) > 1 else 0, place]
                # Up to this rank every target is the same, and so is that of any entry tied with one of them.
                alike = 1
                while alike < depth - 1 and y[points[row, alike]] == y[points[row, 0]]:
                    alike += 1
                edge = distances[row, min(alike, depth - 1)] - tolerances[row]
                while alike > 0 and distances[row, alike - 1] >= edge:
                    alike -= 1
            if alike >= most:
                count = 0
                for rank in range(alike):
                    count += times_in_train[split, points[row, rank]]
                if count >= most:
                    label = y[points[row, 0]]
                    for model in range(len(ks)):
                        value[model, split, place] = label
                        if wants_probability:
                            probability[model, split, place, int(label)] = 1
                    continue

            tolerance, count, rank = tolerances[row], 0, 0
            # Past the largest k, go on to the end of any tie.
            while rank < depth and (count <= most or far[count - 1] - far[most - 1] <= tolerance):
                point = points[row, rank]
                repeats = times_in_train[split, point]
                labels[count], far[count] = y[point], distances[row, rank]
                if repeats > 1:
                    repeats = min(repeats, max(most + 1 - count, 1))
                    for copy in range(count + 1, count + repeats):
                        labels[copy], far[copy] = labels[count], far[count]
                count += repeats
                rank += 1
            if count < most or (not is_whole and distances[row, rank - 1] - far[most - 1] <= tolerance):
                short[split, place] = True
                continue

            for code in range(len(tally)):
                tally[code] = 0
            total, best, taken = 0.0, 0, 0
            at_zero, others, doubtful = by_distance and far[0] <= tolerance, 0.0, False
            for model in range(len(ks)):
                k = ks[model]
                while taken < k:
                    weight = 1.0
                    if by_distance:
                        if far[taken] <= tolerance:
                            doubtful |= labels[taken] != labels[0]
                        elif at_zero:
                            others, weight = others + 1 / np.sqrt(far[taken]), 0.0
                        else:
                            doubtful |= tolerance > _WEIGHT_ERROR * far[taken]
                            weight = 1 / np.sqrt(far[taken])
                    total += weight
                    if n_classes:
                        code = int(labels[taken])
                        tally[code] += weight
                        wins = (tally[code] > tally[best]) | ((tally[code] == tally[best]) & (code < best))
                        best = code if wins else best
                    else:
                        tally[0] += weight * labels[taken]
                    taken += 1
                value[model, split, place] = best if n_classes else tally[0] / total
                if wants_probability:
                    for code in range(n_classes):
                        probability[model, split, place, code] = tally[code] / total
                unsure = False
                if by_distance:
                    lenient = is_train[split, place] or (n_classes > 0 and not wants_probability)
                    limit = _OWN_WEIGHT_ERROR if lenient else _WEIGHT_ERROR
                    unsure = doubtful or others * np.sqrt(tolerance) > limit
                    for code in range(n_classes):
                        unsure |= code != best and tally[best] - tally[code] <= _WEIGHT_ERROR * total
                if k < count and far[k] - far[k - 1] <= tolerance and not (at_zero and far[k - 1] > tolerance):
                    counted = n_classes > 0 and not (by_distance or wants_probability)
                    unsure |= _tie_matters(labels, far, count, k, tolerance, tally, best, counted)
                if unsure:
                    tied[model, split, place] = True


@compiled
def _tie_matters(
    labels: Array, far: Floats, count: int, k: int, tolerance: float, tally: Floats, best: int, counted: bool
) -> bool:
    """Whether another choice among the neighbours tied at rank k could change the answer."""
    first, stop = k - 1, k + 1
    while first > 0 and far[k] - far[first - 1] <= tolerance:
        first -= 1
    while stop < count and far[stop] - far[k - 1] <= tolerance:
        stop += 1
    mixed, winners_in, winners_out = False, 0, 0
    for i in range(first, stop):
        mixed |= labels[i] != labels[first]
        winners_in += labels[i] == best and i < k
        winners_out += labels[i] == best and i >= k
    if not (mixed and counted):
        return mixed
    fewest = tally[best] - min(winners_in, stop - k - winners_out)
    for code in range(len(tally)):
        waiting = 0
        for i in range(k, stop):
            waiting += labels[i] == code
        highest = tally[code] + min(waiting, k - first)
        if code != best and (highest > fewest or (highest == fewest and code < best)):
            return True
    return False
