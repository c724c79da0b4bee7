"""careo explain"""

import click

from careo.cli.options.output import print_out
from careo.core.errors import unknown
from careo.core.names import folded
from careo.findings.document import explanation, list_of_codes, title_of
from careo.findings.rules import RULES
from careo.render.translator import LANGUAGES, Translator, language_of_locale


@click.command("explain")
@click.argument("code", required=False)
@click.option("--lang", type=click.Choice(LANGUAGES), help="Language; by default the locale's.")
def command(code: str | None, lang: str | None) -> None:
    """Give the reasoning behind the finding CODE, or list all codes."""
    say = Translator(lang or language_of_locale())
    if code is None:
        print_out(list_of_codes(say))
        return
    # A code copied from a result may bring its colon along.
    typed = folded(code.strip(" :[]()"))
    titles = {folded(title_of(each, Translator(lang))): each for each in RULES for lang in LANGUAGES}
    wanted = titles.get(typed, typed.replace("_", "-"))
    if wanted not in RULES:
        raise unknown("finding", code, RULES)
    print_out(explanation(wanted, say))
