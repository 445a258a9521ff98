"""The commands for writing and improving a bot."""

from typing import Any

import click

import yatzy_sim
from yatzy_sim.cli import options
from yatzy_sim.cli.help_pages import command
from yatzy_sim.cli.options import output_folder, print_result
from yatzy_sim.game.limits import (
    COMPARE_GAMES,
    DEFAULT_MARGIN,
    DEFAULT_WIN_MARGIN,
    HABITS_SHOWN,
    TRIAL_GAMES,
)
from yatzy_sim.support.arguments import DEFAULT_MAX_MINUTES
from yatzy_sim.support.files import check_not_a_file
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, shell_words


@command("new", "my-bot")
@click.argument("name")
@click.option("--batch", is_flag=True, help="Write a BatchStrategy, which works on arrays.")
@click.option("--value", is_flag=True, help="Write a ValueStrategy, which evaluates positions.")
@click.option("--search", is_flag=True, help="Write a bot that tries each move in rollouts.")
@click.option(
    "--language",
    type=click.Choice(["python", "javascript"], case_sensitive=False),
    default="python",
    show_default=True,
)
def new_command(name: str, language: str, **kinds: bool) -> None:
    """Write a working bot to start from.

    NAME is the bot's name, such as my-bot, or the path of its file. No file is ever overwritten.
    """
    from yatzy_sim.cli.starter import write_starter

    kinds["javascript"] = language == "javascript"
    kind, *others = [kind for kind, is_chosen in kinds.items() if is_chosen] or ["plain"]
    if others:
        raise click.UsageError(
            "Choose only one of --batch, --value, --search and --language javascript."
        )
    path = write_starter(name, kind)
    bot = f"exec:{shell_words('node', path)}" if kind == "javascript" else path
    few = ["--games", 100] if kind == "search" else []  # it is far slower than the others
    click.echo(f"Wrote {path}. Try it:")
    for words in (("check", bot), ("tournament", bot, "greedy"), ("review", bot)):
        click.echo(f"  {command_line(*words, *few)}")


@command("check", "my_bot.py")
@click.argument("strategy", metavar="BOT|FOLDER")
@options.games_option(None, "How many games, as in a tournament.  [default: a quick sample]")
@options.rules
@options.seed
@options.timeout
@options.plugins
@options.as_json
def check_command(strategy: str, as_json: bool, **settings: Any) -> None:
    """Check that a bot plays legally and repeatably.

    Give a FOLDER to check every submission in it.
    """
    try:
        print_result(yatzy_sim.check(strategy, **settings), as_json)
    except yatzy_sim.CheckError as failure:
        print_result(failure.report, as_json)
        raise SystemExit(1) from None


