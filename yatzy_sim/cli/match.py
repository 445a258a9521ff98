"""`yatzy-sim match`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_run, run_folder


@click.command("match")
@click.argument("players", nargs=-1, metavar="STRATEGY STRATEGY...")
@options.stored_run
def command(
    players: tuple[str, ...], out: str | None, report: bool, as_json: bool, **settings: Any
) -> None:
    """Seat two to six bots at one table, and count the wins.

    Each has dice of its own and sees the others' cards. The seats rotate.
    """
    from yatzy_sim.runs.matches import match

    with run_folder(out, "match", as_json) as folder:
        run = match(players, out=folder, **settings)
    print_run(run, as_json=as_json, report=report)
