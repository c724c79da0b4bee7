"""Where classifiers go wrong: the leader's confusion, and the rows that defeat every model."""

from typing import TYPE_CHECKING

import numpy as np

from careo.comparison.report.board import Board
from careo.inference.mistakes import confusion, hard_rows
from careo.render import style
from careo.render.document import Chart, Paragraph, Part, Table
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES, _MOST_ROWS = 12, 10


def mistake_parts(board: Board) -> list[Part]:
    if board.run.target.classes is None or not board.run.has_predictions or not board.ranked:
        return []
    like = board.run.on_splits(board.shared)
    return [_confusion_chart(board, like), *_hard_row_parts(board, like)]


def _confusion_chart(board: Board, like: Run) -> Chart:
    say, leader = board.say, board.model
    shown, shares = confusion(like, leader, _MOST_CLASSES)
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
            text = say.decimal(_cell(share, count <= 6))
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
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
