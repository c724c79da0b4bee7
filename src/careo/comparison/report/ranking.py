"""The ranked tables of a comparison."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from careo.comparison.report.board import GUARANTEED, Board
from careo.core.metrics import Metric
from careo.inference.fixed.intervals import is_fixed
from careo.inference.standings import Standing
from careo.render.document import Table

_UNWEIGHTED, _UNFINISHED = "§", "‡"
_MOST_NAMED = 4


def ranking_table(board: Board) -> Table:
    say, rows = board.say, board.rows
    columns = {
        "comparison.interval": [board.interval(row.low, row.high) for row in rows] if _any(board, "low") else None,
        "comparison.column.train": _training(board, "train"),
        "comparison.column.holdout": [board.score(row.holdout) for row in rows] if _any(board, "holdout") else None,
        "comparison.column.holdout_train": _training(board, "holdout_train"),
    }
    shown = {key: cells for key, cells in columns.items() if cells}
    footnotes = [say("comparison.note.holdout")] if _any(board, "holdout") else []
    if board.guaranteed and _any(board, "train"):
        footnotes.append(f"{GUARANTEED} {say('comparison.note.guaranteed')}")
    return Table(
        [say("comparison.model"), board.metric_name, *map(say, shown)],
        list(zip(marked_names(board), (board.score(row.mean) for row in rows), *shown.values(), strict=True)),
        [position for position, row in enumerate(rows) if board.is_best(row)],
        [*footnotes, *score_notes(board)],
        say("comparison.note.best"),
    )


def score_notes(board: Board) -> list[str]:
    """What qualifies the test scores."""
    return [*_name_marks(board), *_coverage(board), *_gaps(board)]


def missing_score_notes(board: Board, metric: Metric) -> list[str]:
    """For a column of means by another metric."""
    rows = [Standing(row.name, board.mean(row.name, metric)) for row in board.rows]
    other = replace(board, metric=metric, rows=rows)
    return [*pooling_notes(other), *_gaps(other, {row.name for row in board.scored})]


def _any(board: Board, field: str) -> bool:
    return any(math.isfinite(getattr(row, field)) for row in board.rows)


def _training(board: Board, field: str) -> list[str] | None:
    if not _any(board, field):
        return None
    # The mark stands first, so that the digits stay aligned.
    marks = (f"{GUARANTEED}\N{NO-BREAK SPACE}" if row.name in board.guaranteed else "" for row in board.rows)
    return [mark + board.score(getattr(row, field)) for mark, row in zip(marks, board.rows, strict=True)]


def _marked(board: Board) -> dict[str, set[str]]:
    return {
        _UNWEIGHTED: {incident.model for incident in board.run.incidents("unweighted")},
        _UNFINISHED: {row.name for row in board.scored if not row.complete and row not in board.ranked},
    }


def marked_names(board: Board) -> list[str]:
    marked = _marked(board)
    return [" ".join([row.name, *(mark for mark in marked if row.name in marked[mark])]) for row in board.rows]


def _name_marks(board: Board) -> list[str]:
    keys = {_UNWEIGHTED: "comparison.note.unweighted", _UNFINISHED: "comparison.note.unfinished"}
    return [f"{mark} {board.say(keys[mark])}" for mark, names in _marked(board).items() if names]


def _coverage(board: Board) -> Iterator[str]:
    say, planned = board.say, len(board.run.plan)
    defined = int(board.run.is_defined(board.metric).sum())
    if 0 < defined < planned:
        yield say("comparison.note.two_classes", metric=board.metric_name, defined=defined, splits=planned)
    if short := [row for row in board.ranked if row.splits < defined and not is_fixed(board.run)]:
        counts = [say("comparison.note.splits_of", model=row.name, count=row.splits) for row in short]
        yield say("comparison.note.own_splits", counts=say.listing(counts, _MOST_NAMED), splits=defined)
    if board.metric != board.run.metric():
        yield from pooling_notes(board)


def pooling_notes(board: Board) -> Iterator[str]:
    if board.scored and board.run.pools(board.metric) is not None:
        yield board.say("comparison.note.pooled", metric=board.metric_name)


def _gaps(board: Board, among: set[str] | None = None) -> Iterator[str]:
    """Why cells are missing, once for each reason."""
    by_reason: dict[str, list[str]] = {}
    for row in board.rows:
        if not math.isfinite(row.mean) and (among is None or row.name in among):
            by_reason.setdefault(_reason(board, row), []).append(row.name)
    for reason, names in by_reason.items():
        say = board.say
        why = say(f"comparison.reason.{reason}", count=len(names))
        yield say("comparison.note.missing", metric=board.metric_name, models=say.listing(names, _MOST_NAMED), why=why)


def _reason(board: Board, row: Standing) -> str:
    run, needs = board.run, board.metric.needs
    done = run.completed[:, run.index(row.name)]
    kept = (piece.predictions for piece in run.store.pieces(row.name) if piece.predictions is not None)
    if not run.is_defined(board.metric).any():
        return "one_class"
    if done.any() and run.has_predictions and all(each.get(needs) is None for each in kept):
        return "score" if needs == "decision" else needs
    if not done.any() or np.isfinite(run.scores(board.metric)[done, run.index(row.name)]).all():
        failed = any(failure.model == row.name for failure in run.incidents("failure"))
        return "failed" if failed else "absent"
    return "undefined"
