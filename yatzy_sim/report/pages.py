"""The HTML pages of a run: its report, and the feedback for each entrant."""

import base64
import os
import re
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from yatzy_sim.analysis.review import review_entrant
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import show
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.report.bot_charts import plot_review
from yatzy_sim.report.card_charts import plot_boxes, plot_scratches, plot_upper_totals
from yatzy_sim.report.data import setting, shown_entrants
from yatzy_sim.report.pair_charts import plot_differences, plot_win_chances, plot_win_shares
from yatzy_sim.report.score_charts import (
    plot_convergence,
    plot_distributions,
    plot_means,
    plot_score_chances,
)
from yatzy_sim.report.style import look, save_chart, svg_of
from yatzy_sim.report.sweep_chart import plot_sweep
from yatzy_sim.runs.leaderboard import is_league, leaderboard, pair_table, player_names
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.run import Run, load_run, stored_entrant
from yatzy_sim.runs.store import Log
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import atomic_file, writing_to
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text_tables import Section, TextTable, interval, percent
from yatzy_sim.workers.options import JobOptions

_MOST_ROWS = 256  # every entrant, but not the 32,640 pairs of that many

_MOST_GAMES_REVIEWED = 2_000
_LONGEST_FILE_NAME = 50

# A frame of a traceback, with its lines of code.
_FRAME = re.compile(r'^ *File "(.*)", line \d+.*\n?(?: {4}.*\n?)*', re.MULTILINE)

