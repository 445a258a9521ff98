"""`yatzy-sim moves`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result


@click.command("moves")
@click.argument("strategy")
@click.option("--out", required=True, metavar="FILE", help="The Parquet file, which must be new.")
@click.option(
    "--explore",
    type=float,
    default=0.0,
    metavar="P",
    help="Play a random legal move this share of the time, from 0 to 1.",
)
@click.option("--all-values", is_flag=True, help="Add the value of every action to each row.")
@options.games
@options.seed
@options.rules
@options.workers
@options.as_json
def command(strategy: str, out: str, as_json: bool, **settings: Any) -> None:
    """Write every move of a bot's games, with its price."""
    from yatzy_sim.analysis.moves.moves import moves

    print_result(moves(strategy, out=out, **settings), as_json)
