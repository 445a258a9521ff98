"""`yatzy-sim tournament`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import output_folder, print_run


@click.command("tournament")
@click.argument("strategies", nargs=-1, metavar="[STRATEGY]...")
@options.luck_adjust
@options.stored_run
def command(
    strategies: tuple[str, ...], out: str | None, report: bool, as_json: bool, **settings: Any
) -> None:
    """Play every strategy through the same seeded games.

    With none named, greedy, bonus-pace and optimal play.
    """
    from yatzy_sim.runs.contests import tournament

    with output_folder(out, "tournament") as folder:
        run = tournament(strategies, out=folder, **settings)
    print_run(run, as_json=as_json, report=report)