_TEMPLATES = Environment(
    loader=PackageLoader("yatzy_sim.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Chart:
    """One chart of the report: what draws it, how to read it, and which runs it suits."""

    plot: Callable[[Run], Figure]
    reading: str
    suits: Callable[[Run], bool] = lambda run: True

    @property
    def name(self) -> str:
        """The name of its files."""
        return self.plot.__name__.removeprefix("plot_")


def _has_pairs(run: Run) -> bool:
    return bool(run.standings.pairs)


CHARTS = (
    Chart(
        plot_win_shares,
        "The strong bar is a player's share of all wins, and the pale bars are its share in each "
        "seat. Seat 0 moves first. A whisker clear of the dashed line means more than luck.",
        lambda run: run.manifest.kind == "match",
    ),
    Chart(
        plot_sweep,
        "Every point of the grid played the same dice, and the best is marked in orange. Any point "
        "that is too close to call may be as good. Look for a broad top rather than a lone peak, "
        "and quote the figure from fresh games.",
        lambda run: bool(run.manifest.sweep),
    ),
    Chart(
        plot_means,
        "Further right is better. Each interval is that of one bot's mean, taken alone. With few "
        "games, luck can carry a mean past the optimum.",
    ),
    Chart(
        plot_differences,
        "Both bots of a pair played the same dice, so the luck that they shared cancels. A whisker "
        "clear of the dashed line means more than luck. A close call needs more games.",
        _has_pairs,
    ),
    Chart(
        plot_distributions,
        "The higher the shape, the more games ended on that score. Separate humps come from "
        "large all-or-nothing prizes, such as a bonus or a Yatzy.",
    ),
    Chart(
        plot_score_chances,
        "Pick a score and read upwards for the chance of getting at least that much. Where two "
        "lines cross by more than their whiskers, the better bot depends on the score you need.",
    ),
    Chart(
        plot_boxes,
        "These are the best bot's mean points in each box. Any other bot has a row of differences "
        "from them: orange where it scores less, and blue where it scores more.",
    ),
    Chart(
        plot_upper_totals,
        "This is the sum of the upper boxes. On a card with a bonus, games to the right of the "
        "dashed line earn it, and a bot that plays for it piles up just past the line.",
        lambda run: bool(run.rules.upper_faces.any()),
    ),
    Chart(
        plot_scratches,
        "Each figure is the percentage of games that ended with a zero in that box. Good bots "
        "scratch too, but they choose boxes that are cheap or seldom made.",
    ),
    Chart(
        plot_win_chances,
        "Read along a row for that bot's chance of outscoring each other one, on dice of its own. "
        "Blue is better than even. Opposite cells fall short of 100% by the ties.",
        _has_pairs,
    ),
    Chart(
        plot_convergence,
        "Each line is the mean of the games so far. It takes a hundred "
        "times the games to make its interval ten times narrower.",
    ),
)


def write_report(run: Run | str | os.PathLike[str]) -> Path:
    """Write a run's charts and its `report.html` into its folder.

    Args:
        run: A run, or its folder.

    Returns:
        The path of the page.

    Raises:
        InputError: The run is damaged or has no games, or its folder cannot be written.
    """
    run = run if isinstance(run, Run) else load_run(run)
    # With failures to show, a page is worth having although there is nothing to draw.
    charts = CHARTS if run.reader.games or not run.failures else ()
    colours = {bot.place: look(bot.look).colour for bot in (shown_entrants(run) if charts else ())}
    setting, *sections = leaderboard(run.manifest, run.standings)
    if is_league(run.manifest, run.standings):
        sections.append(pair_table(run.manifest, run.standings))
    return write_page(
        run.path / "report.html",
        "page",
        kind=run.manifest.command_name,
        setting=setting,
        shortfall=run.shortfall(),
        sections=[part for section in sections for part in _cut_short(section)],
        charts=[_picture(run, chart) for chart in charts if chart.suits(run)],
        bots=_bots(run, colours),
        manifest=run.manifest,
    )


def _cut_short(section: Section) -> list[Section]:
    if not isinstance(section, TextTable) or len(section.rows) <= _MOST_ROWS:
        return [section]
    note = f"These are the first {_MOST_ROWS} of {len(section.rows):,} pairs; run.pairs() has all."
    return [replace(section, rows=section.rows[:_MOST_ROWS]), note]


def _picture(run: Run, chart: Chart) -> dict[str, str]:
    svg = save_chart(chart.plot(run), run.path, chart.name).with_suffix(".svg")
    data = base64.b64encode(svg.read_bytes()).decode()
    return {"name": chart.name, "reading": chart.reading, "data": data}


def _bots(run: Run, colours: dict[int, str]) -> list[dict[str, str]]:
    names = player_names(run.manifest)
    return [
        {
            "name": names[place],
            "colour": colours.get(place, "transparent"),
            "summary": record.summary,
            "parameters": ", ".join(
                f"{key}={show(value)}" for key, value in record.parameters.items()
            ),
        }
        for place, record in enumerate(run.manifest.strategies)
    ]


@shared_arguments
def write_feedback(
    run: Run | str | os.PathLike[str], *, jobs: int | None = None, timeout: float = DEFAULT_TIMEOUT
) -> list[Path]:
    """Write a page for each entrant of a tournament into `feedback/` in its folder.

    Each bot plays some of its games again to be reviewed, so it must still be as the run names it.

    Args:
        run: A run, or its folder.

    Returns:
        The paths of the pages, in the order of entry.

    Raises:
        InputError: The run is damaged or is a match, or its folder cannot be written.
    """
    run = run if isinstance(run, Run) else load_run(run)
    if run.manifest.kind == "match":
        raise InputError(f"{run.path} is a match, and only tournaments have feedback.")
    options, pages = JobOptions(jobs, timeout, quiet=True), []
    for place, record in enumerate(run.manifest.strategies):
        if record.withdrawn:
            continue
        log.info(f"Writing feedback for {record.name}")
        chart, message = (
            ("", _failure(run, record)) if record.failure else _review(run, record, options)
        )
        name = re.sub(r"[^\w-]+", "-", record.name)[:_LONGEST_FILE_NAME].strip("-")
        path = run.path / "feedback" / f"{record.folder.partition('-')[0]}-{name}.html"
        page = write_page(
            path,
            "feedback",
            name=record.name,
            setting=setting(run),
            failure=record.failure,
            result="" if record.failure else _result(run, place),
            chart=chart,
            message=_own_code_only(message, record),
        )
        pages.append(page)
    for page in set((run.path / "feedback").glob("*.html")) - set(pages):
        if is_written_page(page):  # of an entrant that has left
            with writing_to(page):
                page.unlink()
    return pages


def _failure(run: Run, record: EntrantRecord) -> str:
    """The failure's message, and after a crash the end of the log, which alone may say why."""
    assert record.failure
    printed = Log(run.path, record.folder).ending() if record.failure.kind == "crash" else ""
    return record.failure.message + f"\n\nThe last that it printed:\n{printed}" * bool(printed)


def _result(run: Run, place: int) -> str:
    figures, ranks = run.standings.entrants[place], run.standings.ranks
    mean = interval(*figures.sharpest_mean)
    wins = f" It outscores another entrant in {percent(figures.field_win, figures.games)} of games."
    rank = f"It is number {ranks[place]} of {len(ranks)}, and averages {mean}."
    return rank + wins * (len(ranks) > 1)


def _review(run: Run, record: EntrantRecord, options: JobOptions) -> tuple[str, str]:
    """The chart in base 64 and the text of a review; or no chart, and why there is no review."""
    games = min(record.games, _MOST_GAMES_REVIEWED)
    try:
        entrant = stored_entrant(run, record, Registry(timeout=options.timeout, quiet=True))
        with warnings.catch_warnings(record=True, action="always") as caught:
            review = review_entrant(entrant, run.rules, run.seed, games, options)
    except (InputError, StrategyError, WorkerError) as error:
        log.warning(f"{record.name} gets no review: {str(error).splitlines()[0]}")
        return "", f"There is no review. {error}"
    faults = [str(one.message) for one in caught if one.category is UserWarning]
    return base64.b64encode(svg_of(plot_review(review))).decode(), "\n\n".join(
        [*faults, str(review)]
    )


def _own_code_only(message: str, record: EntrantRecord) -> str:
    """A message without the frames from outside the submission, and without the host's folders."""
    own = Path(record.submission) if record.submission else None

    def shown(frame: re.Match[str]) -> str:
        is_own = own and Path(frame[1]).resolve().is_relative_to(own)
        return frame[0] if is_own else "  (in a file that is no part of this submission)\n"

    text = _FRAME.sub(shown, message)
    return text.replace(f"{own.parent}{os.sep}", "") if own else text


def write_page(path: Path, template: str, **content: object) -> Path:
    page = (
        _TEMPLATES.get_template(f"{template}.html.jinja").render(content).encode(errors="replace")
    )
    with writing_to(path):
        path.parent.mkdir(exist_ok=True)
        with atomic_file(path) as file:
            file.write(page + _signature(path, page))
    return path


def is_written_page(path: Path) -> bool:
    """True if `write_page` wrote this file, and nobody has renamed or edited it since."""
    with suppress(OSError):
        page, separator, rest = path.read_bytes().rpartition(b"\n<!--")
        return separator + rest == _signature(path, page)
    return False


def _signature(path: Path, page: bytes) -> bytes:
    return b"\n<!-- Written by yatzy-sim: %08x -->\n" % zlib.crc32(os.fsencode(path.name) + page)
