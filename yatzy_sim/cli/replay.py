"""`yatzy-sim replay`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result


@click.command("replay")
@click.argument("strategies", nargs=-1, required=True, metavar="STRATEGY...")
@click.option("--game", default="0", metavar="K", show_default=True, help="Which game, from 0.")
@options.seed
@options.rules
@options.plugins
@options.as_json
def command(strategies: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Show one game, with the cost of each mistake.

    Name the players of a match, in their order, to see one of its games. breakpoint() works
    in a bot here, and Ctrl-C shows where it is.
    """
    from yatzy_sim.analysis.replay import replay

    so_far = None if as_json else lambda game: click.echo(f"{game}\n")
    print_result(replay(strategies, on_failure=so_far, **settings), as_json)
