"""The entry point: finds a command, and turns errors into one message and an exit code."""

import atexit
import gc
import os
import shlex
import signal
import socket
import sys
import threading
import time
from collections import Counter
from importlib import import_module

import click

from careo import __version__
from careo.core.errors import InputError
from careo.core.names import printable
from careo.render.literal import tell, write_to

# Each is `command` in the module of its name. Summaries stand here so that --help imports none of them.
COMMANDS = {
    "demo": "See one split mislead, and the repeated answer.",
    "compare": "Compare models on many identical splits of a table.",
    "check": "Show what a comparison would read and do, without running it.",
    "predict": "Fit a model on all rows, and predict new ones.",
    "report": "Show a stored run, or write its report.",
    "explain": "Give the reasoning behind a finding.",
    "importance": "Measure what a model loses without each column.",
    "by": "Score a run's models in each segment of the rows.",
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
_SECONDS_TO_END_IN_GOOD_ORDER = 1.5

_FILES = {"file", "files", "holdout", "models_from", "reports", "data", "splits", "truth", "sources", "path", "cost"}

# A later setting may override an earlier one, but whoever names two columns or files means both.
_NAMING = ("COLUMN", "FILE", "FILE|RUN", "LABEL", "MODEL", "NAME")
_STAND_INS = {"folder": "RUN", "store": "RUN", "into": "RUN", "run": "RUN", "scheduler": "ADDRESS"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = {"import": "import_"}.get(cmd_name, cmd_name.replace("-", "_"))
        return import_module(f"careo.cli.{module}").command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            ctx.meta["command"] = command_line(args, parsed(command, rest))
            ctx.meta["typed"] = shlex.join(["careo", *args])
        return name, command, rest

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
    _fill_closed_streams()
    _exit_soon_after_interrupt()
    main()


def _fill_closed_streams() -> None:
    """Else a file of ours would get the number of a closed stream, and whatever a library prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _exit_soon_after_interrupt() -> None:
    """Python handles Ctrl-C only between calls of compiled code, and one call can last hours."""
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while signal.SIGINT not in woken.recv(64):
            pass
        time.sleep(_SECONDS_TO_END_IN_GOOD_ORDER)
        tell("Interrupted.")
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


def main(arguments: list[str] | None = None) -> None:
    try:
        code = careo.main(arguments, "careo", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = BAD_INPUT
    except (InputError, OSError, MemoryError) as error:
        cause = "not enough memory. Use fewer rows, columns or jobs." if isinstance(error, MemoryError) else error
        write_to(sys.stderr, f"Error: {printable(str(cause), lines=True)}\n")
        code = BAD_INPUT
    except click.Abort:
        tell("Interrupted.")
        code = INTERRUPTED
    except Exception:
        import traceback

        traceback.print_exc()
        tell("Error: this is a fault in careo, not in your input. Please report it.")
        code = OWN_FAULT
    sys.exit(code or 0)


def parsed(command: click.Command, arguments: list[str]) -> dict[str, list[str]]:
    """What was typed for each parameter. Refuses a second value that click would silently put in the first's place."""
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    values, _, order = command.make_parser(context).parse_args(list(arguments))
    for option, times in Counter(order).items():
        if times > 1 and isinstance(option, click.Option) and not option.multiple and option.metavar in _NAMING:
            raise click.UsageError(f"{option.opts[-1]} is given {times} times, but takes one value.")
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in values.items()}
    return {name: [each for each in texts if isinstance(each, str)] for name, texts in listed.items()}


def command_line(arguments: list[str], typed: dict[str, list[str]]) -> str:
    """As a shell would take it, but with files known by their names alone, and no folder or address."""
    from pathlib import Path, PureWindowsPath  # Not at the top, so that --help does not wait for it.

    shown = {}
    for name, texts in typed.items():
        for text in filter(None, texts):
            if name in _STAND_INS:
                shown[text] = _STAND_INS[name]
            elif name in _FILES:
                shown[text] = "RUN" if Path(text).is_dir() else PureWindowsPath(text).name  # It knows both separators.

    def hidden(argument: str) -> str:
        for text, stand_in in shown.items():
            flag = argument.removesuffix(text)
            if argument.endswith(text) and (flag in ("", "-o") or (flag.startswith("--") and flag.endswith("="))):
                return flag + stand_in
        return argument

    return shlex.join(["careo", arguments[0], *map(hidden, arguments[1:])])
