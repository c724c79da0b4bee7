"""The option that gives the costs of mistakes."""

from pathlib import Path
from typing import Any

import click

from careo.cli.options import bundle
from careo.core.errors import InputError

_SHORT = {"fp": "false_positive", "fn": "false_negative"}


def _costs(cost: tuple[str, ...]) -> Any:
    if not cost:
        return None
    if len(cost) == 1 and ("=" not in cost[0] or Path(cost[0]).is_file()):
        return _table_of_costs(cost[0])
    costs = {}
    for part in (part for each in cost for part in each.split(",")):
        written, _, value = part.partition("=")
        name = written.strip().lower().replace("-", "_")
        name = _SHORT.get(name, name)
        if name in costs:
            raise InputError(f"--cost names {name} twice. Give it one cost.")
        try:
            costs[name] = float(value)
        except ValueError:
            raise InputError(f'--cost takes MISTAKE=NUMBER, such as false_negative=2.5; got "{part}".') from None
    return costs


def _table_of_costs(file: str) -> Any:
    from careo.tables.read import read_table

    if not Path(file).expanduser().is_file():
        raise InputError(f'--cost takes false_positive=1,false_negative=5, or the file of a table; got "{file}".')
    table = read_table(file, header=True)
    return table.set_index(table.columns[0])


cost_options = bundle(
    "costs",
    _costs,
    click.option(
        "--cost",
        multiple=True,
        metavar="MISTAKE=COST",
        help="Such as false_positive=1,false_negative=5; or a file with a row for each true class and a column for "
        "each predicted one. Models then take the cheapest decision, and the mean cost decides.",
    ),
)
