"""The result of comparing models."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from careo.api.findings import findings_of
from careo.api.result import Result
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.plain import plain
from careo.findings.finding import Finding
from careo.inference.difference import Difference, difference
from careo.inference.standings import Standing, against_leader, standings
from careo.report.comparison import comparison_document
from careo.report.document import Document, Paragraph
from careo.report.findings import finding_message
from careo.report.voice import Voice
from careo.store.pieces import Side
from careo.store.run import Incident, Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment


class Comparison(Result):
    """Models scored on the same splits. Made by `compare`, `load` and the `from_` functions."""

    def __init__(self, run: Run, experiment: "Experiment | None" = None, *, findings: bool = True) -> None:
        self._run, self._experiment, self._wants_findings = run, experiment, findings
        self._ranked: dict[Metric, list[Standing]] = {}

    def scores(self, metric: str | Metric | None = None, *, on: Side = "test") -> pd.DataFrame:
        """Splits by models."""
        if on not in ("test", "train"):
            raise InputError(f'on is "test" or "train"; got {on!r}.')
        return pd.DataFrame(
            self._run.scores(self._metric(metric), on).copy(),
            pd.Index(self._run.split_numbers, name="split"),
            pd.Index(self._run.names, name="model"),
        )

    def summary(self, metric: str | Metric | None = None) -> pd.DataFrame:
        """One row a model, best first."""
        rows = self._summary_rows(metric)
        return pd.DataFrame(rows, pd.Index([row.pop("name") for row in rows], name="model"))

    def difference(
        self,
        a: str,
        b: str,
        metric: str | Metric | None = None,
        *,
        margin: float | None = None,
        method: str = "auto",
    ) -> Difference:
        """`a` minus `b`, with the outcome for `a`. One pair, so there is no correction for several."""
        return difference(self._run, a, b, self._metric(metric), margin=margin, method=method)

    def best_set(self, metric: str | Metric | None = None) -> list[str]:
        """The models not shown to be beaten, best first."""
        return [row.name for row in self._standings(metric) if row.best]

    def predictions(self, model: str) -> pd.DataFrame:
        """The model's prediction for each test row of each split that it completed."""
        run = self._run
        kept = np.repeat(run.completed[:, run.index(model)], run.plan.test_sizes)
        predicted = run.predictions(model).at(kept)
        columns = {
            "split": np.repeat(run.split_numbers, run.plan.test_sizes)[kept],
            "row": run.plan.test_rows[kept].astype(np.int64),
            "prediction": run.target.decode(predicted.value),
        }
        for prefix, values in (("proba", predicted.probability), ("score", predicted.decision)):
            if values is not None and run.target.classes is not None:
                columns |= {f"{prefix}_{label}": values[:, i] for i, label in enumerate(run.target.classes)}
        return pd.DataFrame(columns)

    @property
    def failures(self) -> list[Incident]:
        """Each distinct failure once, with its `model`, `splits` and `message`."""
        return self._run.incidents("failure")

    @cached_property
    def findings(self) -> list[Finding]:
        """Numbers that mislead, most important first. Computed on first use."""
        return findings_of(self._run, self._experiment) if self._wants_findings else []

    def _metric(self, metric: str | Metric | None) -> Metric:
        chosen = self._run.metric(metric)
        if np.isnan(self._run.scores(chosen)).all():
            raise InputError(f'"{chosen.name}" needs a {chosen.needs} that this run did not keep. Add it to metrics.')
        return chosen

    def _standings(self, metric: str | Metric | None = None) -> list[Standing]:
        chosen = self._metric(metric)
        if chosen not in self._ranked:
            self._ranked[chosen] = standings(self._run, chosen)
        return self._ranked[chosen]

    def _summary_rows(self, metric: str | Metric | None = None) -> list[dict[str, Any]]:
        return [
            {key: value for key, value in vars(row).items() if self._run.holdout or not key.startswith("holdout")}
            for row in self._standings(metric)
        ]

    def _document(self, say: Voice) -> Document:
        return comparison_document(self._run, self._standings(), self.findings, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        run = self._run
        verdict = self._document(say).sections[0].parts
        return {
            "task": run.target.task,
            "rows": run.target.n_rows,
            "splits": len(run.plan),
            "metric": run.metric().name,
            "verdict": " ".join(part.text for part in verdict if isinstance(part, Paragraph)),
            "models": self._summary_rows(),
            "differences": against_leader(run, run.metric()),
            "findings": [plain(each) | {"message": finding_message(run, each, say)} for each in self.findings],
            "failures": self.failures,
        }
