"""`yatzy-sim replay`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result


@click.command("replay")
@click.argument("strategies", nargs=-1, required=True, metavar="STRATEGY...|RUN|GAME_FILE")
@click.option("--game", default="0", metavar="K", show_default=True, help="Which game, from 0.")
@click.option("--worst", metavar="N", help="Show a stored run's N worst games.")
@click.option(
    "--entrant", metavar="NAME", help="Whose games of a stored run.  [default: the first]"
)
@options.seed
@options.rules
@options.plugins
@options.as_json
def command(strategies: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Show one game, with the cost of each mistake.

    Name a bot, or the players of a match in their order, or the folder of a stored run, which has
    its bots, seed and rules, or a game file from `play` or typed by hand. breakpoint() works in a
    bot here, and Ctrl-C shows where it is.
    """
    from yatzy_sim.analysis.replay.replay import replay

    so_far = None if as_json else lambda game: click.echo(f"{game}\n")
    print_result(replay(strategies, on_failure=so_far, **settings), as_json)
