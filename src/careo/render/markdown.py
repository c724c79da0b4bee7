"""A document as GitHub's Markdown, without its charts."""

import re
from collections.abc import Sequence

from careo.core.names import printable
from careo.render.document import STAR, Code, Document, Paragraph, Part, Section, Table
from careo.render.translator import Translator

# An underscore inside a word is not emphasis, so names like max_depth stay readable in the source.
_SPECIAL = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?=\s|-|$)")


def as_markdown(document: Document, sections: Sequence[Section] | None = None) -> str:
    """The full report, or only the given sections."""
    say, blocks = Translator(document.lang), [f"# {escaped(document.title)}"]
    for section in document.full() if sections is None else sections:
        if body := [block for part in section.parts for block in _blocks(part, say)]:
            blocks += [f"## {escaped(section.title)}", *body] if section.title else body
    return "\n\n".join(blocks) + "\n"


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text))


def _blocks(part: Part, say: Translator) -> list[str]:
    if isinstance(part, Paragraph):
        text = _paragraph(part.labelled)
        if part.is_notice:
            return [f"> **{say(f'common.tone.{part.tone}')}** {text}"]
        return [f"**{text}**" if part.tone == "lead" else text]
    if isinstance(part, Code):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", part.text))])
        return [f"{fence}\n{printable(part.text, lines=True)}\n{fence}"]
    return [markdown_table(part), *map(_paragraph, part.notes)] if isinstance(part, Table) else []


def _paragraph(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", escaped(text.strip()))


def markdown_table(table: Table) -> str:
    lines = [list(map(escaped, table.header)), ["--:" if numeric else ":--" for numeric in table.numeric]]
    for position, row in enumerate(table.rows):
        name, *cells = map(escaped, row)
        lines.append([f"{escaped(STAR)} {name}" if position in table.starred else name, *cells])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
