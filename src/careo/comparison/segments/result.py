"""The result of `Comparison.by`."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from careo.comparison.segments.compute import scores_by_segment
from careo.comparison.segments.document import SegmentsView
from careo.comparison.segments.values import read_segments
from careo.core.dataset import Dataset
from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.inference.segments import require_rescoring
from careo.render.document import Document
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.run import Run


class BySegment(Result):
    """Every model's score in each segment of the rows.

    Made by `Comparison.by`. Print it to see where the recommended model is beaten, and `plot` it for the scores.
    """

    def __init__(
        self, run: Run, data: Dataset | None, segments: Any, metric: Metric, findings: Callable[[], Sequence[Finding]]
    ) -> None:
        require_rescoring(run, metric)
        self._run, self._metric, self._findings = run, metric, findings
        self._column, found = read_segments(segments, run, data)
        self._is_anonymous = found.is_anonymous
        self._segments = scores_by_segment(run, metric, found)

    def summary(self) -> pd.DataFrame:
        """Give each model's score in each segment.

        Returns
        -------
        pandas.DataFrame
            Indexed by segment, as text, and model, best first within a segment. Its columns are:

            - `rows`: how many of the segment's rows were tested.
            - `mean`, `low`, `high`: the score on them, and its 95% interval.
            - `best`: False if the segment's leader is shown to beat the model. This is corrected for the number of
              segments and models; each interval is for its own figure alone.
            - `gap`, `gap_low`, `gap_high`: the score minus that of the segment's leader, and its interval.
            - `reason`: why there is no interval, such as "too_few"; else empty.
        """
        return pd.DataFrame(self._rows(Translator())).set_index(["segment", "model"])

    def _rows(self, say: Translator) -> list[dict[str, Any]]:
        return [
            {
                "segment": say.note(segment.label),
                "model": model.name,
                "rows": segment.n_rows,
                "mean": model.score.estimate,
                "low": model.score.low,
                "high": model.score.high,
                "best": model.best,
                "gap": model.gap.estimate,
                "gap_low": model.gap.low,
                "gap_high": model.gap.high,
                "reason": segment.reason,
            }
            for segment in self._segments
            for model in segment.models
        ]

    def _view(self, say: Translator) -> SegmentsView:
        return SegmentsView(self._run, self._metric, self._column, self._segments, self._is_anonymous, say)

    def _document(self, say: Translator) -> Document:
        return self._view(say).document(self._findings())

    def _fields(self, say: Translator) -> dict[str, Any]:
        view = self._view(say)
        return {
            "column": self._column,
            "metric": self._metric.name,
            "model": view.model,
            "verdict": view.reading(),
            "segments": self._rows(say),
        }
