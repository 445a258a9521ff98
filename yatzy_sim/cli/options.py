"""The options that commands share, their output folders, and printing their results."""

import json
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import yatzy_sim
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, job_count, time_limit
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.files import new_folder, remove_if_empty
from yatzy_sim.support.runtime import log

if TYPE_CHECKING:
    from yatzy_sim.runs.run import Run
    from yatzy_sim.support.text_tables import Printable

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_RESULTS = Path("results")


def _checked(check: Callable[[Any], object]) -> Callable[..., object]:
    return lambda context, option, value: None if value is None else check(value)


def without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that the user has given, so that a stored run can supply the others."""
    source = click.get_current_context().get_parameter_source
    return {key: one for key, one in settings.items() if source(key) is not ParameterSource.DEFAULT}


def read_grid(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    """Read options such as `key=a,b,c` as a dict from each key to its values."""
    grid: dict[str, list[str]] = {}
    for text in given:
        key, _, values = text.partition("=")
        if not values:
            raise InputError(f"Cannot read {option.opts[0]} {quote(text)}. Write it as key=a,b,c.")
        grid.setdefault(key, []).extend(values.split(","))
    return grid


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


rules = click.option(
    "--rules", metavar="NAME|FILE", help="A rule set from `list`, or a rules file."
)

games = games_option(DEFAULT_GAMES, "How many games, such as 1000000, 1e6, 1M or 50k.")

seed = click.option(
    "--seed",
    default="0",
    metavar="N",
    show_default=True,
    callback=_checked(seed_number),
    help="The seed of the dice.",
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
    help="A folder of bots that can then be given by name. May be repeated.",
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

luck_adjust = click.option(
    "--luck-adjust",
    is_flag=True,
    help="Estimate the results with the luck of the dice taken out.",
)

against = click.option(
    "--against",
    multiple=True,
    metavar="BOT",
    help="Measure the luck-adjusted share of the win against this bot. May be given five times.",
)

scheduler = click.option("--scheduler", metavar="ADDRESS", help="The Dask scheduler to play on.")

no_code = click.option(
    "--no-code",
    "store_code",
    is_flag=True,
    callback=lambda context, option, is_given: not is_given,
    help="Keep no copy of the bots' files in the run.",
)

workers = _together(jobs, timeout, plugins, scheduler)

stored_run = _together(
    games,
    seed,
    rules,
    click.option(
        "--out",
        metavar="DIR",
        help="The run's folder. An existing run is continued.  [default: new, in results/]",
    ),
    click.option("--report", is_flag=True, help="Also write the charts and report.html."),
    no_code,
    workers,
    as_json,
)

target = click.option("--target", metavar="T", help="Play for at least T points, not for the mean.")


@contextmanager
def output_folder(out: str | None, kind: str, work: str = "*.parquet") -> Iterator[Path]:
    """Yield `out`, or a new folder in results/. An error removes a new one that has no `work`."""
    if out is not None:
        if not out.strip():
            raise InputError("--out needs the name of a folder.")
        yield Path(out)
        return
    had_results = _RESULTS.exists()
    folder = new_folder(_RESULTS, kind)
    try:
        yield folder
    except (InputError, StrategyError):
        if not any(folder.rglob(work)):
            shutil.rmtree(folder, ignore_errors=True)
            if not had_results:
                remove_if_empty(_RESULTS)
        raise


@contextmanager
def run_folder(out: str | None, kind: str, as_json: bool) -> Iterator[Path]:
    """An `output_folder` that, with `as_json`, prints the unfinished run if a bot fails."""
    folder = None
    try:
        with output_folder(out, kind) as folder:
            yield folder
    except StrategyError as error:
        if as_json and folder:
            print_json(_failed_run(folder, error))
        raise


def _failed_run(folder: Path, error: StrategyError) -> dict[str, Any]:
    from yatzy_sim.store.records import Failure

    content: dict[str, Any] = {"run": None, "finished": False, "strategies": [], "failures": []}
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        content = yatzy_sim.load_run(folder).as_dict()
    if all(failure["name"] != error.name for failure in content["failures"]):
        content["failures"].append(asdict(Failure.of(error)))
    return content


def print_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def print_result(result: "Printable", as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        click.echo(str(result))


def print_run(run: "Run", *writers: Callable[[], str], as_json: bool, report: bool) -> None:
    """Print a run, and write its report and other files. Each writer says where its file is.

    If one file cannot be written, such as a CSV file that is open in Excel, the others still are.
    """
    print_result(run, as_json)
    log.info(f"\nThe run is in {run.path}")
    if report:
        writers = (lambda: f"The report is {yatzy_sim.write_report(run)}", *writers)
    problems = []
    for write in writers:
        try:
            log.info(write())
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
