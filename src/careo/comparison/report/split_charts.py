"""Charts of how scores vary: over splits, with more splits, and along a family of models."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.comparison.report.board import GUARANTEED, Board
from careo.comparison.report.score_charts import cut_to_reach, keep_in_view, leading, left_out, metric_label, model_axes
from careo.core.arrays import Floats, Ints
from careo.core.model_kinds import Ladder, ladders, start_of_overfitting
from careo.inference.difference import difference
from careo.inference.fixed.intervals import is_fixed
from careo.render import style
from careo.render.document import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS, _MOST_LINES, _MOST_FAMILIES = 100, 4, 3
_FEWEST_TO_SETTLE, _MOST_MARKED = 10, 20
_GOLDEN = (math.sqrt(5) - 1) / 2


def spread_charts(board: Board) -> Iterator[Chart]:
    own = _scores_worth_drawing(board)
    if len(own) < 2:
        return
    say, rows = board.say, leading(board.ranked)
    pooled = board.run.pools(board.metric) is not None

    def draw(figure: "Figure") -> None:
        axes = model_axes(figure, board, rows)
        at = keep_in_view(axes, board, rows)
        scores = [np.sort(board.split_scores(rows[i].name)) for i in at]
        scores = [each[_thinned(len(each))] for each in scores]
        # Steps of the golden ratio spread equal scores evenly over the row's height.
        heights = [i + 0.6 * ((np.arange(len(s)) * _GOLDEN + 0.5) % 1 - 0.5) for i, s in zip(at, scores, strict=True)]
        text = say("charts.splits.repeat" if pooled else "charts.splits.split")
        look: dict[str, Any] = {"markersize": 3, "markeredgewidth": 0, "markerfacecolor": style.SKY}
        values = cut_to_reach(axes, board, np.concatenate(scores), np.concatenate(heights), board.leader.mean)
        axes.plot(values, np.concatenate(heights), "o", label=text, **look)
        means = [rows[i].mean for i in at]
        axes.plot(means, at, "|", color=style.INK, markersize=16, markeredgewidth=2, label=say("charts.mean"))
        if board.run.holdout:
            given, text = [rows[i].holdout for i in at], say("comparison.column.holdout")
            axes.plot(given, at, "D", color=style.RED, markersize=6.5, markeredgecolor="white", label=text)
        style.legend(figure, columns=3)

    key = "charts.splits.pooled" if pooled else "charts.splits.reading"
    reading = [say(key, model=board.leader.name, low=board.score(float(own.min())), high=board.score(float(own.max())))]
    if math.isfinite(board.leader.holdout):
        reading.append(say("charts.splits.holdout", score=board.score(board.leader.holdout)))
    if len(own) > _MOST_POINTS:
        reading.append(say("charts.splits.thinned", shown=_MOST_POINTS, total=len(own)))
    yield Chart("splits", say("charts.splits.title"), " ".join([*reading, *left_out(board, rows)]), draw)


def settling_charts(board: Board) -> Iterator[Chart]:
    own = _scores_worth_drawing(board)
    # Forward splits are different periods, not more draws of the same thing.
    if len(own) < _FEWEST_TO_SETTLE or board.run.target.time is not None or board.run.plan.kind == "forward":
        return
    say, rows = board.say, list(filter(board.is_near, board.ranked[:_MOST_LINES]))
    pooled, repeats = board.run.pools(board.metric) is not None, board.run.plan.repeats
    # Partway through a repeat, a mean mostly tells which rows are still to come.
    ends = np.arange(len(own))
    if repeats is not None and not pooled and len(own) == len(board.shared):
        ends = np.flatnonzero(np.diff(repeats[board.shared], append=-1))
    if len(ends) < 2:
        return

    def draw(figure: "Figure") -> None:
        axes, entries = figure.add_subplot(), []
        for position, row in enumerate(rows):
            means = _running_mean(board.split_scores(row.name))
            at = _thinned(len(means))
            marked = np.flatnonzero(np.isin(at, ends)).tolist() if len(ends) <= _MOST_MARKED else []
            (line,) = axes.plot(at + 1, means[at], markevery=marked, **style.series(position))
            entries.append((line, row.name))
        style.score_axis(axes, board.metric, "y")
        axes.locator_params(axis="x", integer=True)
        axes.set_xlabel(say("charts.settling.repeats" if pooled else "charts.settling.splits"))
        axes.set_ylabel(style.label(say("charts.settling.mean", metric=board.metric_name), 30))
        style.legend(figure, entries)

    late = _running_mean(own)[ends[(len(ends) - 1) // 2 :]]
    key = "charts.settling.reading" if len(ends) == len(own) else "charts.settling.by_repeat"
    moved, width = float(np.ptp(late)), board.leader.high - board.leader.low
    # A move far below the interval's width is told as a bound, and not in more digits than mean anything.
    reading = say(key, model=board.leader.name, moved=board.gap(max(moved, width / 100) if width > 0 else moved))
    if width > 0:
        reading += " " + say("charts.settling.width", width=board.gap(width))
    yield Chart("settling", say("charts.settling.title"), reading, draw)


def family_charts(board: Board) -> Iterator[Chart]:
    """A grid has a ladder for each of its lines; the one through its best model stands for the parameter."""
    say, place = board.say, {row.name: position for position, row in enumerate(board.ranked)}
    models = {model.name: model for model in board.run.models if model.name in place}
    chosen: dict[tuple[str, ...], Ladder] = {}
    for ladder in sorted(ladders(list(models.values())), key=lambda each: min(map(place.__getitem__, each.names))):
        chosen.setdefault((ladder.parameter, *models[ladder.names[0]].steps), ladder)
    for number, ladder in enumerate(list(chosen.values())[:_MOST_FAMILIES], 1):
        best = min(ladder.names, key=place.__getitem__)
        at_end = best in (ladder.names[0], ladder.names[-1])
        key = "charts.family.at_end" if at_end else "charts.family.reading"
        reading = say(key, model=best, score=board.score(board.ranked[place[best]].mean))
        start = _start_of_overfitting(board, ladder)
        first = "" if start is None else ladder.names[start]
        reading += " " + say(
            "charts.family.no_overfitting" if start is None else "charts.family.overfitting", model=first
        )
        title = say(
            "charts.family.title" if start is None else "charts.family.title_overfitting", parameter=ladder.parameter
        )
        yield Chart(
            "family" if number == 1 else f"family-{number}", title, reading, partial(_family, board, ladder, start)
        )


def _start_of_overfitting(board: Board, ladder: Ladder) -> int | None:
    by_name, sign = {row.name: row for row in board.ranked}, board.metric.sign
    test, train = sign * np.array([(by_name[name].mean, by_name[name].train) for name in ladder.names]).T

    def is_shown_worse(rung: int, best: int) -> bool:
        return difference(board.run, ladder.names[rung], ladder.names[best], board.metric).outcome == "worse"

    # A metric that was not asked for has no training scores. A more flexible model is then taken to fit no worse.
    return start_of_overfitting(test, train if np.isfinite(train).all() else np.zeros(len(test)), is_shown_worse)


def _family(board: Board, ladder: Ladder, overfits: int | None, figure: "Figure") -> None:
    say, by_name = board.say, {row.name: row for row in board.ranked}
    rows = [by_name[name] for name in ladder.names]
    test, low, high, train = np.array([(row.mean, row.low, row.high, row.train) for row in rows]).T
    at, given = np.arange(len(rows)), np.array([row.name in board.guaranteed for row in rows])
    axes = figure.add_subplot()
    size = 5 if len(rows) <= _MOST_MARKED else 2
    axes.plot(at, test, label=say("charts.test"), markersize=size, **style.series(0))
    if np.isfinite(low).any():
        text = say("comparison.interval")
        axes.fill_between(at, low, high, color=style.BLUE, alpha=0.13, linewidth=0, label=text)
    if np.isfinite(train[~given]).any():
        look: dict[str, Any] = {"color": style.RED, "markerfacecolor": "white", "markersize": size}
        axes.plot(at, np.where(given, np.nan, train), "D--", label=say("charts.train"), **look)
    if given.any():
        axes.plot(at[given], train[given], "x", color=style.RED, label=f"{GUARANTEED} {say('charts.guaranteed')}")
    if overfits is not None:
        shade: dict[str, Any] = {"color": style.RED, "alpha": 0.08, "linewidth": 0}
        axes.axvspan(overfits - 0.5, len(rows) - 0.7, label=say("analysis.flexibility.overfitting"), **shade)
    # The curve may leave the chart, as long as its minimum can be seen.
    sign = board.metric.sign
    losses = sign * np.concatenate([test, train, low, high])
    edge = np.min(sign * test) + 1.2 * board.reach
    if np.nanmax(losses) > edge:
        start = np.nanmin(losses[np.isfinite(losses)])
        axes.set_ylim(*sorted((sign * edge, sign * (start - 0.05 * (edge - start)))))
    style.score_axis(axes, board.metric, "y")
    step = math.ceil(len(at) * (max(map(len, ladder.labels)) + 2) / 44)
    axes.set_xticks(at[::step], [say.decimal(text) for text in ladder.labels[::step]])
    axes.set_xlabel(say("charts.family.axis", parameter=ladder.parameter))
    axes.set_ylabel(style.label(metric_label(board), 30))
    style.legend(figure)


def _scores_worth_drawing(board: Board) -> Floats:
    """The leader's; none where a test set is one row, or where the splits are only seeds on one test set."""
    single = board.run.plan.test_sizes.max() == 1 and board.run.pools(board.metric) is None
    return np.empty(0) if single or is_fixed(board.run) or not board.ranked else board.split_scores(board.leader.name)


def _running_mean(scores: Floats) -> Floats:
    return np.cumsum(scores) / np.arange(1, len(scores) + 1)


def _thinned(count: int) -> Ints:
    """Evenly spaced positions, both ends included, so that a chart's size has a limit."""
    return np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
