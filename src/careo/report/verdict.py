"""The answer in plain words: the first lines of every output."""

from careo.core.metrics import Metric
from careo.inference.standings import Standing
from careo.report.document import Paragraph
from careo.report.voice import Voice
from careo.store.run import Run


def verdict_paragraphs(run: Run, metric: Metric, standings: list[Standing], say: Voice) -> list[Paragraph]:
    leader, *others = standings
    score = say.score(leader.mean, metric, (leader.high - leader.low) / 2)
    lines = [Paragraph(say("verdict.leads", model=leader.name, metric=say.metric(metric), score=score), "lead")]
    if close := [row.name for row in others if row.best]:
        lines.append(Paragraph(say("verdict.undecided", models=close)))
    return [*lines, Paragraph(say("verdict.scope", rows=run.target.n_rows, splits=len(run.plan)), "aside")]
