"""The reasoning behind each kind of finding."""

from careo.findings.finding import CODES
from careo.report.document import Document, Paragraph, Section
from careo.report.voice import Voice


def explanation(code: str, say: Voice) -> Document:
    sections = [Section(code, [Paragraph(say(f"explain.{code}.summary"), "lead", code)])]
    for part in ("why", "how", "next"):
        sections.append(Section(say(f"explain.{part}"), [Paragraph(say(f"explain.{code}.{part}"))]))
    return Document(code, say.lang, sections)


def list_of_codes(say: Voice) -> Document:
    sections = [Section(code, [Paragraph(say(f"explain.{code}.summary"))]) for code in CODES]
    sections.insert(0, Section(say("explain.title"), [Paragraph(say("explain.usage"))]))
    return Document(say("explain.title"), say.lang, sections)
