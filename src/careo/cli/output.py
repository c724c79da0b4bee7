"""How a command shows its result."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from careo.cli.options import bundle

if TYPE_CHECKING:
    from careo.api.result import Result


@dataclass(frozen=True)
class Output:
    as_json: bool
    lang: str

    def show(self, result: "Result") -> None:
        if self.as_json:
            click.echo(json.dumps(result.to_dict(lang=self.lang), indent=2, allow_nan=False))
            return
        from rich.console import Console

        from careo.report.terminal import print_document
        from careo.report.voice import Voice

        print_document(result._document(Voice(self.lang)), Console())


output_options = bundle(
    "output",
    Output,
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    click.option("--lang", type=click.Choice(["en", "es"]), default="en", help="Language of the result."),
)
