"""Charts with a row for each model: scores, differences, and training against test."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.comparison.report.board import GUARANTEED, Board
from careo.core.arrays import Array, Floats
from careo.inference.standings import Standing
from careo.render import style
from careo.render.document import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAIN_LINES, _SIDE_LINES = 62, 24
_BEST: dict[str, Any] = {"color": style.BLUE, "marker": "o", "markersize": 6}
_BEATEN: dict[str, Any] = {"color": style.GREY, "marker": "s", "markerfacecolor": "white"}


def ranking_charts(board: Board) -> Iterator[Chart]:
    if not board.ranked:
        return
    say, rows = board.say, leading(board.ranked, _MAIN_LINES)

    def draw(figure: "Figure") -> None:
        axes = model_axes(figure, board, rows)
        _draw_intervals(axes, board, rows, [(row.mean, row.low, row.high) for row in rows])
        style.legend(figure)

    best = [row.name for row in board.ranked if row.best]
    reading = [say("charts.ranking.intervals" if board.precision else "charts.ranking.means")]
    if board.decides:
        reading.append(say("charts.ranking.best", model=best[0], count=len(best)))
    yield Chart("ranking", say("charts.ranking.title"), " ".join([*reading, *left_out(board, rows)]), draw)


def difference_charts(board: Board) -> Iterator[Chart]:
    if not board.differences:
        return
    say, margin = board.say, board.margin
    leader, *rows = leading(board.ranked, _MAIN_LINES)
    gaps = {each.a: (each.estimate, each.low, each.high) for each in board.differences}

    def draw(figure: "Figure") -> None:
        axes = style.row_axes(
            figure, [row.name for row in rows], stressed=_best(board, rows), extra=0.25 * bool(margin)
        )
        axes.axvline(0, color=style.INK, linewidth=1)
        if margin:
            text = say("charts.differences.margin", margin=board.gap(margin))
            axes.axvspan(-margin, margin, color=style.ORANGE, alpha=0.22, linewidth=0, label=text)
        _draw_intervals(axes, board, rows, [gaps[row.name] for row in rows], as_gap=True)
        style.legend(figure)
        if board.metric.traits.is_percent:
            axes.xaxis.set_major_formatter(lambda value, _: f"{round(100 * value, 8):zg}")
        unit = "points" if board.metric.traits.is_percent else "plain"
        axes.set_xlabel(style.label(say(f"charts.differences.{unit}", metric=board.metric_name), 36))

    known = [each for each in board.differences if not math.isnan(each.low)]
    apart = {each.a for each in known if each.low > 0 or each.high < 0}
    key = "charts.differences.reading" if known else "charts.differences.bare"
    reading = [say(key, apart=len(apart), count=len(board.differences))]
    if any(row.best and row.name in apart for row in rows):
        reading.append(say("charts.differences.stricter"))
    title = say("charts.differences.title", leader=leader.name)
    yield Chart("differences", title, " ".join([*reading, *left_out(board, [leader, *rows])]), draw)


def training_charts(board: Board) -> Iterator[Chart]:
    say, rows = board.say, leading([row for row in board.ranked if math.isfinite(row.train)])
    if not rows:
        return

    def draw(figure: "Figure") -> None:
        axes = model_axes(figure, board, rows, extra=0.15 * bool(board.guaranteed))
        at = np.array(keep_in_view(axes, board, rows))
        test, train = np.array([(rows[i].mean, rows[i].train) for i in at]).T
        given = np.array([rows[i].name in board.guaranteed for i in at])
        axes.hlines(at, train, test, color=style.GREY, linewidth=1)
        axes.plot(test, at, "o", color=style.BLUE, label=say("charts.test"), zorder=3)
        for chosen, marker, text in (
            (~given, "D", say("charts.train")),
            (given, "x", f"{GUARANTEED} {say('charts.guaranteed')}"),
        ):
            if chosen.any():
                axes.plot(train[chosen], at[chosen], marker, color=style.RED, markerfacecolor="white", label=text)
        style.legend(figure)

    # Where the training score is guaranteed, its distance from the test score says nothing.
    telling = [row for row in rows if row.name not in board.guaranteed]
    widest = max(telling, key=lambda row: board.metric.sign * (row.mean - row.train), default=None)
    if widest is None:
        reading = say("charts.training.guaranteed")
    elif board.metric.sign * (widest.mean - widest.train) <= 0:
        reading = say("charts.training.no_gap")
    else:
        scores = {"train": board.score(widest.train), "test": board.score(widest.mean)}
        key = "charts.training.reading" if len(telling) == len(rows) else "charts.training.of_the_rest"
        reading = say(key, model=widest.name, **scores)
    yield Chart("training", say("charts.training.title"), " ".join([reading, *left_out(board, rows)]), draw)


def leading(rows: Sequence[Standing], lines: int = _SIDE_LINES) -> Sequence[Standing]:
    return rows[: style.rows_that_fit([row.name for row in rows], lines)]


def left_out(board: Board, rows: Sequence[Standing]) -> list[str]:
    if len(rows) == len(board.ranked):
        return []
    return [board.say("charts.leading", shown=len(rows), total=len(board.ranked))]


def model_axes(figure: "Figure", board: Board, rows: Sequence[Standing], extra: float = 0.0) -> "Axes":
    axes = style.row_axes(figure, [row.name for row in rows], stressed=_best(board, rows), extra=extra)
    style.score_axis(axes, board.metric)
    axes.set_xlabel(style.label(metric_label(board), 36))
    return axes


def metric_label(board: Board) -> str:
    return board.say("charts.higher" if board.metric.higher_is_better else "charts.lower", metric=board.metric_name)


def keep_in_view(axes: "Axes", board: Board, rows: Sequence[Standing], *, as_gap: bool = False) -> list[int]:
    """Positions of the rows to draw. The others get their value and an arrow at the edge."""
    right = not board.metric.higher_is_better
    for position, row in enumerate(rows):
        if not board.is_near(row):
            value = board.gap(row.mean - board.leader.mean) if as_gap else board.score(row.mean)
            text, side = (f"{value} →", "right") if right else (f"← {value}", "left")
            axes.text(float(right), position, text, transform=axes.get_yaxis_transform(), ha=side, va="center", size=9)
    return [position for position, row in enumerate(rows) if board.is_near(row)]


def cut_to_reach(axes: "Axes", board: Board, values: Floats, heights: Array, centre: float) -> Floats:
    """The values, with those out of reach moved to its edge and shown there as arrowheads."""
    kept = np.clip(values, centre - 1.2 * board.reach, centre + 1.2 * board.reach)
    for beyond, marker in ((values > kept, ">"), (values < kept, "<")):
        if beyond.any():
            axes.plot(
                kept[beyond], heights[beyond], marker, color=style.INK, label=board.say("charts.beyond"), zorder=3
            )
    return kept


def _best(board: Board, rows: Sequence[Standing]) -> list[int]:
    return [position for position, row in enumerate(rows) if board.is_best(row)]


def _draw_intervals(
    axes: "Axes",
    board: Board,
    rows: Sequence[Standing],
    intervals: Sequence[tuple[float, float, float]],
    *,
    as_gap: bool = False,
) -> None:
    centre = 0 if as_gap else board.leader.mean
    at = np.array(keep_in_view(axes, board, rows, as_gap=as_gap), dtype=int)
    middle, low, high = np.array(intervals, dtype=float)[at].T
    low, high = (cut_to_reach(axes, board, end, at, centre) for end in (low, high))
    best = np.array([row.best for row in rows])[at]
    for chosen, look, key in ((best, _BEST, "best" if board.decides else "mean"), (~best, _BEATEN, "beaten")):
        if chosen.any():
            axes.hlines(at[chosen], low[chosen], high[chosen], color=look["color"], linewidth=1.8)
            axes.plot(middle[chosen], at[chosen], linestyle="", label=board.say(f"charts.{key}"), **look)