@command("replay", "my_bot.py --game 7")
@click.argument("strategies", nargs=-1, required=True, metavar="BOT...|RUN|GAME_FILE")
@click.option("--game", default="0", metavar="K", show_default=True, help="Which game, from 0.")
@click.option("--worst", metavar="N", help="Show a stored run's N worst games.")
@click.option("--entrant", metavar="NAME", help="Which bot of a stored run.  [default: the first]")
@options.seed
@options.rules
@options.plugins
@options.as_json
def replay_command(strategies: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Show one game, with the cost of each mistake.

    Name a bot, the players of a match in order, the folder of a stored run, or a game file (from
    `play`, or typed by hand). A stored run supplies its own bots, seed and rules. You can use
    breakpoint() in the bot, and Ctrl-C shows which line it is running.
    """
    so_far = None if as_json else lambda game: click.echo(f"{game}\n")
    given = options.without_defaults(settings)
    print_result(yatzy_sim.replay(strategies, on_failure=so_far, **given), as_json)


@command("review", "my_bot.py --games 10k")
@click.argument("strategy", metavar="BOT|GAME_FILE|FOLDER|SCORES.csv")
@click.argument("others", nargs=-1, metavar="[GAME_FILE|FOLDER]...")
@click.option("--player", metavar="NAME", help="Whose moves to review in game files.")
@options.against
@options.games_option(None, "How many games.  [default: 100k, or 10k with learned values]")
@options.seed
@options.rules
@click.option(
    "--out", metavar="DIR", help="Save the chart in DIR/charts.  [default: new, in results/]"
)
@click.option(
    "--top", default=str(HABITS_SHOWN), metavar="N", show_default=True, help="How many habits."
)
@click.option(
    "--examples", default="1", metavar="N", show_default=True, help="Of each habit, up to 3."
)
@options.jobs
@options.timeout
@options.plugins
@options.as_json
def review_command(
    strategy: str, others: tuple[str, ...], out: str | None, as_json: bool, **settings: Any
) -> None:
    """Find out where a bot or a person loses points, or gives away the win.

    For a log of scores that has no dice, it compares the players.
    """
    with output_folder(out, "review") as folder:
        check_not_a_file(folder)
        result = yatzy_sim.review([strategy, *others], **settings)
        print_result(result, as_json)

        from yatzy_sim.report.style import save_chart

        if isinstance(result, yatzy_sim.Review):
            figure = yatzy_sim.plot_review(result)
        else:
            figure = yatzy_sim.plot_scores(result)
        log.info(f"\nThe chart is {save_chart(figure, folder, 'review').png}")
    if isinstance(result, yatzy_sim.Review) and result.interrupted:
        raise KeyboardInterrupt


@command("exact", "greedy")
@click.argument("strategy", metavar="BOT")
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
def exact_command(strategy: str, as_json: bool, **settings: Any) -> None:
    """Compute a bot's score distribution without sampling.

    The bot must decide by the position alone, and must not be random.
    """
    print_result(yatzy_sim.exact(strategy, **settings), as_json)


@command("compare", "my_bot.py my_bot.py:threshold=4")
@click.argument("a")
@click.argument("b")
@options.against
@click.option(
    "--margin",
    type=float,
    metavar="GAP",
    help="How close two bots must be to count as equal.  "
    f"[default: {DEFAULT_MARGIN} points, or with --against a share of {DEFAULT_WIN_MARGIN}]",
)
@options.games_option(COMPARE_GAMES, "The most games to play.")
@options.seed
@options.rules
@options.workers
@options.as_json
def compare_command(as_json: bool, **settings: Any) -> None:
    """Find out which of two bots is better, and where.

    The bots A and B play the same dice, and stop as soon as the result is clear.
    """
    print_result(yatzy_sim.compare(**settings), as_json)


@command("tune", "my_bot.py --minutes 5")
@click.argument("strategy", metavar="BOT")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="KEY[=LOW..HIGH|=A,B,C]",
    help="A parameter to tune. May be repeated.  [default: every number]",
)
@options.against
@click.option(
    "--trials",
    metavar="N",
    help="How many sets of values to try.  [default: 40 for each parameter and 40 more, "
    "or as many as fit in --minutes]",
)
@click.option("--minutes", type=float, metavar="M", help="Start no more trials after M minutes.")
@options.games_option(TRIAL_GAMES, "How many games each trial plays.")
@options.seed
@options.rules
@click.option(
    "--out",
    metavar="DIR",
    help="The search's folder. An existing search is continued.  [default: new, in results/]",
)
@options.workers
@options.as_json
def tune_command(strategy: str, out: str | None, as_json: bool, **settings: Any) -> None:
    """Search for a bot's best parameter values.

    Ctrl-C stops the search, and measures the best values so far.
    """
    from yatzy_sim.analysis.tune.trials import JOURNAL

    with output_folder(out, "tune", JOURNAL) as folder:
        result = yatzy_sim.tune(strategy, out=folder, **settings)
    print_result(result, as_json)
    log.info(f"\nTo continue, raise --trials or --minutes and add {shell_words('--out', folder)}")
    if result.generations:
        from yatzy_sim.report.style import save_chart

        chart = save_chart(yatzy_sim.plot_tuning(result), folder, "tuning")
        log.info(f"The chart is {chart.png}")
    if result.interrupted:
        raise KeyboardInterrupt


@command("moves", "optimal --games 1k --out moves.parquet")
@click.argument("strategy", metavar="BOT")
@click.option("--out", required=True, metavar="FILE", help="The Parquet file to create.")
@click.option(
    "--explore",
    type=float,
    default=0.0,
    metavar="P",
    help="The probability of playing a random legal move, from 0 to 1.",
)
@click.option("--all-values", is_flag=True, help="Add the value of every action to each row.")
@options.games
@options.seed
@options.rules
@options.workers
@options.as_json
def moves_command(strategy: str, out: str, as_json: bool, **settings: Any) -> None:
    """Export every move of a bot's games, with the points it lost."""
    print_result(yatzy_sim.moves(strategy, out=out, **settings), as_json)
