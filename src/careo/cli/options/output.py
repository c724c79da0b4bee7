"""How a command shows its result, and writes it to files."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from careo.cli.options import Decorator, bundle
from careo.core.errors import InputError
from careo.render.document import Document, Section
from careo.render.literal import tell, write_to
from careo.render.result import ENDINGS, PICTURES, TABLES, Result, as_commanded, document_of, report_path
from careo.render.translator import LANGUAGES, Translator, language_of_locale

_TABLE_KINDS = ("scores", "pairs", "thresholds", "calibration", "confusion", "hardest-rows")


@dataclass(frozen=True)
class Output:
    as_json: bool
    lang: str
    command: str | None
    """The command line, for reports. None where a stored run has the one that made it."""
    reports: tuple[str, ...] = ()
    figure: str | None = None
    margin: float | None = None
    details: bool = False
    table_kind: str | None = None
    typed: str | None = None
    """The command line with its folders, so that the commands which the terminal suggests run as they stand."""
    metric: str | None = None
    """To show in place of the deciding one."""

    def show(self, result: Result, *, folder: str | None = None, markdown: bool = False) -> None:
        """Files come first, since a pager may never read to the end. One that cannot be written costs no answer."""
        result = as_commanded(result, self.command, self.margin, self.metric)
        paths = [*self.reports, *([str(Path(folder) / "report.html")] if folder else [])]
        written, failures = [], []
        for path in paths:
            ending = report_path(path).suffix.lower()
            figure, table = self.figure if ending in PICTURES else None, self.table_kind if ending in TABLES else None
            try:
                written.append(result.report(path, lang=self.lang, figure=figure, table=table, margin=self.margin))
            except (InputError, OSError) as failure:
                failures.append(failure)
        self._print(as_commanded(result, self.typed, self.margin), markdown)
        for file in written:
            tell(Translator(self.lang)("common.wrote", path=file))
        if failures:
            raise failures[0]

    def show_stored(self, result: Result, *, folder: str | None = None, markdown: bool = False) -> None:
        """For a run that this command did not make."""
        replace(self, command=None, typed=None).show(result, folder=folder, markdown=markdown)

    def show_new(self, result: Result, folder: str | None) -> None:
        """For a run that this command made. Its folder, if it has one, gets the command line and a report."""
        from careo.store.folder import record_command

        if folder and self.command:
            record_command(folder, self.command)
        self.show(result, folder=folder)

    def show_unfinished(self, result: Result) -> None:
        """After Ctrl-C. It writes no file, which could replace a finished report."""
        replace(self, reports=(), table_kind=None, details=False).show(result)

    def _print(self, result: Result, markdown: bool) -> None:
        if self.as_json:
            write_to(sys.stdout, json.dumps(result.to_dict(lang=self.lang), indent=2, allow_nan=False) + "\n")
        elif markdown:
            from careo.render.markdown import as_markdown

            document = document_of(result, self.lang)
            write_to(sys.stdout, as_markdown(document, document.sections))
        elif self.table_kind and not any(report_path(path).suffix.lower() in TABLES for path in self.reports):
            print_out(Document("", self.lang, [Section("", result._tables(self.table_kind, Translator(self.lang)))]))
        else:
            document = document_of(result, self.lang)
            print_out(replace(document, sections=document.full()) if self.details else document)


def print_out(document: Document) -> None:
    from careo.render.terminal import print_document

    print_document(document, sys.stdout)


def _output(lang: str | None, reports: tuple[str, ...], figure: str | None, **rest: Any) -> Output:
    endings = {report_path(path).suffix.lower() for path in reports}
    protect_inputs(reports, "reports")
    if figure is not None and endings.isdisjoint(PICTURES):
        raise InputError(f"--figure needs a picture to write, such as --report {figure}.png.")
    meta = click.get_current_context().meta
    lang = lang or language_of_locale()
    return Output(
        lang=lang, command=meta.get("command"), typed=meta.get("typed"), reports=reports, figure=figure, **rest
    )


def protect_inputs(outputs: Sequence[str], *parameters: str) -> None:
    """An output may replace an earlier one, but never a file that the command reads. `parameters` name the outputs."""
    given = (value for name, value in click.get_current_context().params.items() if name not in parameters)
    values = (each for value in given for each in (value if isinstance(value, tuple) else [value]))
    paths = (os.path.expanduser(each) for each in values if isinstance(each, str | Path))  # noqa: PTH111
    read = {os.path.realpath(path) for path in paths if os.path.isfile(path)}  # noqa: PTH113
    for output in outputs:
        if os.path.realpath(Path(output).expanduser()) in read:
            raise InputError(f'writing "{output}" would overwrite a file that this command uses. Give it another name.')


def _options(*report_flags: str, margin: bool = False) -> Decorator:
    formats = " ".join(ENDINGS)
    about_margin = "The largest difference that does not matter, in the metric's units."
    margin_option = click.option("--margin", type=click.FloatRange(0, min_open=True), metavar="GAP", help=about_margin)
    about_table = "Show only this table; a .tex, .md or .csv report then holds it bare."
    table_option = click.option("--table", "table_kind", type=click.Choice(_TABLE_KINDS), help=about_table)
    return bundle(
        "output",
        _output,
        click.option(*report_flags, "reports", multiple=True, metavar="FILE", help=f"Write {formats}. Repeatable."),
        click.option("--figure", metavar="KIND", help="Which figure a picture file shows."),
        *([table_option, margin_option] if margin else []),
        click.option("--details", is_flag=True, help="Print the whole report, not only the answer."),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
        click.option("--lang", type=click.Choice(LANGUAGES), help="Language; by default the locale's."),
    )


file_output_options = _options("-o", "--output", "--report")

comparison_output_options = _options("--report", margin=True)
"""For commands whose -o names something else, such as a run's folder."""

comparison_file_output_options = _options("-o", "--output", "--report", margin=True)
