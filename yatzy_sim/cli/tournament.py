"""`yatzy-sim tournament`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_run, run_folder
from yatzy_sim.support.log import log


@click.command("tournament")
@click.argument("strategies", nargs=-1, metavar="[STRATEGY|FOLDER]...")
@options.luck_adjust
@options.stored_run
@click.option("--keep-going", is_flag=True, help="List the bots that fail, and play the others.")
@click.option(
    "--budget", type=float, metavar="S", help="The processor seconds that each bot may use."
)
@click.option("--replace-changed", is_flag=True, help="In --out, play changed or failed bots anew.")
@click.option("--csv", metavar="FILE", help="Also write the standings for a spreadsheet.")
@click.option("--feedback", is_flag=True, help="Also write a page for each entrant.")
def command(
    strategies: tuple[str, ...],
    out: str | None,
    report: bool,
    as_json: bool,
    csv: str | None,
    feedback: bool,
    **settings: Any,
) -> None:
    """Play every strategy through the same seeded games.

    A FOLDER enters each Python file and subfolder in it, under that name. With nothing named, the
    run in --out is continued with its own bots and settings, or else greedy, bonus-pace and
    optimal play.
    """
    from yatzy_sim.runs.tournaments import tournament

    if csv is not None:
        from yatzy_sim.runs.spreadsheet import check_replaceable, write_csv

        check_replaceable(csv)
    with run_folder(out, "tournament", as_json) as folder:
        run = tournament(strategies, out=folder, **settings)
    print_run(run, as_json=as_json, report=report)
    if csv is not None:
        log.info(f"The standings are in {write_csv(run, csv)}")
    if feedback:
        from yatzy_sim.report.feedback import write_feedback

        pages = write_feedback(run, jobs=settings["jobs"], timeout=settings["timeout"])
        log.info(f"The feedback is in {pages[0].parent}")
    if run.manifest.contest and run.manifest.contest.keep_going and run.failures:
        raise SystemExit(1)
