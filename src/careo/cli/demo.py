"""careo demo"""

import sys

import click

from careo.cli.options.output import Output, file_output_options, print_out
from careo.render.literal import write_to


@click.command("demo")
@file_output_options
def command(output: Output) -> None:
    """See one split mislead, and the repeated answer, on data that scikit-learn bundles."""
    from careo.comparison.demo import demo
    from careo.render.document import Document, Paragraph, Section
    from careo.render.translator import Translator

    facts, result = demo()
    if not output.as_json:
        say = Translator(output.lang)
        story = [Paragraph(say(f"demo.{part}", **facts)) for part in ("data", "one_split", "repeated")]
        print_out(Document("", say.lang, [Section("", story)]))
        write_to(sys.stdout, "\n")
    output.show(result)
