"""How a command shows its result, and writes it to files."""

import json
import os
import shlex
import sys
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import click

from careo.cli.options import Decorator, bundle
from careo.core.errors import InputError
from careo.report.files import ENDINGS, PICTURES, report_path
from careo.report.literal import printable

if TYPE_CHECKING:
    from careo.api.result import Result
    from careo.report.document import Document


@dataclass(frozen=True)
class Output:
    as_json: bool
    lang: str
    reports: tuple[str, ...] = ()
    figure: str | None = None
    margin: float | None = None

    def show(self, result: "Result") -> None:
        """Prints first, so that a file which cannot be written does not cost the answer."""
        from careo.report.voice import Voice

        result = result._viewed(None, self.margin)
        if self.as_json:
            click.echo(json.dumps(result.to_dict(lang=self.lang), indent=2, allow_nan=False))
        else:
            print_out(result._document(Voice(self.lang)))
        for path in self.reports:
            self.write(result, path)

    def write(self, result: "Result", path: str | PathLike[str]) -> None:
        from careo.report.methods import running_command
        from careo.report.voice import Voice

        token = running_command.set(command_line())
        try:
            figure = self.figure if report_path(path).suffix.lower() in PICTURES else None
            written = result.report(path, lang=self.lang, figure=figure, margin=self.margin)
        finally:
            running_command.reset(token)
        note(Voice(self.lang)("common.wrote", path=written))


def print_out(document: "Document") -> None:
    from careo.report.terminal import console_for, print_document

    print_document(document, console_for(sys.stdout))


def note(text: str) -> None:
    """A line for standard error."""
    click.echo(printable(text), err=True)


def command_line() -> str:
    """The command that is running, as a shell would take it."""
    arguments = click.get_current_context().obj
    return shlex.join(["careo", *(sys.argv[1:] if arguments is None else arguments)])


def _output(
    as_json: bool, lang: str | None, reports: tuple[str, ...], figure: str | None, margin: float | None = None
) -> Output:
    from careo.report.voice import language_of_locale

    endings = {report_path(path).suffix.lower() for path in reports}
    _protect_inputs(reports)
    if figure is not None and endings.isdisjoint(PICTURES):
        raise InputError(f"--figure needs a picture to write, such as --report {figure}.png.")
    return Output(as_json, lang or language_of_locale(), reports, figure, margin)


def _protect_inputs(reports: tuple[str, ...]) -> None:
    """A report may replace an earlier one, but never a file that the command reads."""
    given = (value for name, value in click.get_current_context().params.items() if name != "reports")
    texts = [each for value in given for each in (value if isinstance(value, tuple) else [value]) if type(each) is str]
    read = {os.path.realpath(Path(text).expanduser()) for text in texts if text.lower().endswith(ENDINGS)}
    for report in reports:
        if os.path.realpath(report_path(report)) in read:
            raise InputError(f'the report would overwrite "{report}", which this command uses. Give it another name.')


def _options(*report_flags: str, margin: bool = False) -> Decorator:
    formats = " ".join(ENDINGS)
    about_margin = "The largest difference that does not matter, in the metric's units."
    return bundle(
        "output",
        _output,
        click.option(*report_flags, "reports", multiple=True, metavar="FILE", help=f"Write {formats}. Repeatable."),
        click.option("--figure", metavar="KIND", help="Which figure a picture file shows."),
        *[click.option("--margin", type=click.FloatRange(0, min_open=True), metavar="GAP", help=about_margin)] * margin,
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
        click.option("--lang", type=click.Choice(["en", "es"]), help="Language; by default the locale's."),
    )


file_output_options = _options("-o", "--output", "--report")

comparison_output_options = _options("--report", margin=True)
"""For commands whose -o names something else, such as a run's folder."""

comparison_file_output_options = _options("-o", "--output", "--report", margin=True)
