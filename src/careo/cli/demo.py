"""careo demo"""

import sys

import click

from careo.cli.output import Output, file_output_options, print_out
from careo.report.streams import write_to


@click.command("demo")
@file_output_options
def command(output: Output) -> None:
    """See one split mislead, and the repeated answer, on data that scikit-learn bundles."""
    from careo.api.demo import demo
    from careo.report.document import Document, Paragraph, Section
    from careo.report.voice import Voice

    facts, result = demo()
    if not output.as_json:
        say = Voice(output.lang)
        story = [Paragraph(say(f"demo.{part}", **facts)) for part in ("data", "one_split", "repeated")]
        print_out(Document("", say.lang, [Section("", story)]))
        write_to(sys.stdout, "\n")
    output.show(result)
