"""What each feature set gains over the first, model by model."""

import math
from dataclasses import dataclass

import numpy as np

from careo.comparison.gap_chart import gap_chart
from careo.comparison.report.board import Board
from careo.comparison.units import gap_text, range_text
from careo.core.model_kinds import is_baseline
from careo.inference.confidence import ALPHA, Bounds
from careo.inference.difference import difference
from careo.inference.multiplicity import holm
from careo.render.document import Chart, Paragraph, Section, Table

_MOST_DRAWN = 24


@dataclass(frozen=True)
class _Gain:
    model: str
    feature_set: str
    gain: Bounds
    """Above 0 where the model is better on this set than on the first."""
    is_shown: bool


def feature_sets_section(board: Board) -> Section:
    say, metric = board.say, board.metric
    first = next((model.feature_set for model in board.run.models if model.feature_set), "")
    gains = _gains(board, first) if first else []
    if not gains:
        return Section(say("feature_sets.title"), [])
    rows = []
    for each in gains:
        estimate, low, high, _ = each.gain
        figures = [
            gap_text(estimate, metric, (high - low) / 2, say, unit=False),
            range_text(low, high, metric, say, as_gap=True),
        ]
        rows.append([_name(each), *figures])
    axis = say(
        "feature_sets.axis_points" if metric.traits.is_percent else "feature_sets.axis",
        metric=board.metric_name,
        first=first,
    )
    header = [say("by.model"), say("feature_sets.gain", first=first), say("by.interval")]
    shown = [i for i, each in enumerate(gains) if each.is_shown]
    table = Table(header, rows, shown, [say("feature_sets.gain_is", axis=axis)], say("feature_sets.legend"))
    reading = _reading(board, gains, first)
    drawn = [(_name(each), each.gain, each.is_shown) for each in gains[:_MOST_DRAWN]]
    draw = gap_chart(drawn, metric, axis, (say("feature_sets.differs"), say("feature_sets.undecided")))
    chart = Chart("feature-sets", say("feature_sets.chart", first=first), reading, draw)
    return Section(say("feature_sets.title"), [Paragraph(reading), table, chart])


def _name(gain: _Gain) -> str:
    return f"{gain.model}[{gain.feature_set}]"


def _gains(board: Board, first: str) -> list[_Gain]:
    """In the order of the ranking, each pair at the place of its better member."""
    run, places = board.run, {row.name: place for place, row in enumerate(board.scored)}
    pairs = []
    for model in run.models:
        name = model.name.removesuffix(f"[{model.feature_set}]")
        before = f"{name}[{first}]"
        if model.feature_set not in ("", first) and not is_baseline(model) and {before, model.name} <= places.keys():
            a, b = (model.name, before) if board.metric.higher_is_better else (before, model.name)
            gap = difference(run, a, b, board.metric)
            bounds = Bounds(gap.estimate, gap.low, gap.high, gap.p_value)
            pairs.append((min(places[a], places[b]), name, model.feature_set, bounds))
    pairs.sort(key=lambda pair: pair[0])
    adjusted = holm(np.array([bounds.p_value for *_, bounds in pairs]))
    return [
        _Gain(name, own, bounds, bool(p < ALPHA)) for (_, name, own, bounds), p in zip(pairs, adjusted, strict=True)
    ]


def _reading(board: Board, gains: list[_Gain], first: str) -> str:
    """About the best model, since that is the one that will be used."""
    say, metric = board.say, board.metric
    best = max((each for each in gains if each.model == gains[0].model), key=lambda each: each.gain.estimate)
    estimate, low, high, _ = best.gain
    key = "unsure" if math.isnan(low) else "not_shown" if not best.is_shown else "better" if estimate > 0 else "worse"
    if key == "worse":
        estimate, low, high = -estimate, -high, -low
    return say(
        f"feature_sets.{key}",
        model=best.model,
        own=best.feature_set,
        first=first,
        metric=board.metric_name,
        gain=gap_text(estimate, metric, (high - low) / 2, say),
        interval=range_text(low, high, metric, say, as_gap=True),
    )
