"""A quick look at every segment of every column, which says where a careful one is worth its time."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric, Sample
from careo.core.plain import Note, plain
from careo.data.column_names import is_identifying
from careo.data.segments import segments_of
from careo.findings.context import RuleContext
from careo.inference.like_splits import like_splits
from careo.inference.segments import Segment, Segmented
from careo.render.translator import Translator

WEAK_SPOTS = "weak-spots"
"""The name under which a run keeps them, since a stored run has no columns to search."""

_MOST_ROWS, _MOST_COLUMNS, _MOST_MODELS = 50_000, 60, 20
# The tails that a long search reaches into are not a t distribution's on fewer rows.
_FEWEST_ROWS = 50
_MOST_WEAK_SPOTS = 5
_LARGEST_WEAK_SPOT = 0.6
"""As a share of the rows."""


@dataclass(frozen=True, eq=False)
class Cell:
    """One segment of one column. Arrays run over the search's models."""

    column: Hashable
    label: Note
    rows: Ints
    losses: Floats
    leads: Floats
    """How far each model is ahead of the first, in standard errors that take the rows for independent."""


class SegmentSearch:
    def __init__(self, context: RuleContext, model: str) -> None:
        self._context = context
        ranked, shared = like_splits(context.opening, context.metric)
        self._run = context.opening.on_splits(shared)
        rivals = [row.name for row in context.ranked if row.name != model and ranked[self._run.index(row.name)]]
        self.names = [model, *rivals][:_MOST_MODELS]
        self.metric = self._metric_of_rows()

    @cached_property
    def cells(self) -> list[Cell]:
        table, (rows, weights, losses) = self._context.table, self._rows
        gaps = losses[0] - losses
        cells = []
        for position in self._columns():
            column = table.columns[position]
            found = segments_of(table.column(position, rows), column)
            sizes = np.bincount(found.codes)
            for code in np.flatnonzero((sizes >= _FEWEST_ROWS) & (sizes <= len(rows) - _FEWEST_ROWS)).tolist():
                at = np.flatnonzero(found.codes == code)
                shares, own_gaps = weights[at] / weights[at].sum(), gaps[:, at]
                mean_gaps = own_gaps @ shares
                errors = np.linalg.norm((own_gaps - mean_gaps[:, None]) * shares, axis=1)
                leads = np.where(mean_gaps == 0, 0, mean_gaps / errors)
                cells.append(Cell(column.name, found.labels[code], rows[at], losses[:, at] @ shares, leads))
        return cells

    def share_of(self, cell: Cell) -> float:
        return len(cell.rows) / len(self._rows[0])

    def weighed(self, cell: Cell, metric: Metric, names: list[str]) -> Segment:
        """By the method of `Comparison.by`, which respects groups, time and the luck of training."""
        codes = np.full(self._run.target.n_rows, -1)
        codes[cell.rows] = 0
        segment = Segmented(self._run, metric, codes, names).segment(0)
        assert segment is not None
        return segment

    def weak_spots(self) -> dict[str, Any]:
        """The first model's worst segments, one of a column, as plain JSON values."""
        _, weights, losses = self._rows
        overall = np.average(losses[0], weights=weights)
        spots: dict[Hashable, dict[str, Any]] = {}
        seen: set[bytes] = set()
        for cell in sorted(self.cells, key=lambda each: -each.losses[0]):
            if len(spots) == _MOST_WEAK_SPOTS or not cell.losses[0] > overall:
                break
            if cell.column in spots or cell.rows.tobytes() in seen or self.share_of(cell) > _LARGEST_WEAK_SPOT:
                continue
            seen.add(cell.rows.tobytes())
            score, low, high, _ = self.weighed(cell, self.metric, self.names[:1]).evidence.score(0)
            where = {"column": cell.column, "segment": cell.label, "share": self.share_of(cell)}
            spots[cell.column] = where | {"score": score, "low": low, "high": high}
        about = {"model": self.names[0], "metric": self.metric.name, "overall": self.metric.sign * overall}
        return plain(about | {"searched": len(self.cells), "spots": list(spots.values())})

    def _metric_of_rows(self) -> BuiltInMetric:
        """The deciding metric if it is a mean over rows, else the nearest that is."""
        metric, run = self._context.metric, self._run
        if isinstance(metric, BuiltInMetric) and metric.is_mean:
            return metric
        if run.target.classes is None:
            return BUILT_IN["mse"]
        has_probabilities = all(run.predictions(name).probability is not None for name in self.names)
        return BUILT_IN["brier" if metric.needs != "prediction" and has_probabilities else "error"]

    @cached_property
    def _rows(self) -> tuple[Ints, Floats, Floats]:
        """Tested rows, their weights, and each model's mean loss on each."""
        run, metric = self._run, self.metric
        tested = run.plan.test_rows
        sample = Sample(run.target, tested, np.ones(len(tested)))
        weights = np.bincount(tested, sample.weights)
        rows = np.flatnonzero(weights)
        if len(rows) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(self._context.experiment.seed).choice(rows, _MOST_ROWS, replace=False))
        values = (metric.function(sample, run.predictions(name).get(metric.needs)) for name in self.names)
        totals = np.array([np.bincount(tested, each * sample.weights)[rows] for each in values])
        return rows, weights[rows], metric.sign * totals / weights[rows]

    def _columns(self) -> list[int]:
        """Of very many: the categories, then the numbers that go most with the target."""
        table = self._context.table
        if not self._context.experiment.data.columns:
            return []
        positions = table.with_role("category", "date", "number")
        if len(positions) > _MOST_COLUMNS:
            related = np.argsort(-np.square(table.standardised.T @ table.outputs).sum(axis=1), kind="stable")
            positions = [*table.with_role("category", "date"), *(table.numeric[i] for i in related)]
        return [position for position in positions if not is_identifying(table.columns[position])][:_MOST_COLUMNS]


def segment_text(column: Hashable, label: Mapping[str, Any], say: Translator) -> str:
    """From the plain form in which a run keeps a segment's label."""
    name = say("findings.position", n=str(column)) if str(column).isdigit() else str(column)
    return say("segments.where", column=name, segment=say.note(Note(**label)))
