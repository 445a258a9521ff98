"""`yatzy-sim sweep`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_run, run_folder
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.log import log


def _grid(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for text in given:
        key, _, values = text.partition("=")
        if not values:
            raise InputError(f"Cannot read --param {quote(text)}. Write it as key=a,b,c.")
        grid.setdefault(key, []).extend(values.split(","))
    return grid


@click.command("sweep")
@click.argument("strategy")
@click.option(
    "--param",
    "grid",
    multiple=True,
    metavar="KEY=A,B,C",
    callback=_grid,
    help="The values to try. May be repeated.",
)
@options.luck_adjust
@options.stored_run
def command(strategy: str, out: str | None, report: bool, as_json: bool, **settings: Any) -> None:
    """Rank a grid of parameters on shared dice.

    The winner then plays fresh games, so that its figure is not flattered by having been picked.
    """
    from yatzy_sim.runs.sweep import sweep

    with run_folder(out, "sweep", as_json) as folder:
        run = sweep(strategy, out=folder, **settings)
    print_run(run, as_json=as_json, report=report)

    from yatzy_sim.report.files import save_chart
    from yatzy_sim.report.sweep_chart import plot_sweep

    log.info(f"The chart is {save_chart(plot_sweep(run), run.path, 'sweep')}")
