"""Findings in words: what was noticed, what it costs, and what to do next."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from careo.findings.finding import Finding
from careo.report.document import Paragraph
from careo.report.finding_sentences import Wording, noticed
from careo.report.voice import Voice
from careo.store.run import Run

_KEYWORDS = {"drop": "drop", "group": "groups", "time": "time"}


def finding_message(run: Run, finding: Finding, say: Voice) -> str:
    wording = Wording(run, finding, say)
    return " ".join([*noticed(wording), *_price(wording), _next_step(wording)])


def finding_paragraphs(run: Run, findings: Sequence[Finding], say: Voice) -> list[Paragraph]:
    paragraphs = []
    for finding in findings:
        if finding.severity == "critical" and "option" in finding.values:
            # Its price and its option already stand in the verdict.
            text = " ".join([*noticed(Wording(run, finding, say)), say("findings.see_verdict")])
        else:
            text = finding_message(run, finding, say)
        paragraphs.append(Paragraph(text, finding.severity, finding.code))
    return paragraphs


def headline_paragraphs(run: Run, findings: Sequence[Finding], say: Voice) -> list[Paragraph]:
    """What must stand in the verdict's first lines, because it changes the answer."""
    paragraphs = []
    for finding in findings:
        if finding.severity == "critical":
            wording = Wording(run, finding, say)
            rest = [*_price(wording), _next_step(wording)] if "option" in finding.values else []
            paragraphs.append(Paragraph(" ".join([wording("headline"), *rest]), "critical"))
    return paragraphs


def _price(wording: Wording) -> list[str]:
    values, say = wording.values, wording.say
    if "price" not in values:
        return []
    price = values["price"]
    if price is None:
        return [say("findings.price.failed")]
    if price["effect"] == "none":
        return [say("findings.price.none", change=wording("change"), models=price["models"])]
    change, metric = wording("change"), say.metric(wording.metric)
    shifts = [
        say("findings.price.shift", model=model, before=wording.score(before), after=wording.score(after))
        for model, before, after in zip(price["models"], price["before"], price["after"], strict=True)
    ]
    if price["also_without"]:
        change = say("findings.price.also_without", change=change, columns=wording.columns(price["also_without"]))
    sentences = [say("findings.price.shifts", change=change, metric=metric, shifts=shifts)]
    if price["effect"] == "winner":
        sentences.append(say("findings.price.winner", model=price["winner"], former=price["models"][0]))
    return sentences


def _next_step(wording: Wording) -> str:
    option = wording.values.get("option")
    return wording("next", option=_as_typed(option, wording.say) if option else "")


def _as_typed(option: Mapping[str, Any], say: Voice) -> str:
    ((name, value),) = option.items()
    typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    python = f"{_KEYWORDS[name]}={json.dumps(value, ensure_ascii=False)}"
    return say("findings.option", command=f"--{name} {shlex.quote(typed)}", python=python)
