"""The segments in which the recommended model errs most, as the search for `loses-in-segment` left them."""

import math
from collections.abc import Iterator

from careo.comparison.report.board import Board
from careo.comparison.units import range_text
from careo.findings.segment_search import WEAK_SPOTS, segment_text
from careo.render.document import Paragraph, Section, Table


def weak_spot_sections(board: Board) -> Iterator[Section]:
    kept, say = board.run.store.attached(WEAK_SPOTS), board.say
    if not kept or not kept["spots"] or kept["model"] not in board.run.names:
        return
    metric, rows = board.run.metric(kept["metric"]), []
    for spot in kept["spots"]:
        low, high = (math.nan if spot[end] is None else spot[end] for end in ("low", "high"))
        score = say.score(spot["score"], metric, (high - low) / 2)
        share = say.percent(spot["share"], 0 if spot["share"] > 0.095 else 1)
        rows.append(
            [segment_text(spot["column"], spot["segment"], say), share, score, range_text(low, high, metric, say)]
        )
    values = {"model": kept["model"], "metric": say.metric(metric), "count": kept["searched"]}
    reading = say("by.weak.reading", **values, overall=say.score(kept["overall"], metric))
    header = [say("by.weak.where"), say("by.weak.share"), say.metric(metric), say("by.interval")]
    table = Table(header, rows, footnotes=[say("by.weak.selected")])
    yield Section(say("by.weak.title", model=kept["model"]), [Paragraph(reading), table])
