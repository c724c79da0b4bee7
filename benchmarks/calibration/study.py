"""The measurements, through the public interface. Rates are in percent."""

from itertools import combinations

import numpy as np

import careo
from benchmarks.calibration.truth import expected_scores, name_of


def truths(cell, fits):
    """Metrics by models. None in time order."""
    if "time" in cell.world(np.random.default_rng(0), cell.n):
        return None
    size = np.mean([_training_size(cell.compare(number), cell) for number in range(3)])
    return expected_scores(cell, round(size), np.random.default_rng(0), fits).tolist()


def coverage(cell, datasets, expected, method="auto"):
    """For each metric: the lowest coverage among the cell's models, gaps and ratios; median widths; and power."""
    names = list(cell.models)
    a, b = np.array(list(combinations(range(len(names)), 2))).T
    found, splits = [], []
    for number in range(datasets):
        result = cell.compare(number)
        found.append([_intervals(result, names, metric, method) for metric in cell.metrics])
        splits.append(len(result.scores()))
    rows = []
    for position, metric in enumerate(cell.metrics):
        parts = zip(*(each[position] for each in found), strict=True)
        scores, gaps, ratios, textbook = map(np.array, parts)
        # Forward splits are tested on the true future, so their mean over data sets is the truth itself.
        truth = scores[..., 0].mean(axis=0) if expected is None else np.array(expected[position])
        true_gaps = truth[a] - truth[b]
        with np.errstate(divide="ignore", invalid="ignore"):
            true_ratios = truth[a] / truth[b]
        rows.append(
            {
                "metric": name_of(metric),
                "score": _lowest(scores, truth),
                "gap": _lowest(gaps, true_gaps),
                "ratio": _lowest(ratios, true_ratios),
                "textbook": _lowest(textbook, truth),
                "width": _width(scores),
                "gap_width": _width(gaps),
                "power": float(100 * np.where(true_gaps > 0, gaps[..., 1] > 0, gaps[..., 2] < 0).mean()),
                "splits": float(np.mean(splits)),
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


def _intervals(result, names, metric, method):
    scores = [result.interval(name, metric) for name in names]
    pairs = [result.difference(a, b, metric, method=method) for a, b in combinations(names, 2)]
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


def _width(intervals):
    """The median width, over that of a normal interval with the estimate's true standard deviation. Median of all."""
    ideal = 2 * 1.96 * np.nanstd(intervals[..., 0], axis=0)
    widths = np.nanmedian(intervals[..., 2] - intervals[..., 1], axis=0)
    return float(np.median(widths[ideal > 0] / ideal[ideal > 0]))
