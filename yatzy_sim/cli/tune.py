"""`yatzy-sim tune`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import output_folder, print_result
from yatzy_sim.game.limits import TRIAL_GAMES
from yatzy_sim.support.log import log
from yatzy_sim.support.text import shell_words


@click.command("tune")
@click.argument("strategy")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="KEY[=LOW..HIGH|=A,B,C]",
    help="A parameter to tune. May be repeated.  [default: every number]",
)
@click.option(
    "--trials",
    metavar="N",
    help="How many sets of values to try.  [default: 40 for each parameter and 40 more, "
    "or as many as fit in --minutes]",
)
@click.option("--minutes", type=float, metavar="M", help="Start no trial after so long.")
@options.games_option(TRIAL_GAMES, "The games of one trial.")
@options.seed
@options.rules
@click.option(
    "--out",
    metavar="DIR",
    help="The search's folder; one that exists is continued.  [default: new, in results/]",
)
@options.workers
@options.as_json
def command(strategy: str, out: str | None, as_json: bool, **settings: Any) -> None:
    """Search for a bot's best parameter values.

    Ctrl-C stops the search, and measures the best so far.
    """
    from yatzy_sim.analysis.tuning.journal import JOURNAL
    from yatzy_sim.analysis.tuning.tune import tune

    with output_folder(out, "tune", JOURNAL) as folder:
        result = tune(strategy, out=folder, **settings)
    print_result(result, as_json)
    log.info(f"\nTo search on, give more --trials or --minutes, and {shell_words('--out', folder)}")
    if result.generations:
        from yatzy_sim.report.files import save_chart
        from yatzy_sim.report.tuning_chart import plot_tuning

        log.info(f"The chart is {save_chart(plot_tuning(result), folder, 'tuning')}")
    if result.interrupted:
        raise KeyboardInterrupt
