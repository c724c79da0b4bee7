"""The reasoning behind each kind of finding."""

from careo.findings.finding import CODES
from careo.report.document import Document, Paragraph, Section
from careo.report.voice import Voice


def explanation(code: str, say: Voice) -> Document:
    parts = [Paragraph(say(f"explain.{code}.{part}"), label=say(f"explain.{part}")) for part in ("why", "how", "next")]
    sections = [Section(code, [part]) for part in (Paragraph(say(f"explain.{code}.summary"), "lead", code), *parts)]
    return Document(code, say.lang, sections)


def list_of_codes(say: Voice) -> Document:
    summaries = [Paragraph(say(f"explain.{code}.summary"), label=code) for code in CODES]
    sections = [Section(say("explain.title"), summaries), Section("", [Paragraph(say("explain.usage"), "aside")])]
    return Document(say("explain.title"), say.lang, sections)
