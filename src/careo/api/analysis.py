"""What the analyses share: their arguments, and what each of their results can do."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from inspect import signature
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from careo.analysis.losses import Loss, resolve_loss, task_of_loss
from careo.analysis.rounds import first_round, make_rounds
from careo.analysis.runner import Log, Trouble
from careo.analysis.u_curve import UCurve
from careo.api.result import Result
from careo.core.errors import InputError, unknown
from careo.core.seeding import resolve_seed
from careo.core.target import Task
from careo.execution.experiment import Experiment, Workers
from careo.execution.schedule import execute
from careo.findings.finding import Finding
from careo.lineup.candidates import make_candidates, task_of
from careo.reading.intake import make_dataset
from careo.report.document import Document, Paragraph, Part, Section
from careo.report.findings import finding_fields, finding_message
from careo.report.voice import Voice
from careo.store.run import Run


def experiment_on(
    models: Any,
    X: Any,
    y: Any,
    loss: str | None,
    rounds: Callable[[Loss], int],
    /,
    *,
    cv: Any = None,
    gap: int | None = None,
    task: Task | None = None,
    scale: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    engine: str = "auto",
    executor: Any = None,
    timeout: float | None = None,
    **about_rows: Any,
) -> tuple[Experiment, Loss]:
    """The keywords mean what they do in `compare`. `rounds` says how many the plan needs for a loss."""
    _refuse_unknown(about_rows)
    workers, seed = Workers(n_jobs, executor, timeout, progress, engine), resolve_seed(random_state)
    data = make_dataset(X, y, task=task or task_of(models) or task_of_loss(loss), **about_rows)
    chosen = resolve_loss(loss, data.target)
    candidates, plan = make_candidates(models, data, scale=scale), make_rounds(cv, data, rounds(chosen), seed, gap)
    return Experiment(data, candidates, plan, (chosen.metric,), seed, workers=workers), chosen


def _refuse_unknown(keywords: Iterable[str]) -> None:
    """Python's own error would name a function that the user never called."""
    parameters = (
        each for function in (experiment_on, make_dataset) for each in signature(function).parameters.values()
    )
    known = dict.fromkeys(["loss", "findings", *(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)])
    del known["stored_positive"]
    for keyword in keywords:
        if keyword in ("metric", "metrics"):
            raise InputError(f'an analysis takes one loss, not {keyword}. Pass loss=, such as loss="brier".')
        if keyword not in known:
            raise unknown("keyword", keyword, known)


class Analysis(Result):
    def __init__(self, log: Log, experiment: Experiment | None = None) -> None:
        """With the experiment, its data is checked for flaws."""
        self._log = log
        self._experiment = experiment and replace(experiment, data=experiment.data.copy())

    @abstractmethod
    def summary(self) -> pd.DataFrame: ...

    @property
    def failures(self) -> list[Trouble]:
        """Each distinct failure once, with its `model`, the number of `fits` and the `message`."""
        return self._log.troubles("failure")

    @property
    def findings(self) -> list[Finding]:
        """Flaws in the data that would spoil these figures, most important first. Computed on first use."""
        return [] if self._checked is None else self._checked[1]

    @cached_property
    def _checked(self) -> tuple[Run, list[Finding]] | None:
        """The rules price a flaw against a plain comparison, so the models get one round of it."""
        if self._experiment is None:
            return None
        from careo.findings.rules import find_in_data

        experiment = replace(self._experiment, plan=first_round(self._experiment.plan), with_train=False)
        run = execute(experiment)
        return run, find_in_data(run, experiment)

    @abstractmethod
    def _own_document(self, say: Voice) -> Document: ...

    def _document(self, say: Voice) -> Document:
        document = self._own_document(say)
        if self._checked is None or not self.findings:
            return document
        run, findings = self._checked
        answer, *rest = document.sections
        told = [Paragraph(finding_message(run, each, say), each.severity, each.code) for each in findings]
        critical = [paragraph for paragraph in told if paragraph.tone == "critical"]
        if critical:
            # They come before the reading, whose advice they void.
            reading = [replace(part, tone="plain") if _is_lead(part) else part for part in answer.parts]
            answer = replace(answer, parts=[Paragraph(say("analysis.spoiled"), "lead"), *critical, *reading])
        lesser = Section(say("comparison.findings"), told[len(critical) :])
        return replace(document, sections=[answer, *rest[:-1], lesser, rest[-1]])

    def _by_model(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        return pd.DataFrame(columns, pd.Index(self._log.names, name="model"))

    def _fields_with(self, say: Voice, **own: Any) -> dict[str, Any]:
        answer = self._document(say).sections[0].parts
        return {
            **own,
            "reading": " ".join(part.text for part in answer if isinstance(part, Paragraph)),
            "models": records(self.summary().rename_axis(index={"model": "name"})),
            "notes": [say.note(note) for note in self._log.notes],
            "findings": [] if self._checked is None else finding_fields(*self._checked, say),
            "failures": self.failures,
        }


def _is_lead(part: Part) -> TypeGuard[Paragraph]:
    return isinstance(part, Paragraph) and part.tone == "lead"


class AlongFlexibility(Analysis):
    def __init__(self, log: Log, curves: list[UCurve], experiment: Experiment | None = None) -> None:
        super().__init__(log, experiment)
        self._curves = curves

    def flexibility(self) -> pd.DataFrame:
        """The summary along a flexibility parameter, from rigid to flexible. Of several families, the best.

        `minimum` marks the lowest test error; `overfitting` is true from where test error has risen beyond chance.
        """
        if not self._curves:
            raise InputError(
                'no three models differ in one flexibility parameter alone. Pass a family, such as "poly:degree=1..9".'
            )
        curve = self._curves[0]
        rungs = np.arange(len(curve.models))
        table = self.summary().iloc[curve.models].reset_index()
        table["minimum"] = rungs == curve.best
        table["overfitting"] = rungs >= (len(rungs) if curve.overfits is None else curve.overfits)
        return table.set_axis(pd.Index(curve.ladder.values, name=curve.ladder.parameter))

    def _fields_with(self, say: Voice, **own: Any) -> dict[str, Any]:
        families = [
            {
                "parameter": curve.ladder.parameter,
                "models": curve.ladder.names,
                "minimum": curve.ladder.names[curve.best],
                "overfitting_from": None if curve.overfits is None else curve.ladder.names[curve.overfits],
            }
            for curve in self._curves
        ]
        return super()._fields_with(say, **own) | {"flexibility": families}


def records(table: pd.DataFrame) -> list[Any]:
    return table.reset_index().to_dict("records")
