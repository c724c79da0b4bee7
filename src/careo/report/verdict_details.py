"""What a full report adds to the verdict: every pair, consistency, and the method in a paper's words."""

import math

from careo.core.metrics import BuiltInMetric, Metric
from careo.inference.consistency import consistency
from careo.inference.evidence import evidence
from careo.inference.standings import pairs
from careo.report.document import Paragraph, Section, Table
from careo.report.verdict import gap_text
from careo.report.voice import MISSING, Voice
from careo.store.run import Run

_MOST_PAIRS = 45
_HOLM = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6, 65–70."
)
_WESTFALL = "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
_NADEAU = "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, 52, 239–281."
_BAYLE = (
    "Bayle, P., Bayle, A., Janson, L. and Mackey, L. (2020). Cross-validation confidence intervals for test error. "
    "Advances in Neural Information Processing Systems, 33, 16339–16350."
)


def pairs_section(run: Run, metric: Metric, say: Voice) -> Section:
    """With many models, only the leader's pairs: they come first."""
    found = evidence(run, metric)
    count = math.comb(len(found.names), 2)
    shown = pairs(run, metric, first=count if count <= _MOST_PAIRS else len(found.names) - 1)
    if found.reason or not shown:
        return Section(say("verdict.pairs.title"), [])
    rows = []
    for pair in shown:
        precision = (pair.high - pair.low) / 2
        low, high = (gap_text(end, metric, precision, say, unit=False) for end in (pair.low, pair.high))
        rows.append(
            [
                say("verdict.pairs.pair", a=pair.a, b=pair.b),
                gap_text(pair.estimate, metric, precision, say),
                MISSING if math.isnan(precision) else say("common.range", low=low, high=high),
                "< 0.001"
                if pair.p_value < 0.001
                else MISSING
                if math.isnan(pair.p_value)
                else say.fixed(pair.p_value, 3),
                say(f"verdict.outcome.{pair.outcome}"),
            ]
        )
    header = [say(f"verdict.pairs.{key}") for key in ("models", "gap", "interval", "p", "outcome")]
    notes = [say("verdict.pairs.note", count=count), *([say("verdict.pairs.cut")] if len(shown) < count else [])]
    return Section(say("verdict.pairs.title"), [Table(header, rows, footnotes=notes)])


def consistency_section(run: Run, metric: Metric, say: Voice) -> Section:
    results = [each for each in consistency(run, metric) if not math.isnan(each.variance)]
    if not results:
        return Section(say("verdict.consistency.title"), [])
    precision = max(math.sqrt(each.variance) for each in results)
    rows = []
    for each in results:
        low, high = (gap_text(end, metric, precision, say, unit=False) for end in (each.gap_low, each.gap_high))
        change = each.prediction_change
        rows.append(
            [
                each.name,
                gap_text(math.sqrt(each.variance), metric, precision, say, unit=False),
                gap_text(math.sqrt(each.variance_from_test_size), metric, precision, say, unit=False),
                say.number(change) if run.target.classes is None else say.percent(change, 1),
                say.percent(each.wins),
                MISSING if each is results[0] else say("common.range", low=low, high=high),
            ]
        )
    change_key = "spread" if run.target.classes is None else "change"
    header = [say(f"verdict.consistency.{key}") for key in ("model", "sd", "from_size", change_key, "wins", "gaps")]
    notes = [say("verdict.consistency.in_points")] if metric.traits.is_percent else []
    notes.append(say(f"verdict.consistency.{change_key}_note"))
    return Section(
        say("verdict.consistency.title"),
        [Paragraph(say("verdict.consistency.reading")), Table(header, rows, footnotes=notes)],
    )


def method_sentences(run: Run, metric: Metric, say: Voice) -> list[str]:
    found = evidence(run, metric)
    if found.reason:
        return [say(f"verdict.reason.{found.reason}")]
    sentences = [say(f"verdict.method.{found.method}")] if found.method in ("corrected_t", "fixed_test") else []
    if not sentences:
        how = say("verdict.method.influence" if isinstance(metric, BuiltInMetric) else "verdict.method.jackknife")
        sentences = [say("verdict.method.units", how=how, units=say(f"verdict.units.{found.method}"))]
    if len(found.names) > 2:
        sentences.append(say("verdict.method.best_set", correction=say(f"verdict.method.{found.correction}")))
    return sentences


def method_references(run: Run, metric: Metric) -> list[str]:
    """Those that `method_sentences` cites."""
    found = evidence(run, metric)
    if found.reason:
        return []
    cited = {"corrected_t": [_NADEAU], "fixed_test": []}.get(found.method, [_BAYLE, _NADEAU])
    return cited + ([_HOLM if found.correction == "holm" else _WESTFALL] if len(found.names) > 2 else [])
