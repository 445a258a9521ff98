"""`yatzy-sim compare`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result
from yatzy_sim.game.limits import COMPARE_GAMES, DEFAULT_MARGIN


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option(
    "--margin",
    type=float,
    default=DEFAULT_MARGIN,
    show_default=True,
    metavar="POINTS",
    help="How close two bots must be to count as equal.",
)
@options.games_option(COMPARE_GAMES, "The most games to play.")
@options.seed
@options.rules
@options.workers
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Find out which of two bots is better, and where.

    The strategies A and B play the same dice until it is clear, and no longer.
    """
    from yatzy_sim.analysis.compare.compare import compare

    print_result(compare(**settings), as_json)
