"""The measurements, through the public interface. Rates are in percent."""

from itertools import combinations

import numpy as np

import careo
from benchmarks.calibration.truth import expected_scores, name_of


def coverage(cell, datasets, fits):
    """For each metric, the lowest coverage among the cell's models, among its gaps, and among its ratios."""
    names = list(cell.models)
    a, b = np.array(list(combinations(range(len(names)), 2))).T
    found, sizes = [], []
    for number in range(datasets):
        result = cell.compare(number)
        found.append([_intervals(result, names, metric) for metric in cell.metrics])
        if number < 20:
            sizes.append(_training_size(result, cell))
    # Forward splits are tested on the true future, so their mean over data sets is the truth itself.
    in_time = "time" in cell.world(np.random.default_rng(0), cell.n)
    truths = None if in_time else expected_scores(cell, round(np.mean(sizes)), np.random.default_rng(0), fits)
    rows = []
    for position, metric in enumerate(cell.metrics):
        scores, gaps, ratios, textbook = (
            np.array(part) for part in zip(*(each[position] for each in found), strict=True)
        )
        truth = scores[..., 0].mean(axis=0) if truths is None else truths[position]
        width = np.nanmedian(scores[..., 2] - scores[..., 1], axis=0) / (2 * 1.96 * scores[..., 0].std(axis=0))
        rows.append(
            {
                "metric": name_of(metric),
                "score": _lowest(scores, truth),
                "gap": _lowest(gaps, truth[a] - truth[b]),
                "ratio": _lowest(ratios, truth[a] / truth[b]),
                "textbook": _lowest(textbook, truth),
                "width": float(np.median(width)),
            }
        )
    return rows


def false_verdicts(cell, datasets):
    """Among equal models: how often any is called beaten, and the winner's optimism before and after correction."""
    beaten, scores = [], []
    for number in range(datasets):
        result = cell.compare(number)
        beaten.append(len(result.best_set()) < len(cell.models))
        scores.append((result.summary()["mean"].mean(), result.winner().mean, result.winner().corrected))
    truth, winner, corrected = np.mean(scores, axis=0)
    return {"wrong": 100 * np.mean(beaten), "bias": winner - truth, "corrected": corrected - truth}


def power(cell, datasets, methods):
    """How often each method finds the first model better."""
    found = []
    for number in range(datasets):
        result = cell.compare(number)
        found.append([result.difference(*cell.models, method=method).outcome == "better" for method in methods])
    return dict(zip(methods, 100 * np.mean(found, axis=0), strict=True))


def _intervals(result, names, metric):
    scores = [result.interval(name, metric) for name in names]
    pairs = [result.difference(a, b, metric) for a, b in combinations(names, 2)]
    ratios = np.array([(pair.ratio, pair.ratio_low, pair.ratio_high) for pair in pairs], dtype=float)
    try:
        textbook = [result.interval(name, metric, method="corrected_t") for name in names]
    except careo.InputError:
        textbook = np.full((len(names), 3), np.nan)
    return scores, [(pair.estimate, pair.low, pair.high) for pair in pairs], ratios, textbook


def _training_size(result, cell):
    tested = result.predictions(next(iter(cell.models)))
    return cell.n - tested.groupby("split").size().mean()


def _lowest(intervals, truth):
    """Among the data sets that gave an interval; None unless nine in ten did."""
    given = ~np.isnan(intervals[..., 1])
    covered = (intervals[..., 1] <= truth) & (truth <= intervals[..., 2])
    counted = given.mean(axis=0) >= 0.9
    return float(100 * (covered.sum(axis=0)[counted] / given.sum(axis=0)[counted]).min()) if counted.any() else None
