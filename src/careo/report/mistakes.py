"""Where classifiers go wrong: the leader's confusion, and the rows that defeat every model."""

from typing import TYPE_CHECKING

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.report import style
from careo.report.board import Board
from careo.report.document import Chart, Paragraph, Part, Table
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES, _MOST_ROWS = 12, 10


def mistake_parts(board: Board) -> list[Part]:
    if board.run.target.classes is None or not board.run.has_predictions or not board.ranked:
        return []
    like = board.run.on_splits(board.shared)
    return [_confusion_chart(board, like), *_hard_row_parts(board, like)]


def confusion(run: Run, model: str) -> tuple[Ints, Floats]:
    """The classes most involved in mistakes, and the share of each one's rows that was predicted as each."""
    target, rows = run.target, run.plan.test_rows
    truth, predicted = target.y[rows], run.predictions(model).value
    weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
    wrong = weights * (truth != predicted)
    involved = np.bincount(truth, wrong, target.n_classes) + np.bincount(predicted, wrong, target.n_classes)
    shown = np.sort(np.argsort(-involved, kind="stable")[:_MOST_CLASSES])
    side = len(shown) + 1
    place = np.full(target.n_classes, len(shown))
    place[shown] = np.arange(len(shown))
    counts = np.bincount(place[truth] * side + place[predicted], weights, side**2).reshape(side, side)[:-1]
    with np.errstate(invalid="ignore"):
        return shown, counts[:, :-1] / counts.sum(axis=1, keepdims=True)


def hard_rows(run: Run, models: list[str]) -> tuple[Ints, Floats]:
    """Rows that each model gets wrong in most of their tests, worst first, with the share of wrong predictions."""
    rows, n = run.plan.test_rows, run.target.n_rows
    truth, tests = run.target.y[rows], np.bincount(rows, minlength=n)
    hard, total = tests > 0, np.zeros(n)
    for model in models:
        wrong = np.bincount(rows[run.predictions(model).value != truth], minlength=n)
        hard, total = hard & (2 * wrong > tests), total + wrong
    found = np.flatnonzero(hard)
    shares = total[found] / (tests[found] * len(models))
    order = np.lexsort((found, -tests[found], -shares))
    return found[order], shares[order]


def _confusion_chart(board: Board, like: Run) -> Chart:
    say, leader = board.say, board.leader.name
    shown, shares = confusion(like, leader)
    labels = [str(each) for each in like.target.decode(shown)]

    def draw(figure: "Figure") -> None:
        count = len(labels)
        names = [style.label(each, 16, 2) for each in labels]
        upright = max(map(len, names)) * count > 30 and count > 2
        figure.set_figheight(1.3 + 0.3 * max(count, 3) + 0.8 * upright)
        axes = figure.add_subplot()
        edges = np.arange(count + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", linewidth=1)
        for row, column in np.argwhere(shares > 0):
            share = shares[row, column]
            colour = "white" if share > 0.65 else style.INK
            size = 9.5 if count <= 6 else 7.5
            axes.text(column, row, _cell(share, count <= 6), ha="center", va="center", color=colour, fontsize=size)
        axes.set_xticks(range(count), names, rotation=90 * upright)
        axes.set_yticks(range(count), names)
        axes.set(xlabel=say("charts.confusion.predicted"), ylabel=say("charts.confusion.true"))
        axes.invert_yaxis()
        axes.grid(visible=False)
        axes.tick_params(length=0, labelsize=7.5 if count > 4 and upright else 9.5)
        axes.spines[:].set_visible(False)

    off = np.nan_to_num(shares) * (1 - np.eye(len(shown)))
    row, column = np.unravel_index(off.argmax(), off.shape)
    values = {"true": labels[row], "predicted": labels[column], "share": say.percent(off.max(), 1)}
    reading = say("charts.confusion.reading" if off.any() else "charts.confusion.none", **values)
    if len(shown) < like.target.n_classes:
        reading = say("charts.confusion.some", shown=len(shown), total=like.target.n_classes) + " " + reading
    return Chart("confusion", say("charts.confusion.title", model=leader), reading, draw)


def _cell(share: float, roomy: bool) -> str:
    """Rounding never turns a few mistakes into none."""
    if roomy:
        return "<0.1" if share < 0.001 else ">99.9" if 0.999 < share < 1 else f"{100 * share:.1f}"
    return "<1" if share < 0.01 else ">99" if 0.99 < share < 1 else f"{100 * share:.0f}"


def _hard_row_parts(board: Board, like: Run) -> list[Part]:
    say, target = board.say, like.target
    found, shares = hard_rows(like, [row.name for row in board.ranked])
    if not len(found):
        return [Paragraph(say("comparison.hard.none"))]
    listed = found[:_MOST_ROWS]
    among = np.flatnonzero(np.isin(like.plan.test_rows, listed))
    rows, predicted = like.plan.test_rows[among], like.predictions(board.leader.name).value[among]
    cells = []
    for row, share in zip(listed, shares, strict=False):
        answers = predicted[(rows == row) & (predicted != target.y[row])]
        labels = target.decode(np.array([target.y[row], np.bincount(answers).argmax()]))
        cells.append([str(target.row_ids[row]), *map(str, labels), say.percent(share)])
    header = [say(f"comparison.hard.{key}") for key in ("row", "true", "predicted", "share")]
    footnotes = [say("comparison.hard.first", shown=len(listed))] if len(listed) < len(found) else []
    footnotes.append(say("comparison.hard.numbering" if like.holdout is None else "comparison.hard.with_holdout"))
    return [Paragraph(say("comparison.hard.found", count=len(found))), Table(header, cells, footnotes=footnotes)]
