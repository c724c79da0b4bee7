"""A pass or a fail for a new model."""

import math
from numbers import Real
from os import PathLike
from typing import Any

from careo.api.comparison import Comparison
from careo.api.outside import run_of
from careo.api.result import Result
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.inference.difference import Difference
from careo.inference.gate import decide, obstacle, without_head_start
from careo.report.document import Document
from careo.report.findings import finding_fields
from careo.report.gate import gate_document, gate_sentence
from careo.report.voice import Voice

_EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}


class Gate(Result):
    """`outcome` is "pass", "fail" or "undecided". It is true only for a pass, so `assert gate(...)` works."""

    def __init__(self, result: Comparison, new: str, old: str, metric: Metric, margin: float | None) -> None:
        self._result, self._metric, self._margin, self._new, self._old = result, metric, margin, new, old
        self.difference: Difference | None = None
        """New minus old; None if either model failed or lacks scores."""
        decision = obstacle(result._run, new, old, metric)
        if decision is None:
            self.difference = result.difference(new, old, metric)
            decision = without_head_start(decide(self.difference, metric, margin), result._run, new, old)
        self._decision = decision
        self.outcome = self._decision.outcome
        self.exit_code = _EXIT_CODES[self.outcome]

    def __bool__(self) -> bool:
        return self.outcome == "pass"

    def _sentence(self, say: Voice) -> str:
        return gate_sentence(self._decision, self._new, self._old, self._metric, self._margin, say)

    def _document(self, say: Voice) -> Document:
        run, findings = self._result._run, self._result.findings
        return gate_document(run, self._sentence(say), self.difference, self._metric, self._margin, findings, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        critical = [each for each in self._result.findings if each.severity == "critical"]
        return {
            "outcome": self.outcome,
            "exit_code": self.exit_code,
            "verdict": self._sentence(say),
            "new": self._new,
            "old": self._old,
            "metric": self._metric.name,
            "margin": self._margin,
            "difference": self.difference,
            "findings": finding_fields(self._result._run, critical, say),
        }


def gate(
    result: Comparison | str | PathLike[str],
    *,
    new: str,
    old: str,
    margin: float | None = None,
    metric: str | Metric | None = None,
) -> Gate:
    """Pass `new` only if it is shown to be less than `margin` worse than `old` or, without a margin, to be better.

    `result` is a comparison or a run's folder, and `margin` is in the metric's units.
    """
    run = run_of(result)
    # In an unfinished run a model may not have started.
    for name in (new, old) if run.is_finished else ():
        run.index(name)
    if new == old:
        raise InputError(f'the new and the old model are both "{new}". Name two models.')
    chosen = run.metric(metric)
    if margin is not None and not (isinstance(margin, Real) and 0 <= margin < math.inf):
        raise InputError(f"the margin is how much worse the new model may be: a number from 0 up; got {margin!r}.")
    if margin is not None and margin >= 1 and chosen.traits.is_rate:
        raise InputError(
            f"a margin of {margin:g} would pass any model, since {chosen.name} lies between 0 and 1. "
            f"For {margin:g}%, give {margin / 100:g}."
        )
    return Gate(result if isinstance(result, Comparison) else Comparison(run), new, old, chosen, margin or None)
