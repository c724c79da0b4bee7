"""Every model's score in each segment, and which models are beaten there."""

import math
from dataclasses import dataclass, replace

from careo.core.metrics import BuiltInMetric, Metric
from careo.core.plain import Note
from careo.core.threads import in_threads, one_native_thread, threads_for
from careo.data.segments import Segments
from careo.inference.confidence import ALPHA, Bounds
from careo.inference.segments import Segmented
from careo.store.run import Run


@dataclass(frozen=True)
class ModelInSegment:
    name: str
    score: Bounds
    gap: Bounds
    """Its score minus that of the segment's leader."""
    best: bool = True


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

    def read(code: int) -> SegmentScores | None:
        segment = segmented.segment(code)
        if segment is None:
            return None
        found = segment.evidence
        models = [ModelInSegment(name, found.score(i), segment.gap(i, 0)) for i, name in enumerate(found.names)]
        return SegmentScores(segments.labels[code], segment.n_rows, models, found.reason)

    threads = threads_for(len(run.plan.test_rows)) if isinstance(metric, BuiltInMetric) else 1
    scores = [each for each in in_threads(read, range(int(segments.codes.max()) + 1), threads) if each]
    # The leader is known only afterwards, so every pair in every segment counts as a test (Bonferroni).
    n_tests = math.comb(len(segmented.names), 2) * sum(not each.reason for each in scores)

    def judged(model: ModelInSegment) -> ModelInSegment:
        is_beaten = model.gap.p_value < ALPHA / max(n_tests, 1)
        return replace(model, best=not is_beaten)

    return [replace(each, models=list(map(judged, each.models))) for each in scores]
