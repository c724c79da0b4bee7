"""The tables that can be printed or written alone."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from careo.comparison.decision.calibration import calibration_frame, calibration_table
from careo.comparison.decision.curves import has_ranking
from careo.comparison.decision.tables import confusion_counts, hardest_rows, paper_frame
from careo.comparison.decision.threshold import Threshold
from careo.comparison.report.board import Board
from careo.comparison.report.details import pairs_section
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.render.document import Table
from careo.render.translator import Translator

KINDS = ("scores", "pairs", "thresholds", "calibration", "confusion", "hardest-rows")
_MOST_ROWS_SHOWN = 20
_TRANSLATED = ("row", "true", "prediction", "error", "proba_true")


def single_table(
    kind: str, board: Board, data: Dataset | None, pairs: Callable[..., pd.DataFrame]
) -> tuple[pd.DataFrame, Table]:
    """As data with no index, and as it is shown."""
    run, say = board.run, board.say
    if kind == "scores":
        metrics = {metric.name: metric for metric in (board.metric, *run.metrics)}
        frame = paper_frame(run, metrics, say).reset_index()
        header = [say("comparison.model"), *map(say.metric, metrics.values())]
        table = Table(header, _cells(frame, say), footnotes=[say("tables.scores")])
    elif kind == "pairs":
        frame, parts = pairs(board.metric), pairs_section(run, board.metric, say, whole=True).parts
        if not parts or not isinstance(parts[0], Table):
            raise InputError("this run has no pair of models with an interval.")
        table = parts[0]
    elif kind == "thresholds":
        frame, table = _thresholds(board)
    elif kind == "calibration":
        parts_by_model = calibration_frame(run, run.names)
        frame, table = parts_by_model.reset_index(), calibration_table(parts_by_model, say)
    elif kind == "confusion":
        frame = confusion_counts(run, board.model).reset_index(allow_duplicates=True)
        header = [say("tables.confusion", model=board.model), *map(str, frame.columns[1:])]
        counts = frame.itertuples(index=False)
        table = Table(header, [[str(label), *(say.fixed(count, 1) for count in row)] for label, *row in counts])
    elif kind == "hardest-rows":
        frame = hardest_rows(run, board.model, data).reset_index(allow_duplicates=True)
        note = say("tables.hardest", model=board.model, count=len(frame))
        header = [say(f"tables.column.{name}") if name in _TRANSLATED else str(name) for name in frame.columns]
        table = Table(header, _cells(frame.head(_MOST_ROWS_SHOWN), say), footnotes=[note])
    else:
        raise unknown("table", kind, KINDS)
    return frame, replace(table, header=[board.titled(table.header[0]), *table.header[1:]])


def _thresholds(board: Board) -> tuple[pd.DataFrame, Table]:
    run, say = board.run, board.say
    names = [row.name for row in board.scored if has_ranking(run, row.name)] or [board.model]
    cuts = [Threshold(run, name, board.metric, or_another=True) for name in names]
    frame = pd.DataFrame([cut._fields(say) for cut in cuts]).drop(columns="message")
    metric, precision = cuts[0]._metric, (cuts[0].high - cuts[0].low) / 2
    rows = []
    for cut in cuts:
        score, low, high = (say.score(each, metric, precision) for each in (cut.score, cut.low, cut.high))
        rows.append([cut.model, say.number(cut.value), score, say("common.range", low=low, high=high)])
    header = [say("comparison.model"), say("tables.threshold"), say.metric(metric), say("comparison.interval")]
    return frame, Table(header, rows, footnotes=[say("tables.thresholds")])


def _cells(frame: pd.DataFrame, say: Translator) -> list[list[str]]:
    rows = frame.itertuples(index=False)
    return [[say.number(cell, 4) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
