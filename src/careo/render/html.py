"""A document as one offline page, and as a compact view for notebooks."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from careo import __version__
from careo.core.names import printable
from careo.render.document import STAR, Chart, Document, Part, Section, Table
from careo.render.style import WIDTH
from careo.render.translator import Translator

_NARROWEST_NAMES, _CHARACTERS_ON_A_PHONE = 12, 38


@dataclass(frozen=True)
class _Image:
    source: str
    width: int
    height: int
    wide: bool


def as_page(document: Document) -> str:
    return _render("page.html", document, document.full())


def as_fragment(document: Document) -> str:
    sections = [Section(s.title, [part for part in s.parts if not isinstance(part, Chart)]) for s in document.sections]
    return _render("notebook.html", document, [section for section in sections if section.parts])


def _render(template: str, document: Document, sections: Sequence[Section]) -> str:
    values = {"title": document.title, "say": Translator(document.lang), "sections": sections}
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("careo.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"runs": _runs, "image": _image, "is_broad": _is_broad, "star": STAR, "version": __version__}
    return environment


def _runs(parts: Sequence[Part]) -> list[tuple[str, list[Any]]]:
    """Neighbouring parts of one kind, so that charts can share a grid."""
    return [(kind.__name__, list(run)) for kind, run in groupby(parts, type)]


def _is_broad(table: Table) -> bool:
    """Whether it is too wide for a phone, where each name then gets a line of its own."""
    columns = zip(table.header, *table.rows, strict=True)
    names, *others = (max(map(len, [*head.split(), *cells, ""])) for head, *cells in columns)
    width = max(names, _NARROWEST_NAMES) + sum(others) + 2 * len(table.header)
    return len(others) > 1 and width > _CHARACTERS_ON_A_PHONE


def _image(chart: Chart, lang: str) -> _Image:
    from careo.render.figures import figure_of, picture

    figure = figure_of(chart, lang, titled=False)
    source = "data:image/svg+xml;base64," + b64encode(picture(figure, "svg", chart.reading)).decode()
    width, height = figure.get_size_inches()
    return _Image(source, round(96 * width), round(96 * height), width > 1.2 * WIDTH)
