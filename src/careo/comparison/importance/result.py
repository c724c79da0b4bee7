"""The result of `Comparison.importance`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from careo.comparison.gap_chart import gap_chart
from careo.comparison.importance.losses import Loss
from careo.comparison.units import gap_text, range_text
from careo.core.metrics import Metric
from careo.findings.document import headline_paragraphs
from careo.findings.finding import Finding
from careo.inference.confidence import Bounds
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.run import Run

_MOST_IN_BRIEF, _MOST_DRAWN = 25, 20


class Importance(Result):
    """What a model loses when it is trained without a column, or without a group of them.

    Made by `Comparison.importance`. Print it for the reading and the table, and `plot` it for the intervals.

    Attributes
    ----------
    model : str
        The model's name.
    """

    def __init__(
        self, run: Run, model: str, metric: Metric, losses: list[Loss], findings: Callable[[], Sequence[Finding]]
    ) -> None:
        self._run, self._metric, self._losses, self._findings = run, metric, losses, findings
        self.model = model

    def summary(self) -> pd.DataFrame:
        """Give the loss without each column or group, the largest first.

        Returns
        -------
        pandas.DataFrame
            A row for each column or named group. Columns that can stand in for each other also get a row together,
            named like "a + b". Its columns are:

            - `loss`: how much worse the score is without it, in the metric's units. Below 0, it is better.
            - `low`, `high`: the 95% interval of that loss alone.
            - `matters`: whether the loss is shown to be above 0, allowing for the number of rows in this table.
              False means that this is not shown; `high` says how much it could still be worth.
            - `p_value`: two-sided, with the same correction.
            - `kind`: "column", "group", or "cluster" for columns that can stand in for each other.
            - `columns`: those that were left out.
            - `reason`: why there is no interval; else empty.
        """
        rows = self._rows()
        names = pd.Index([row.pop("column") for row in rows], name="column", dtype=object, tupleize_cols=False)
        return pd.DataFrame(rows, names)

    def _rows(self) -> list[dict[str, Any]]:
        figures = ("loss", "low", "high", "matters", "p_value", "kind", "columns", "reason")
        return [{"column": each.name} | {key: getattr(each, key) for key in figures} for each in self._losses]

    def _spreadsheet(self, say: Translator) -> pd.DataFrame:
        frame = self.summary().reset_index()
        return frame.assign(columns=[", ".join(map(str, each)) for each in frame["columns"]])

    def _fields(self, say: Translator) -> dict[str, Any]:
        return {
            "model": self.model,
            "metric": self._metric.name,
            "verdict": self._reading(say),
            "columns": self._rows(),
        }

    def _document(self, say: Translator) -> Document:
        title = say("importance.title", model=self.model)
        answer = [Paragraph(self._reading(say), "lead"), *headline_paragraphs(self._run, self._findings(), say)]
        sections = [
            Section(title, [*answer, *self._hidden_by_stand_ins(say)]),
            Section("", [self._losses_table(self._leading(_MOST_IN_BRIEF), say)], brief=True),
        ]

        def details() -> list[Section]:
            return [Section(say("importance.losses"), [self._chart(say), self._losses_table(self._losses, say)])]

        return Document(title, say.lang, sections, details)

    def _leading(self, most: int) -> list[Loss]:
        """Those that matter come before larger losses that may be luck."""
        chosen = sorted(range(len(self._losses)), key=lambda i: not self._losses[i].matters)[:most]
        return [self._losses[i] for i in sorted(chosen)]

    def _reading(self, say: Translator) -> str:
        judged = [each for each in self._losses if not each.reason]
        if not judged:
            return say("importance.unsure", why=say(f"by.reason.{self._losses[0].reason}"))
        values = {"model": self.model, "metric": say.metric(self._metric)}
        mattering = [each for each in judged if each.matters]
        if not mattering:
            widest = max(judged, key=lambda each: each.high)
            most = gap_text(max(widest.high, 0), self._metric, abs(widest.high), say)
            return say("importance.none", **values, count=len(self._losses), column=_label(widest, say), most=most)
        first = mattering[0]
        return say(
            "importance.matters",
            **values,
            count=len(mattering),
            columns=say.listing([_label(each, say) for each in mattering], 4),
            column=_label(first, say),
            loss=gap_text(first.loss, self._metric, (first.high - first.low) / 2, say),
            interval=range_text(first.low, first.high, self._metric, say, as_gap=True),
        )

    def _hidden_by_stand_ins(self, say: Translator) -> list[Paragraph]:
        alone = {each.name: each.matters for each in self._losses if each.kind == "column"}
        clusters = (each for each in self._losses if each.kind == "cluster" and each.matters)
        hidden = [each for each in clusters if not any(alone.get(name, True) for name in each.columns)]
        return [
            Paragraph(say("importance.together", columns=say.listing(map(str, each.columns), 6))) for each in hidden
        ]

    def _losses_table(self, losses: list[Loss], say: Translator) -> Table:
        metric, rows = self._metric, []
        for each in losses:
            loss = gap_text(each.loss, metric, (each.high - each.low) / 2, say, unit=False)
            verdict = "" if each.reason else say("importance.shown" if each.matters else "importance.not_shown")
            rows.append([_label(each, say), loss, range_text(each.low, each.high, metric, say, as_gap=True), verdict])
        header = [say("importance.without"), say("importance.loss"), say("by.interval"), say("importance.verdict")]
        notes = [say("importance.loss_is", axis=self._axis(say), count=len(self._losses))]
        if any(each.kind == "cluster" for each in losses):
            notes.append(say("importance.clusters"))
        for each in losses:
            if each.kind == "cluster" and "…" in str(each.name):
                members = say.listing(map(str, each.columns), 20)
                notes.append(say("importance.members", name=_label(each, say), columns=members))
        for reason in dict.fromkeys(each.reason for each in losses if each.reason not in ("", "failed")):
            names = say.listing([_label(each, say) for each in losses if each.reason == reason], 5)
            notes.append(say("by.no_interval", segments=names, why=say(f"by.reason.{reason}")))
        if failed := [each for each in losses if each.failure]:
            names = say.listing([_label(each, say) for each in failed], 5)
            notes.append(say("importance.failed", columns=names, message=failed[0].failure))
        if len(losses) < len(self._losses):
            notes.append(say("importance.more", count=len(self._losses) - len(losses)))
        return Table(header, rows, [i for i, each in enumerate(losses) if each.matters], notes)

    def _axis(self, say: Translator) -> str:
        key = "importance.axis_points" if self._metric.traits.is_percent else "importance.axis"
        return say(key, metric=say.metric(self._metric))

    def _chart(self, say: Translator) -> Chart:
        drawn = [each for each in self._leading(_MOST_DRAWN) if math.isfinite(each.loss)] or self._losses[:1]
        rows = [(_label(each, say), Bounds(each.loss, each.low, each.high), each.matters) for each in drawn]
        draw = gap_chart(rows, self._metric, self._axis(say), (say("importance.shown"), say("importance.not_shown")))
        return Chart("importance", say("importance.title", model=self.model), self._reading(say), draw)


def _label(loss: Loss, say: Translator) -> str:
    """A column with no header has only a position, which must not read as a quantity."""
    name = str(loss.name)
    if loss.kind == "cluster" and "…" in name:
        name = f"{loss.columns[0]} + {say('common.more', count=len(loss.columns) - 1)}"
    is_position = loss.kind != "group" and all(str(each).isdigit() for each in loss.columns)
    return say("findings.position", n=name) if is_position else name
