"""A document as text."""

import io

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from careo.report.document import Code, Document, Paragraph, Table

_STYLES = {"lead": "bold", "aside": "dim", "warning": "yellow", "critical": "red"}


def print_document(document: Document, console: Console) -> None:
    for position, section in enumerate(section for section in document.sections if section.parts):
        if position:
            console.print()
        for part in section.parts:
            if isinstance(part, Paragraph):
                text = f"{part.label}: {part.text}" if part.label else part.text
                console.print(Text(text, _STYLES.get(part.tone, "")))
            elif isinstance(part, Code):
                console.print(Text(part.text), soft_wrap=True)
            elif isinstance(part, Table):
                table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
                for column, title in enumerate(part.header):
                    table.add_column(Text(title), justify="right" if column else "left", overflow="fold")
                for row, cells in enumerate(part.rows):
                    table.add_row(*map(Text, cells), style="bold" if row in part.marked else None)
                console.print(table, *(Text(note, "dim") for note in part.footnotes), sep="\n")


def as_text(document: Document) -> str:
    page = io.StringIO()
    print_document(document, Console(file=page, width=80, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
