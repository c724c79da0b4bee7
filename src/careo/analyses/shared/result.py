"""What the analyses share: their arguments, and what each of their results can do."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from careo.analyses.shared.losses import Loss, task_of_loss
from careo.analyses.shared.rounds import first_round, make_rounds
from careo.analyses.shared.runner import FitLog
from careo.analyses.shared.u_curve import UCurve
from careo.comparison.decision.commands import sibling_command, table_named_in
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.names import telling_name
from careo.core.seeding import resolve_seed
from careo.core.target import Task
from careo.engines.fit_params import noting_params
from careo.execution.experiment import Experiment, Workers
from careo.execution.schedule import execute
from careo.findings.document import finding_fields, finding_message, is_worth_telling, label_of
from careo.findings.finding import Finding
from careo.models.candidates import make_candidates, task_of
from careo.render.document import Code, Document, Paragraph, Part, Section
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.run import Incident, Run


def task_implied(models: Any, loss: str | None) -> Task | None:
    return task_of(models) or task_of_loss(loss)


def experiment_on(
    models: Any,
    data: Dataset,
    loss: Loss,
    n_rounds: int,
    workers: Workers,
    *,
    cv: Any,
    gap: int | None,
    scale: bool,
    random_state: int | None,
) -> Experiment:
    """The keywords mean what they do in `compare`."""
    seed = resolve_seed(random_state)
    candidates = make_candidates(models, data, scale=scale, metric=loss.metric)
    data = noting_params(data, candidates)
    plan = make_rounds(cv, data, n_rounds, seed, gap)
    return Experiment(data, candidates, plan, (loss.metric,), seed, workers=workers)


class Analysis(Result):
    def __init__(self, log: FitLog, experiment: Experiment | None = None) -> None:
        """With the experiment, its data is checked for flaws."""
        self._log = log
        self._experiment = experiment and replace(experiment, data=experiment.data.copy())

    @abstractmethod
    def summary(self) -> pd.DataFrame: ...

    @property
    def failures(self) -> list[Incident]:
        """The fits that failed: an `Incident` for each distinct failure of a model."""
        return self._log.incidents("failure")

    @property
    def findings(self) -> list[Finding]:
        """Flaws in the data that would spoil these figures: a list of `Finding`, most important first.

        They are computed on first use, which takes a few more fits.
        """
        return [] if self._checked is None else self._checked[1]

    @cached_property
    def _checked(self) -> tuple[Run, list[Finding]] | None:
        """The rules price a flaw against a plain comparison, so the models get one round of it."""
        if self._experiment is None:
            return None
        from careo.findings.search import find_in_data

        experiment = replace(self._experiment, plan=first_round(self._experiment.plan), with_train=False)
        run = execute(experiment)
        return run, find_in_data(run, experiment)

    @abstractmethod
    def _own_document(self, say: Translator) -> Document: ...

    def _document(self, say: Translator) -> Document:
        document, subject = self._own_document(say), self._subject(say)
        answer, *rest = document.sections
        told = self._finding_paragraphs(say)
        critical = [paragraph for paragraph in told if paragraph.tone == "critical"]
        if critical:
            # They come before the reading, whose advice they void.
            reading = [replace(part, tone="plain") if _is_lead(part) else part for part in answer.parts]
            answer = replace(answer, parts=[Paragraph(say("analysis.spoiled"), "lead"), *critical, *reading])
        lesser = Section(say("comparison.findings"), told[len(critical) :])
        ahead = Section(say("answer.next"), self._next_steps(say, is_spoiled=bool(critical)))
        sections = [answer, Section("", [Paragraph(subject, "aside")]), *rest[:-1], lesser, rest[-1], ahead]
        return replace(document, title=self._title(document.title, say), sections=sections)

    def _finding_paragraphs(self, say: Translator) -> list[Paragraph]:
        if self._checked is None:
            return []
        run, findings = self._checked
        return [
            Paragraph(finding_message(run, each, say), each.severity, label_of(each.code, say))
            for each in filter(is_worth_telling, findings)
        ]

    def _title(self, title: str, say: Translator) -> str:
        target = telling_name(self._log.subject[0]) if self._log.subject else ""
        return say("analysis.title_for", title=title, target=target) if target else title

    def _subject(self, say: Translator) -> str:
        assert self._log.subject is not None
        name, rows, metric = self._log.subject
        file, target = table_named_in(self._command), telling_name(name)
        data = say("analysis.data.file" if file else "analysis.data.rows", rows=rows, file=file)
        key = "analysis.data.with_target" if target else "analysis.data.without_target"
        return say(key, data=data, target=target, metric=say.metric_in_full(metric))

    @abstractmethod
    def _next_step(self) -> tuple[str, str | None]:
        """The key of its message, and the command that takes it, if one does."""

    def _next_steps(self, say: Translator, *, is_spoiled: bool) -> list[Part]:
        key, name = ("analysis.next.mend", None) if is_spoiled else self._next_step()
        if name is None:
            return [Paragraph(say(key))]
        if self._command is None:
            return [Paragraph(f"{say(key)} careo.{name.replace('-', '_')}(models, X, y)")]
        return [Paragraph(say(key)), Code(sibling_command(self._command, name))]

    def _by_model(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        return pd.DataFrame(columns, pd.Index(self._log.names, name="model"))

    def _fields_with(self, say: Translator, **own: Any) -> dict[str, Any]:
        answer = self._document(say).sections[0].parts
        return {
            **own,
            "reading": " ".join(part.text for part in answer if isinstance(part, Paragraph)),
            "models": records(self.summary().rename_axis(index={"model": "name"})),
            "notes": [say.note(note) for note in self._log.notes],
            "findings": [] if self._checked is None else finding_fields(*self._checked, say),
            "failures": [{"model": each.model, "fits": each.fits, "message": each.message} for each in self.failures],
        }


def _is_lead(part: Part) -> TypeGuard[Paragraph]:
    return isinstance(part, Paragraph) and part.tone == "lead"


class AlongFlexibility(Analysis):
    def __init__(self, log: FitLog, curves: list[UCurve], experiment: Experiment | None = None) -> None:
        super().__init__(log, experiment)
        self._curves = curves

    def flexibility(self) -> pd.DataFrame:
        """Order a family of models from rigid to flexible, and mark where overfitting starts.

        A family is three or more models that differ in one parameter, such as a degree, k or a penalty. Of several
        families, the best is taken.

        Returns
        -------
        pandas.DataFrame
            The summary, indexed by that parameter. `minimum` marks the lowest test error, and `overfitting` is true
            from where test error has risen beyond chance.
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

    def _fields_with(self, say: Translator, **own: Any) -> dict[str, Any]:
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
