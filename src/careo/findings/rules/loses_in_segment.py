"""In some segment of the rows, another model beats the recommended one."""

import numpy as np

from careo.core.arrays import Floats
from careo.core.metrics import BuiltInMetric
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.segment_search import WEAK_SPOTS, Cell, SegmentSearch, segment_text
from careo.findings.wording import Wording
from careo.inference.confidence import ALPHA, critical_t
from careo.inference.recommending import recommend

_MOST_TRIED = 4
# Shares of the model's loss in the segment.
_NEGLIGIBLE, _MATERIAL = 0.01, 0.05


def check(context: RuleContext) -> Finding | None:
    model = recommend(context.run, context.metric).model
    if model is None or not context.run.has_predictions:
        return None
    search = SegmentSearch(context, model)
    if not search.cells:
        return None
    context.run.store.attach(WEAK_SPOTS, search.weak_spots())
    leads = np.array([cell.leads for cell in search.cells])
    n_tests = _count_tests(context, search, leads[:, 1:])
    # The careful test is the stricter one, so most tables need none.
    least = critical_t(np.inf)
    for place in np.argsort(-leads.max(axis=1), kind="stable")[:_MOST_TRIED].tolist():
        rival = int(leads[place].argmax())
        if leads[place, rival] > least and (found := _tested(context, search, search.cells[place], rival, n_tests)):
            return found
    return None


def _count_tests(context: RuleContext, search: SegmentSearch, leads: Floats) -> int:
    """For Bonferroni's correction, over every segment and rival.

    A rival that is behind in a segment cannot be reported. One that is no better there is ahead half the time at most,
    so twice the number of those ahead stands for all that had a chance, if search and test share a metric.
    """
    is_alike = search.metric == context.metric or (
        isinstance(context.metric, BuiltInMetric) and context.metric.from_mse
    )
    return max(2 * int(np.count_nonzero(leads > 0)), 1) if is_alike else leads.size


def _tested(context: RuleContext, search: SegmentSearch, cell: Cell, rival: int, n_tests: int) -> Finding | None:
    names = [search.names[0], search.names[rival]]
    segment = search.weighed(cell, context.metric, names)
    if segment.evidence.names[0] != names[1]:
        return None
    gap, (theirs, own) = segment.gap(1, 0), segment.evidence.means
    size = abs(gap.estimate / context.loss(own))
    if not gap.p_value * n_tests < ALPHA or size < _NEGLIGIBLE:
        return None
    values = {
        "segment": cell.label,
        "share": search.share_of(cell),
        "rival": names[1],
        "score": own,
        "rival_score": theirs,
        "low": gap.low,
        "high": gap.high,
        "p_value": gap.p_value * n_tests,
        "searched": len(search.cells),
    }
    return Finding("loses-in-segment", "warning" if size >= _MATERIAL else "info", names, [cell.column], values)


def _sentences(words: Wording) -> list[str]:
    values, say, (column,) = words.values, words.say, words.finding.columns
    where = segment_text(column, values["segment"], say)
    share = say.percent(values["share"], 0 if values["share"] > 0.095 else 1)
    precision = (values["high"] - values["low"]) / 2
    scores = {key: say.score(values[key], words.metric, precision) for key in ("score", "rival_score")}
    return [words("found", where=where, share=share, **scores)]


RULE = Rule("loses-in-segment", "data", check, _sentences)
