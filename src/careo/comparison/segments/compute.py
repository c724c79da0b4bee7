"""Every model's score in each segment, and which models are beaten there."""

import math
from dataclasses import dataclass

from careo.core.metrics import BuiltInMetric, Metric
from careo.core.plain import Note
from careo.core.threads import in_threads, one_native_thread, threads_for
from careo.data.segments import Segments
from careo.inference.confidence import ALPHA, Bounds
from careo.inference.segments import Segment, Segmented
from careo.store.run import Run


@dataclass(frozen=True)
class ModelInSegment:
    name: str
    score: Bounds
    gap: Bounds
    """Its score minus that of the segment's leader."""
    best: bool


@dataclass(frozen=True)
class SegmentScores:
    label: Note
    n_rows: int
    models: list[ModelInSegment]
    """Best first."""
    reason: str
    """Why there are no intervals, if there are none."""

    def of(self, name: str) -> ModelInSegment:
        return next(model for model in self.models if model.name == name)


@one_native_thread()
def scores_by_segment(run: Run, metric: Metric, segments: Segments) -> list[SegmentScores]:
    segmented = Segmented(run, metric, segments.codes)
    threads = threads_for(len(run.plan.test_rows)) if isinstance(metric, BuiltInMetric) else 1
    n_pairs = math.comb(len(segmented.names), 2)

    def read(code: int) -> tuple[Note, int, str, list[tuple[str, Bounds, Bounds]]] | None:
        segment: Segment | None = segmented.segment(code)
        if segment is None:
            return None
        found = segment.evidence
        models = [(name, found.score(i), segment.gap(i, 0)) for i, name in enumerate(found.names)]
        return segments.labels[code], segment.n_rows, found.reason, models

    readings = [each for each in in_threads(read, range(int(segments.codes.max()) + 1), threads) if each]
    # The leader is known only afterwards, so every pair in every segment counts as a test (Bonferroni).
    n_tests = n_pairs * sum(not reason for _, _, reason, _ in readings)
    return [
        SegmentScores(
            label,
            n_rows,
            [
                ModelInSegment(name, score, gap, not gap.p_value * n_tests < ALPHA or not n_tests)
                for name, score, gap in models
            ],
            reason,
        )
        for label, n_rows, reason, models in readings
    ]
