"""The checks on the data, before any model is fitted: a run can take long, and a leak would make it worthless."""

from dataclasses import replace

from careo.execution.experiment import Experiment
from careo.findings.document import finding_message
from careo.findings.finding import Finding
from careo.findings.rules import RULES
from careo.findings.search import apply_rules
from careo.render.translator import Translator
from careo.store.memory import MemoryStore
from careo.store.run import Run


class EarlyFindings:
    """What a flaw costs is not known yet, so each is a warning. The run's own findings price them afterwards."""

    def __init__(self, experiment: Experiment) -> None:
        models = tuple(candidate.info() for candidate in experiment.candidates)
        self.run = Run(experiment.data.target, experiment.plan, experiment.metrics, models, MemoryStore())
        found = apply_rules([rule for rule in RULES.values() if rule.spoils_analyses], self.run, experiment)
        self.findings = [_unpriced(finding) for finding in found if finding.severity != "info"]

    def message(self, finding: Finding, say: Translator) -> str:
        return finding_message(self.run, finding, say)


def _unpriced(finding: Finding) -> Finding:
    return replace(finding, values={name: value for name, value in finding.values.items() if name != "price"})
