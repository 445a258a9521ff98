"""`yatzy-sim check`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result


@click.command("check")
@click.argument("strategy", metavar="STRATEGY|FOLDER")
@options.games_option(None, "How many games, as in a tournament.  [default: a moment's worth]")
@options.rules
@options.seed
@options.timeout
@options.plugins
@options.as_json
def command(strategy: str, as_json: bool, **settings: Any) -> None:
    """See that a bot is legal, repeatable and fit to run.

    A FOLDER has every submission in it checked.
    """
    from yatzy_sim.analysis.checker.check import check
    from yatzy_sim.analysis.checker.report import CheckError

    try:
        print_result(check(strategy, **settings), as_json)
    except CheckError as failure:
        print_result(failure.report, as_json)
        raise SystemExit(1) from None
