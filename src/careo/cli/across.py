"""careo across"""

from pathlib import Path
from typing import Any

import click

from careo.cli.import_ import direction_option, drop_option
from careo.cli.output import Output, file_output_options
from careo.cli.tables import read_shown, reading_options
from careo.core.errors import InputError


@click.command("across")
@click.argument("sources", nargs=-1, required=True, metavar="FILE | RUN RUN...")
@click.option("--metric", metavar="NAME", help="What the scores are, or which metric of the runs to use.")
@direction_option
@drop_option
@reading_options
@file_output_options
def command(sources: tuple[str, ...], reading: dict[str, Any], output: Output, **rest: Any) -> None:
    """Rank models over several data sets: from a FILE of data sets by models, or from one RUN folder for each."""
    from careo.api.across import across_datasets

    if len({Path(each).resolve() for each in sources}) < len(sources):
        raise InputError("a run is named twice. Each data set counts once.")
    is_table = len(sources) == 1 and not Path(sources[0]).is_dir()
    scores = sources[0] if is_table else {each: each for each in sources}
    output.show(across_datasets(scores, **rest, **reading, reader=read_shown))
