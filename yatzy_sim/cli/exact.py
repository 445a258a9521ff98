"""`yatzy-sim exact`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result
from yatzy_sim.support.numbers import DEFAULT_MAX_MINUTES


@click.command("exact")
@click.argument("strategy")
@options.rules
@click.option(
    "--max-minutes",
    type=float,
    default=DEFAULT_MAX_MINUTES,
    show_default=True,
    metavar="M",
    help="Refuse a bot that is estimated to take longer.",
)
@options.jobs
@options.timeout
@options.plugins
@options.as_json
def command(strategy: str, as_json: bool, **settings: Any) -> None:
    """Compute a bot's score distribution without sampling.

    The bot must decide by the position alone, with nothing left to chance.
    """
    from yatzy_sim.analysis.exact.distribution import exact

    print_result(exact(strategy, **settings), as_json)
