"""The sections on the predictions themselves: thresholds and calibration for classes, residuals for numbers."""

from collections.abc import Iterator
from contextlib import suppress

from careo.comparison.decision.calibration import (
    calibration_chart,
    calibration_frame,
    calibration_table,
    has_probabilities,
)
from careo.comparison.decision.curves import has_ranking, ranking_curves, residual_chart
from careo.comparison.decision.threshold import Threshold
from careo.comparison.report.board import Board
from careo.core.errors import InputError
from careo.core.model_kinds import is_baseline
from careo.render.document import Paragraph, Part, Section

_MOST_CURVES, _MOST_CALIBRATED = 4, 12


def prediction_sections(board: Board) -> Iterator[Section]:
    run, say = board.run, board.say
    if not board.ranked or not run.has_predictions or not run.origin.has_target:
        return
    if run.target.classes is None:
        yield Section(say("comparison.mistakes"), [residual_chart(run, board.model, say)])
        return
    learners = [row.name for row in board.ranked if not is_baseline(run.models[run.index(row.name)])]
    learners.sort(key=lambda name: name != board.model)
    ranking = [name for name in learners[:_MOST_CALIBRATED] if has_ranking(run, name)]
    parts: list[Part] = []
    # Without two classes, or with too few splits, there is no threshold to tell of.
    with suppress(InputError):
        for name in ranking[:1]:
            threshold = Threshold(run, name, board.metric, or_another=True)
            parts += [Paragraph(threshold._sentences(say)), threshold._chart(say)]
    yield Section(say("threshold.title"), [*parts, *ranking_curves(run, ranking[:_MOST_CURVES], say)])
    if sure := [name for name in ranking if has_probabilities(run, name)]:
        table = calibration_table(calibration_frame(run, sure), say)
        yield Section(say("calibration.title"), [table, calibration_chart(run, sure[:_MOST_CURVES], say)])
