"""Findings in words: what was noticed, what it costs, what to do next, and the reasoning behind each kind."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from careo.core.plain import plain
from careo.findings.finding import Finding
from careo.findings.rules import RULES
from careo.findings.wording import Wording
from careo.inference.standings import standings
from careo.render.document import Document, Paragraph, Section
from careo.render.translator import Translator, catalogue
from careo.store.run import Run

_KEYWORDS = {"drop": "drop", "group": "groups", "time": "time"}


def finding_message(run: Run, finding: Finding, say: Translator) -> str:
    wording = Wording(run, finding, say)
    return " ".join([*_noticed(wording), *_price(wording), *_next_step(wording)])


def advice_of(run: Run, finding: Finding, say: Translator) -> str:
    """The message without its first sentence, for where that has been said."""
    wording = Wording(run, finding, say)
    return " ".join([*_noticed(wording)[1:], *_next_step(wording)])


def is_worth_telling(finding: Finding) -> bool:
    """An identifier that no model used is a note on the data, and calls for nothing."""
    return finding.values.get("case") != "left-out"


def label_of(code: str, say: Translator) -> str:
    """The codes are English words, so other languages show a title. `careo explain` takes either."""
    return code if say.lang == "en" else title_of(code, say)


def title_of(code: str, say: Translator) -> str:
    return catalogue(say.lang, "finding_titles").get(code, code)


def finding_fields(run: Run, findings: Sequence[Finding], say: Translator) -> list[dict[str, Any]]:
    """For JSON."""
    return [plain(each) | {"message": finding_message(run, each, say)} for each in findings]


def finding_paragraphs(run: Run, findings: Sequence[Finding], say: Translator) -> list[Paragraph]:
    paragraphs = []
    for finding in findings:
        if finding.severity == "critical" and "option" in finding.values:
            # Its price and its option already stand in the verdict.
            text = " ".join([*_noticed(Wording(run, finding, say)), say("findings.see_verdict")])
        else:
            text = finding_message(run, finding, say)
        paragraphs.append(Paragraph(text, finding.severity, label_of(finding.code, say)))
    return paragraphs


def mended_paragraphs(run: Run, findings: Sequence[Finding], say: Translator) -> list[Paragraph]:
    """With no price: the repaired comparison shows it."""
    wordings = (Wording(run, finding, say) for finding in findings)
    return [
        Paragraph(" ".join([*_noticed(each), *_next_step(each)]), "critical", label_of(each.finding.code, say))
        for each in wordings
    ]


def opening_paragraphs(run: Run, lead: Paragraph, findings: Sequence[Finding], say: Translator) -> list[Paragraph]:
    """The verdict's first lines. Where a finding gives another answer, the plain one does not stand alone on top."""
    headlines = headline_paragraphs(run, findings, say)
    priced = next((each for each in findings if each.severity == "critical" and each.values.get("price")), None)
    if priced is None:
        return [lead, *headlines]
    as_run = Paragraph(say("findings.answers.as_run", verdict=lead.text))
    return [_both_answers(Wording(run, priced, say)), *headlines, as_run]


def headline_paragraphs(run: Run, findings: Sequence[Finding], say: Translator) -> list[Paragraph]:
    """The findings that change the answer, each with its price and its option."""
    # That no model beats a constant is the recommendation's first sentence.
    told = (each for each in findings if each.severity == "critical" and each.code != "no-better-than-baseline")
    return [_headline(Wording(run, finding, say)) for finding in told]


def _noticed(wording: Wording) -> list[str]:
    return RULES[wording.finding.code].sentences(wording)


def _headline(wording: Wording) -> Paragraph:
    text = " ".join([wording("headline"), *_price(wording), *_next_step(wording)])
    return Paragraph(text, "critical", label_of(wording.finding.code, wording.say))


def _both_answers(wording: Wording) -> Paragraph:
    say, price = wording.say, wording.values["price"]
    first, ranked = price["models"][0], standings(wording.run, wording.metric)
    key = "leads" if len(ranked) > 1 and ranked[0].name == first else "has"
    score = wording.score(price["before"][0])
    before = say(f"findings.answers.{key}", model=first, metric=say.metric(wording.metric), score=score)
    dropped = wording.values["option"].get("drop")
    change = say("findings.answers.without", columns=wording.columns(dropped)) if dropped else wording("change")
    key, model = ("overtaken", price["winner"]) if price["effect"] == "winner" else ("moves", first)
    score = wording.score(price["after"][price["models"].index(model)])
    after = say(f"findings.answers.{key}", change=change, model=model, score=score)
    return Paragraph(" ".join([wording("depends"), before, after]), "lead")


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


def _next_step(wording: Wording) -> list[str]:
    if not is_worth_telling(wording.finding):
        return []
    option = wording.values.get("option")
    advice = wording.values.get("advice")
    step = wording(f"next-{advice}" if advice else "next", option=_as_typed(option, wording.say) if option else "")
    undated = wording.values.get("undated")
    return [step, wording("undated", count=undated)] if undated else [step]


def _as_typed(option: Mapping[str, Any], say: Translator) -> str:
    ((name, value),) = option.items()
    return say("findings.option", command=flags_of(name, value), python=keywords_of(name, value))


def flags_of(name: str, value: Any) -> str:
    """A finding's option as a shell takes it."""
    texts = [str(each) for each in (value if isinstance(value, list) else [value])]
    # A name with a comma is read whole only when it has the flag to itself.
    typed = texts if any("," in text for text in texts) else [",".join(texts)]
    return " ".join(f"--{name} {shlex.quote(text)}" for text in typed)


def keywords_of(name: str, value: Any) -> str:
    return f"{_KEYWORDS[name]}={json.dumps(value, ensure_ascii=False)}"


def explanation(code: str, say: Translator) -> Document:
    label = label_of(code, say)
    sections = [Section(label, [Paragraph(say(f"findings.{code}.explain.summary"), "lead", label)])]
    for part in ("why", "how", "next"):
        sections.append(Section(say(f"findings.explain.{part}"), [Paragraph(say(f"findings.{code}.explain.{part}"))]))
    return Document(label, say.lang, sections)


def list_of_codes(say: Translator) -> Document:
    sections = [Section(say("findings.explain.title"), [Paragraph(say("findings.explain.usage"))])]
    for code in RULES:
        title = title_of(code, say)
        heading = f"{title[0].upper()}{title[1:]} ({code})" if title != code else code
        sections.append(Section(heading, [Paragraph(say(f"findings.{code}.explain.summary"))]))
    return Document(say("findings.explain.title"), say.lang, sections)
