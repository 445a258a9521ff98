"""The options that commands share."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, DefaultInt, job_count, time_limit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _checked(check: Callable[[Any], object]) -> Callable[..., object]:
    def callback(context: click.Context, option: click.Parameter, value: Any) -> object:
        checked = None if value is None else check(value)
        if context.get_parameter_source(option.name or "") is not ParameterSource.DEFAULT:
            return checked
        # A stored run's own setting takes the place of a default, but not of a value that is given.
        return DefaultInt(checked) if isinstance(checked, int) else checked

    return callback


def _together(*options: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def games_option(default: int | None, meaning: str) -> Decorator:
    return click.option(
        "--games",
        "-n",
        default=default and f"{default:_}",
        metavar="N",
        show_default=True,
        callback=_checked(game_count),
        help=meaning,
    )


rules = click.option("--rules", metavar="NAME|FILE", help="A card from `list`, or a rules file.")
games = games_option(DEFAULT_GAMES, "How many games, such as 1000000, 1e6, 1M or 50k.")
seed = click.option(
    "--seed",
    default="0",
    metavar="N",
    show_default=True,
    callback=_checked(seed_number),
    help="Picks the dice.",
)
jobs = click.option(
    "--jobs",
    "-j",
    metavar="N",
    callback=_checked(job_count),
    help="How many cores to use.  [default: all]",
)
timeout = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    metavar="S",
    show_default=True,
    callback=_checked(time_limit),
    help="The longest that one call to a bot may take, in seconds.",
)
plugins = click.option(
    "--plugins",
    multiple=True,
    metavar="DIR",
    help="A folder of bots to know by name. May be repeated.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
luck_adjust = click.option(
    "--luck-adjust",
    is_flag=True,
    help="Also estimate the means with the luck of the dice taken out.",
)
workers = _together(
    jobs,
    timeout,
    plugins,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Play on the workers of this Dask scheduler."
    ),
)
stored_run = _together(
    games,
    seed,
    rules,
    click.option(
        "--out",
        metavar="DIR",
        help="The run's folder; one that exists is continued.  [default: new, in results/]",
    ),
    click.option("--report", is_flag=True, help="Also write the charts and report.html."),
    workers,
    as_json,
)
target = click.option("--target", metavar="T", help="Play for at least T points, not for the mean.")
