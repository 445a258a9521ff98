"""The commands that play and report runs: tournament, match, league, sweep, rerun and report."""

from typing import Any

import click

import yatzy_sim
from yatzy_sim.cli import options
from yatzy_sim.cli.help_pages import command
from yatzy_sim.cli.options import print_run, run_folder
from yatzy_sim.game.limits import LEAGUE_GAMES
from yatzy_sim.support.runtime import log

_keep_going = click.option(
    "--keep-going", is_flag=True, help="List the bots that fail, and play the others."
)
_replace_changed = click.option(
    "--replace-changed", is_flag=True, help="Rerun the changed or failed bots in --out."
)


@command("tournament", "my_bot.py greedy optimal --games 100k --report")
@click.argument("strategies", nargs=-1, metavar="[BOT|FOLDER]...")
@options.luck_adjust
@options.stored_run
@_keep_going
@click.option("--budget", type=float, metavar="S", help="The CPU seconds that each bot may use.")
@_replace_changed
@click.option("--csv", metavar="FILE", help="Also write the standings for a spreadsheet.")
@click.option("--feedback", is_flag=True, help="Also write a page for each bot.")
def tournament_command(
    strategies: tuple[str, ...],
    out: str | None,
    report: bool,
    as_json: bool,
    csv: str | None,
    feedback: bool,
    **settings: Any,
) -> None:
    """Play every bot through the same seeded games.

    Each Python file and subfolder of a FOLDER is entered under its own name. If you name no bots,
    the run in --out continues with its own bots and settings. If there is no such run, the bots
    are greedy, bonus-pace and optimal.
    """
    if csv is not None:
        from yatzy_sim.runs.run import check_replaceable

        check_replaceable(csv)
    with run_folder(out, "tournament", as_json) as folder:
        run = yatzy_sim.tournament(strategies, out=folder, **options.without_defaults(settings))

    def write_feedback() -> str:
        pages = yatzy_sim.write_feedback(run, jobs=settings["jobs"], timeout=settings["timeout"])
        return f"The feedback is in {pages[0].parent}"

    writers = [lambda: f"The standings are in {yatzy_sim.write_csv(run, csv)}"] if csv else []
    if feedback:
        writers.append(write_feedback)
    print_run(run, *writers, as_json=as_json, report=report)
    if run.manifest.contest and run.manifest.contest.keep_going and run.failures:
        raise SystemExit(1)


@command("match", "to-win optimal --games 10k")
@click.argument("players", nargs=-1, metavar="BOT BOT...")
@options.luck_adjust
@options.stored_run
def match_command(
    players: tuple[str, ...], out: str | None, report: bool, as_json: bool, **settings: Any
) -> None:
    """Play two to six bots against each other, and count the wins.

    Each bot rolls its own dice and sees the others' cards. The seats rotate.
    """
    with run_folder(out, "match", as_json) as folder:
        run = yatzy_sim.match(players, out=folder, **settings)
    print_run(run, as_json=as_json, report=report)


@command("league", "class/ optimal --out club")
@click.argument("strategies", nargs=-1, metavar="BOT|FOLDER...")
@options.games_option(LEAGUE_GAMES, "How many games each pair plays.")
@options.luck_adjust
@options.seed
@options.rules
@click.option(
    "--out",
    metavar="DIR",
    help="The league's folder. An existing league is continued.  [default: new, in results/]",
)
@_keep_going
@_replace_changed
@options.no_code
@options.workers
@options.as_json
def league_command(
    strategies: tuple[str, ...], out: str | None, as_json: bool, **settings: Any
) -> None:
    """Rate up to 64 bots by a match for every pair.

    Each Python file and subfolder of a FOLDER is entered under its own name. To add a bot to the
    league in --out, name it together with the earlier ones. Only its matches are played.
    """
    with options.output_folder(out, "league") as folder:
        result = yatzy_sim.league(strategies, out=folder, **settings)
    options.print_result(result, as_json)
    log.info(f"\nThe league is in {folder}")
    if result.pairs:
        from yatzy_sim.report.style import save_chart

        chart = save_chart(yatzy_sim.plot_league(result), folder, "league")
        log.info(f"The chart is {chart.png}")
    if result.failures:
        raise SystemExit(1)


@command("sweep", "my_bot.py --param threshold=3,4,5")
@click.argument("strategy", metavar="BOT")
@click.option(
    "--param",
    "grid",
    multiple=True,
    metavar="KEY=A,B,C",
    callback=options.read_grid,
    help="The values to try. May be repeated.",
)
@options.against
@options.luck_adjust
@options.stored_run
def sweep_command(
    strategy: str, out: str | None, report: bool, as_json: bool, **settings: Any
) -> None:
    """Rank a grid of parameter values on the same dice.

    The winner then plays fresh games, because its score in the grid is biased upwards.
    """
    with run_folder(out, "sweep", as_json) as folder:
        run = yatzy_sim.sweep(strategy, out=folder, **settings)

    def write_chart() -> str:
        from yatzy_sim.report.style import save_chart

        chart = save_chart(yatzy_sim.plot_sweep(run), run.path, "sweep")
        return f"The chart is {chart.png}"

    print_run(run, write_chart, as_json=as_json, report=report)


@command("rerun", "my-run")
@click.argument("run")
@click.option(
    "--out",
    metavar="DIR",
    help="The new run's folder. An unfinished rerun is continued.  [default: new, in results/]",
)
@options.jobs
@options.timeout
@options.scheduler
@options.as_json
def rerun_command(run: str, out: str | None, as_json: bool, **settings: Any) -> None:
    """Play a stored run or league again, and compare the games.

    The rules and the bots come from the run's folder. This runs the code that is stored there, so
    use it only on a run that you trust. The exit status is 1 if any game differs.
    """
    with options.output_folder(out, "rerun") as folder:
        result = yatzy_sim.rerun(run, out=folder, **settings)
    options.print_result(result, as_json)
    log.info(f"\nThe new run is in {result.run.path}")
    if not result.same:
        raise SystemExit(1)


@command(
    "report", "my-run --format pdf --width 3.4 --no-caption --name greedy=Baseline --name optimal"
)
@click.argument("run")
@click.option(
    "--format",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    help="The format of the charts.  [default: png and svg]",
)
@click.option("--width", type=float, metavar="INCHES", help="The charts' width, from 3 to 20.")
@click.option("--no-caption", is_flag=True, help="Leave out the text above each chart.")
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="BOT[=LABEL]",
    help="A bot to draw, and what to call it. May be repeated.  [default: the best 12]",
)
def report_command(run: str, no_caption: bool, names: tuple[str, ...], **settings: Any) -> None:
    """Draw the charts of a run or a league, and write its report.html."""
    chosen = list(names) or None
    page = yatzy_sim.write_report(run, caption=not no_caption, names=chosen, **settings)
    click.echo(page)
    log.info(f"The charts are in {page.with_name('charts')}")
