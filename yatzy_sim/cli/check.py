"""`yatzy-sim check`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_result


@click.command("check")
@click.argument("strategy")
@options.rules
@options.seed
@options.timeout
@options.plugins
@options.as_json
def command(strategy: str, as_json: bool, **settings: Any) -> None:
    """See that a bot is legal, repeatable and fit to run."""
    from yatzy_sim.analysis.checker.check import CheckError, check

    try:
        print_result(check(strategy, **settings), as_json)
    except CheckError as failure:
        print_result(failure.report, as_json)
        raise SystemExit(1) from None
