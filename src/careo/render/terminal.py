"""A document as text. Colour only repeats what the words and marks already say."""

import io
from collections.abc import Iterator, Sequence
from typing import IO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from careo.core.names import printable
from careo.render.document import STAR, Chart, Code, Document, Paragraph, Part, Table
from careo.render.literal import write_to
from careo.render.translator import Translator

_STYLES = {"lead": "bold", "aside": "dim", "info": "bold", "warning": "bold yellow", "critical": "bold red"}
_WIDEST_PROSE = 100
_GAP = 2
_NARROWEST_WORDS = 22
# Rich breaks lines at no-break spaces, and so inside Spanish numbers. A noncharacter stands in while it wraps.
_NO_BREAK, _GLUE = "\N{NO-BREAK SPACE}", "\ufdd0"


def print_document(document: Document, stream: IO[str] | None) -> None:
    if stream is not None and stream.isatty():
        write_to(stream, "")  # Readies it for letters that it lacks.
        console = Console(file=stream, force_jupyter=False)
        console.print(Text("\n").join(_lines(document, console)), soft_wrap=True)
    else:
        write_to(stream, f"{as_text(document)}\n")


def as_text(document: Document) -> str:
    console = Console(file=io.StringIO(), width=80, force_jupyter=False)
    return "\n".join(line.plain for line in _lines(document, console))


def _lines(document: Document, console: Console) -> list[Text]:
    say, lines = Translator(document.lang), list[Text]()
    for section in document.sections:
        parts = [part for part in section.parts if not isinstance(part, Chart)]
        if parts and lines:
            lines.append(Text())
            if section.title:
                lines += _wrapped(Text(printable(section.title), "bold underline"), console, console.width)
        for before, part in zip([None, *parts], parts, strict=False):
            if before is not None and any(_needs_room(each, console) for each in (before, part)):
                lines.append(Text())
            if isinstance(part, Paragraph):
                lines += _paragraph(part, say, console)
            elif isinstance(part, Code):
                lines += [Text(f"  {printable(line)}") for line in part.text.splitlines()]
            else:
                lines += _table(part, console)
    for line in lines:
        line.rstrip()
    return lines


def _needs_room(part: Part, console: Console) -> bool:
    """Tables and prose of several lines stand between blank lines; notices are set off by their indent."""
    if isinstance(part, Paragraph):
        return part.tone in ("lead", "plain") and cell_len(part.text) > min(console.width, _WIDEST_PROSE)
    return isinstance(part, Table)


def _wrapped(text: Text, console: Console, width: int) -> list[Text]:
    text.plain = text.plain.replace(_NO_BREAK, _GLUE)
    lines = list(text.wrap(console, max(width, 2), overflow="fold")) if text.cell_len > width else [text]
    for line in lines:
        line.plain = line.plain.replace(_GLUE, _NO_BREAK)
        line.rstrip()
    return lines


def _hanging(text: Text, console: Console) -> list[Text]:
    first, *rest = _wrapped(text, console, min(console.width, _WIDEST_PROSE) - 2)
    return [first, *(Text("  ") + line for line in rest)]


def _paragraph(paragraph: Paragraph, say: Translator, console: Console) -> list[Text]:
    text, label, style = printable(paragraph.text), printable(paragraph.label), _STYLES.get(paragraph.tone, "")
    if paragraph.is_notice:
        tag = say(f"common.tone.{paragraph.tone}") + (f" ({label})" if label else "")
        return _hanging(Text.assemble((f"{tag}:", style), " ", text), console)
    return _wrapped(Text(printable(paragraph.labelled), style), console, min(console.width, _WIDEST_PROSE))


def _table(table: Table, console: Console) -> Iterator[Text]:
    """Figures are never cut: words wrap, and columns that still do not fit continue in a table below."""
    grid = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    numeric, gutter = table.numeric, 2 if table.starred else 0
    natural = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    least = [
        max(map(cell_len, [*title.split(), *cells])) if figures else min(width, _NARROWEST_WORDS)
        for (title, *cells), figures, width in zip(zip(*grid, strict=True), numeric, natural, strict=True)
    ]
    for block, columns in enumerate(_blocks(least, console.width - gutter)):
        widths = _widths([least[i] for i in columns], [natural[i] for i in columns], console.width - gutter)
        if block:
            yield Text()
        for position, row in enumerate(grid, -1):
            cells = [_wrapped(Text(row[i]), console, width) for i, width in zip(columns, widths, strict=True)]
            height = max(map(len, cells))
            for line in range(height):
                texts = []
                for cell, width, i in zip(cells, widths, columns, strict=True):
                    # Headings sit on the rule; cells start at the top of their row.
                    at = line - (height - len(cell) if position < 0 else 0)
                    text = cell[at].plain if 0 <= at < len(cell) else ""
                    padding = " " * (width - cell_len(text))
                    texts.append(padding + text if numeric[i] else text + padding)
                mark = STAR if position in table.starred and not line else ""
                yield Text(mark.ljust(gutter) + (" " * _GAP).join(texts), "bold" if position in table.marked else "")
            if position < 0:
                yield Text("-" * (gutter + sum(widths) + _GAP * (len(widths) - 1)), "dim")
    for note in table.notes:
        yield from _hanging(Text(printable(note), "dim"), console)


def _blocks(least: Sequence[int], room: int) -> list[list[int]]:
    """The columns of each table, all led by the names."""
    blocks = [[0]]
    for column in range(1, len(least)):
        if len(blocks[-1]) > 1 and sum(least[i] + _GAP for i in blocks[-1]) + least[column] > room:
            blocks.append([0])
        blocks[-1].append(column)
    return blocks


def _widths(least: Sequence[int], natural: Sequence[int], room: int) -> list[int]:
    """Spare room goes to the columns from left to right, so names are the last to wrap."""
    spare, widths = max(0, room - sum(least) - _GAP * (len(least) - 1)), []
    for narrow, wide in zip(least, natural, strict=True):
        given = min(spare, max(0, wide - narrow))
        widths.append(narrow + given)
        spare -= given
    return widths
