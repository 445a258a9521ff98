"""`yatzy-sim review`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import output_folder, print_result
from yatzy_sim.support.files import check_not_a_file
from yatzy_sim.support.log import log


@click.command("review")
@click.argument("strategy")
@options.games
@options.seed
@options.rules
@click.option(
    "--out", metavar="DIR", help="Where the chart goes, under charts/.  [default: new, in results/]"
)
@options.jobs
@options.timeout
@options.plugins
@options.as_json
def command(strategy: str, out: str | None, as_json: bool, **settings: Any) -> None:
    """Find out where a bot loses its points."""
    from yatzy_sim.analysis.review.review import review

    with output_folder(out, "review") as folder:
        check_not_a_file(folder)
        result = review(strategy, **settings)
        print_result(result, as_json)

        from yatzy_sim.report.files import save_chart
        from yatzy_sim.report.review_chart import plot_review

        log.info(f"\nThe chart is {save_chart(plot_review(result), folder, 'review')}")
