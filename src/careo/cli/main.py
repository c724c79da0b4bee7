"""The entry point: finds a command, and turns errors into one message and an exit code."""

import atexit
import gc
import sys
import traceback
from importlib import import_module

import click

from careo import __version__
from careo.core.errors import InputError
from careo.report.literal import printable

# Each is `command` in the module of its name. Summaries stand here so that --help imports none of them.
COMMANDS = {
    "demo": "See one split mislead, and the repeated answer.",
    "compare": "Compare models on many identical splits of a table.",
    "check": "Show what a comparison would read and do, without running it.",
    "report": "Show a stored run, or write its report.",
    "explain": "Give the reasoning behind a finding.",
    "bias-variance": "Take each model's error apart on your data.",
    "optimism": "Measure how far training error understates test error.",
    "learning-curve": "See whether more rows would help.",
    "simulate": "Measure bias, variance and noise under a known truth.",
    "splits": "Write splits for models that are trained elsewhere.",
    "import": "Judge predictions that were made elsewhere.",
    "gate": "Pass or fail a new model against an old one.",
    "across": "Rank models over several data sets.",
}
BAD_INPUT, OWN_FAULT, INTERRUPTED = 2, 70, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = {"import": "import_"}.get(cmd_name, cmd_name.replace("-", "_"))
        return import_module(f"careo.cli.{module}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="careo")
def careo() -> None:
    """Which model is really better, by how much, and why?"""


def run() -> None:
    """The program. Imports make a million objects that live until exit, so collecting them often is waste."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main()


def main(arguments: list[str] | None = None) -> None:
    try:
        code = careo.main(arguments, "careo", standalone_mode=False, obj=arguments)
    except click.ClickException as error:
        error.show()
        code = BAD_INPUT
    except (InputError, OSError, MemoryError) as error:
        cause = "not enough memory. Use fewer rows, columns or jobs." if isinstance(error, MemoryError) else error
        click.echo(f"Error: {printable(str(cause), lines=True)}", err=True)
        code = BAD_INPUT
    except click.Abort:
        click.echo("Interrupted.", err=True)
        code = INTERRUPTED
    except Exception:
        traceback.print_exc()
        click.echo("Error: this is a fault in careo, not in your input. Please report it.", err=True)
        code = OWN_FAULT
    sys.exit(code or 0)
