"""The one table of the first screen: the ranking, the gap to the leader, and a second view of each model."""

import math

from careo.comparison.decision.calibration import has_probabilities
from careo.comparison.decision.curves import has_ranking
from careo.comparison.report.board import Board
from careo.comparison.report.ranking import marked_names, missing_score_notes, pooling_notes, score_notes
from careo.comparison.units import gap_text, score_text
from careo.core.metrics import BUILT_IN, Metric
from careo.render.document import Table
from careo.render.translator import MISSING


def brief_table(board: Board) -> Table:
    say, rows = board.say, board.rows
    columns = [(say("comparison.model"), marked_names(board)), (board.metric_name, [board.score(r.mean) for r in rows])]
    if any(math.isfinite(row.low) for row in rows):
        columns.append((say("comparison.interval"), [board.interval(row.low, row.high) for row in rows]))
    if len(board.ranked) > 1:
        columns.append((say("answer.gap_in_points" if board.metric.traits.is_percent else "answer.gap"), _gaps(board)))
    notes = list(dict.fromkeys([*score_notes(board), *pooling_notes(board)]))
    if any(math.isfinite(row.holdout) for row in rows):
        columns.append((say("comparison.column.holdout"), [board.score(row.holdout) for row in rows]))
    asked = [metric for metric in board.run.metrics if metric != board.metric]
    for metric in asked or _second_metric(board):
        means = [board.mean(row.name, metric) for row in rows]
        size = next((abs(mean) for mean in means if abs(mean) > 1e-9), 1.0)
        precision = 0.01 if metric.traits.is_rate or metric.traits.is_percent else size / 10
        columns.append((say.metric(metric), [score_text(mean, board.run, metric, precision, say) for mean in means]))
        if asked:
            notes += missing_score_notes(board, metric)
    if board.run.target.costs is not None:
        blind = [row.name for row in board.scored if not has_probabilities(board.run, row.name)]
        notes += [say("answer.ignores_costs", models=say.listing(blind, 4), count=len(blind))] if blind else []
    header, cells = zip(*columns, strict=True)
    marked = [position for position, row in enumerate(rows) if board.is_best(row)]
    return Table(header, list(zip(*cells, strict=True)), marked, notes, say("comparison.note.best"))


def _gaps(board: Board) -> list[str]:
    """How far each model is behind, on the splits that it shares with the leader."""
    gaps = {each.a: board.metric.sign * each.estimate for each in board.differences}
    return [
        gap_text(gaps[row.name], board.metric, board.precision or 0, board.say, unit=False)
        if row.name in gaps
        else MISSING
        for row in board.rows
    ]


def _second_metric(board: Board) -> list[Metric]:
    """One that looks at the models from another side, and that all of them have."""
    run = board.run
    if not run.has_predictions or not run.origin.has_target:
        return []
    if run.target.classes is None:
        names = ["mae", "rmse"]
    elif board.metric.needs != "prediction":
        names = ["error"]
    else:
        can_rank = run.target.n_classes == 2 and all(has_ranking(run, row.name) for row in board.scored)
        names = ["auc"] if can_rank and run.is_defined(BUILT_IN["auc"]).any() else ["balanced_accuracy", "error"]
    return [BUILT_IN[name] for name in names if BUILT_IN[name] != board.metric][:1]
