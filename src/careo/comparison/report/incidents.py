"""What happened while the models were fitted: failures, warnings and the choices of searches."""

import json
import textwrap
from collections import Counter

from careo.core.splits import HOLDOUT
from careo.render.document import Paragraph, Table, Tone
from careo.render.translator import Translator
from careo.store.pieces import RemarkKind
from careo.store.run import Incident, Run

_MOST_MESSAGES, _MOST_NAMED, _MOST_CHOICES = 3, 4, 5
_LONGEST_MESSAGE = 300


def failure_paragraphs(run: Run, say: Translator) -> list[Paragraph]:
    return _paragraphs(run, "failure", "warning", say)


def warning_paragraphs(run: Run, say: Translator) -> list[Paragraph]:
    return _paragraphs(run, "warning", "aside", say)


def choice_paragraphs(run: Run, say: Translator) -> list[Paragraph]:
    """Each search's most frequent choice."""
    paragraphs = []
    for model, counts in _choices(run).items():
        values, times = counts.most_common(1)[0]
        text = say("comparison.chose", model=model, values=values, times=times, count=counts.total())
        paragraphs.append(Paragraph(text, "aside"))
    return paragraphs


def choice_tables(run: Run, say: Translator) -> list[Table]:
    rows = []
    for model, counts in _choices(run).items():
        listed = counts.most_common(_MOST_CHOICES)
        if rest := counts.total() - sum(times for _, times in listed):
            listed.append((say("comparison.other_values"), rest))
        rows += [[model, values, say.fixed(times), say.percent(times / counts.total())] for values, times in listed]
    header = [say("comparison.model"), *(say(f"comparison.column.{key}") for key in ("chosen", "splits", "share"))]
    return [Table(header, rows)] if rows else []


def _choices(run: Run) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for incident in run.incidents("choice"):
        if times := sum(split != HOLDOUT for split in incident.splits):
            values = ", ".join(f"{name}={value}" for name, value in json.loads(incident.message).items())
            found.setdefault(incident.model, Counter())[values] += times
    return found


def _paragraphs(run: Run, kind: RemarkKind, tone: Tone, say: Translator) -> list[Paragraph]:
    """A message that several models gave on the same splits is told once; a model's many messages are capped."""
    by_model: dict[str, list[Incident]] = {}
    for incident in sorted(run.incidents(kind), key=lambda each: -len(each.splits)):
        by_model.setdefault(incident.model, []).append(incident)
    alike: dict[tuple[str, str], list[str]] = {}
    for model, incidents in by_model.items():
        for incident in incidents[:_MOST_MESSAGES]:
            message = textwrap.shorten(incident.message, _LONGEST_MESSAGE, placeholder="…", break_long_words=True)
            alike.setdefault((_where(run, incident.splits, say), message), []).append(model)
        if rest := incidents[_MOST_MESSAGES:]:
            splits = sorted({split for incident in rest for split in incident.splits})
            message = say("comparison.other_messages", count=len(rest))
            alike.setdefault((_where(run, splits, say), message), []).append(model)
    paragraphs = []
    for (where, message), models in alike.items():
        named = say.listing(models, _MOST_NAMED)
        text = say(f"comparison.{kind}", models=named, count=len(models), where=where, message=message)
        paragraphs.append(Paragraph(text, tone))
    return paragraphs


def _where(run: Run, splits: list[int], say: Translator) -> str:
    count = sum(split != HOLDOUT for split in splits)
    places = [say("comparison.some_splits", some=count, count=len(run.plan))] if count else []
    return say.listing([*places, *([say("comparison.column.holdout")] if HOLDOUT in splits else [])])
