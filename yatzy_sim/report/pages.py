"""The HTML pages of a run: its report, and the feedback for each bot.

The report shows the charts in `CHARTS`. docs/architecture.md says how to add one.
"""

import base64
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from yatzy_sim.analysis.review.losses import review_entrant
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import value_text
from yatzy_sim.lineup.entering import check_plays_as_stored
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.report.bot_charts import plot_review
from yatzy_sim.report.card_charts import plot_boxes, plot_scratches, plot_upper_totals
from yatzy_sim.report.data import Names, setting, shown_entrants
from yatzy_sim.report.pair_charts import (
    plot_differences,
    plot_league,
    plot_win_chances,
    plot_win_shares,
)
from yatzy_sim.report.score_charts import (
    plot_convergence,
    plot_distributions,
    plot_history,
    plot_means,
    plot_score_chances,
)
from yatzy_sim.report.style import FORMATS, MAX_WIDTH, MIN_WIDTH, house_style, rendered, write_chart
from yatzy_sim.report.sweep_chart import plot_sweep
from yatzy_sim.runs.leaderboard import is_crowded, leaderboard, pair_table, player_names
from yatzy_sim.runs.league_standings import League, load_league
from yatzy_sim.runs.run import Run, load_run, recorded_entrant
from yatzy_sim.store.folder import Log
from yatzy_sim.store.league_file import is_league
from yatzy_sim.store.manifest import read_manifest
from yatzy_sim.store.records import EntrantRecord
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments
from yatzy_sim.support.errors import InputError, WorkerError, quote, unknown
from yatzy_sim.support.files import as_path, writing_to
from yatzy_sim.support.outputs import may_replace, write_output
from yatzy_sim.support.paths import follow, short_path, with_relative_paths
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line
from yatzy_sim.support.text_tables import Section, TextTable, interval, percent

_MAX_ROWS = 256  # enough for every bot, but not for all their pairs
_MAX_GAMES_REVIEWED = 2_000
_LONGEST_FILE_NAME = 50

# A frame of a traceback, with its lines of code.
_FRAME = re.compile(r'^ *File "(.*)", line \d+.*\n?(?: {4}.*\n?)*', re.MULTILINE)

_TEMPLATES = Environment(
    loader=PackageLoader("yatzy_sim", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Chart:
    """One chart of the report: its function, its caption, and a test for the runs that it suits."""

    plot: Callable[..., Figure]
    caption: str
    suits: Callable[[Run], bool] = lambda run: True
    fewest_bots: int = 1

    @property
    def name(self) -> str:
        """The name of its files."""
        return self.plot.__name__.removeprefix("plot_")


def _has_pairs(run: Run) -> bool:
    return bool(run.standings.pairs)


def _has_versions(run: Run) -> bool:
    """True for a tournament of several users' bots, unless it is a contest's folder or a sweep."""
    manifest = run.manifest
    codes = {record.identity for record in manifest.strategies if record.identity != record.code}
    is_field = manifest.sweep or (manifest.contest and manifest.contest.has_folder)
    return _has_pairs(run) and len(codes) > 1 and not is_field


# In the order of the page.
CHARTS = (
    Chart(
        plot_win_shares,
        "The dark bar is a player's share of all wins, and the pale bars are its share in each "
        "seat. Seat 0 moves first. If an error bar misses the dashed line, the gap is significant.",
        lambda run: run.manifest.kind == "match",
    ),
    Chart(
        plot_sweep,
        "Every point of the grid played the same dice, and the best is marked in orange. Any point "
        "that is too close to call may be as good. Look for a broad top rather than a lone peak, "
        "and quote the winner's score on fresh games.",
        lambda run: bool(run.manifest.sweep),
    ),
    Chart(
        plot_means,
        "Further right is better. Each interval is for one bot's mean, not for a difference. With "
        "few games, luck can carry a mean past the optimum.",
    ),
    Chart(
        plot_history,
        "The bots are in the order in which they joined the run, so the versions of a bot go "
        "from left to right. A gain is real if it is larger than the number after its ±.",
        _has_versions,
    ),
    Chart(
        plot_differences,
        "Both bots of a pair played the same dice, so their shared luck cancels. If an error bar "
        "misses the dashed line, the lead is significant. A close call needs more games.",
        _has_pairs,
        fewest_bots=2,
    ),
    Chart(
        plot_distributions,
        "The higher the shape, the more games ended on that score. Separate humps come from "
        "large all-or-nothing prizes, such as a bonus or a Yatzy.",
    ),
    Chart(
        plot_score_chances,
        "Pick a score and read upwards for the chance of getting at least that much. Where two "
        "lines cross by more than their error bars, the better bot depends on your target score.",
    ),
    Chart(
        plot_boxes,
        "These are the best bot's mean points in each box. Any other bot has a row of differences "
        "from them: orange where it scores less, and blue where it scores more.",
    ),
    Chart(
        plot_upper_totals,
        "This is the sum of the upper boxes. If there is a bonus, games to the right of the "
        "dashed line earn it, and a bot that plays for it has a peak just past the line.",
        lambda run: bool(run.rules.upper_faces.any() and not run.rules.awards),
    ),
    Chart(
        plot_scratches,
        "Each figure is the percentage of games that ended with a zero in that box. Good bots "
        "scratch too, but they choose boxes that are worth little or hard to get.",
    ),
    Chart(
        plot_win_chances,
        "A row shows that bot's chance of outscoring each other bot, when both roll their own "
        "dice. Two opposite cells add up to less than 100% because of ties.",
        _has_pairs,
        fewest_bots=2,
    ),
    Chart(
        plot_convergence,
        "Each line is the mean of the games so far. It takes a hundred "
        "times the games to make its interval ten times narrower.",
    ),
)

_LEAGUE_CHART = Chart(
    plot_league,
    "Further right is better. A lead of 100 in rating means about 64% of the wins. The squares "
    "show what each pair's match really gave.",
)


def write_report(
    run: Run | League | str | os.PathLike[str],
    *,
    format: str | None = None,
    caption: bool = True,
    width: float | None = None,
    names: Names = None,
) -> Path:
    """Write the charts and the `report.html` of a run or a league into its folder.

    The page is one self-contained file. It is made from the stored run, so the bots' files are
    not needed. Each chart is also saved in `charts/`.

    Args:
        run: A run or a league, or its folder.
        format: The charts' format: "png", "svg" or "pdf". By default, both PNG and SVG.
        caption: If false, the charts have no title or notes above them.
        width: The charts' width in inches, from 3 to 20. By default, 9.5.
        names: The bots to draw, or a dict from their names to labels. By default, the best 12, or
            all of a league. The page's tables keep every bot, under its own name.

    Returns:
        The path of the page.

    Raises:
        InputError: The run is damaged or has no games, or its folder cannot be written. Or the
            format, the width or a name is wrong.

    Example:
        >>> from yatzy_sim import tournament, write_report
        >>> write_report(tournament("greedy", games=100, rules="yacht", out="my-run")).name
        'report.html'
    """
    if format is not None and format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    if width is not None and not (isinstance(width, Real) and MIN_WIDTH <= width <= MAX_WIDTH):
        raise InputError(
            f"The width must be from {MIN_WIDTH} to {MAX_WIDTH} inches, not {quote(width)}."
        )
    if not isinstance(run, Run | League):
        run = load_league(Path(run)) if is_league(as_path(run, "A run")) else load_run(run)
    formats = [format] if format else ["png", "svg"]
    with house_style(width):
        if isinstance(run, League):
            return _write_league_report(run, formats, caption, names)
        return _write_run_report(run, formats, caption, names)


def _labelled(names: Names, known: list[str]) -> Names:
    """Read each BOT=LABEL in a list of names. A bot's own name may hold a "=" too."""
    if not isinstance(names, list | tuple):
        return names
    labels = {}
    for text in map(str, names):
        starts = [name for name in known if f"{text}=".startswith(f"{name}=")]
        bot = max(starts, key=len, default=text if ":" in text else text.partition("=")[0])
        labels[bot] = text[len(bot) + 1 :] or bot
    return labels


def _write_run_report(run: Run, formats: list[str], caption: bool, names: Names) -> Path:
    names = _labelled(names, player_names(run.manifest))
    # If every bot failed, the page has no charts but still lists the failures.
    shown = shown_entrants(run, names) if run.reader.games or not run.failures else []
    colours = {bot.index: bot.look.colour for bot in shown}
    setting, *sections = leaderboard(run.manifest, run.standings)
    if is_crowded(run.manifest, run.standings):
        sections.append(pair_table(run.manifest, run.standings))
    named = enumerate(zip(player_names(run.manifest), run.manifest.strategies, strict=True))
    return write_page(
        run.path / "report.html",
        "report/page",
        kind=run.manifest.command_name,
        setting=setting,
        shortfall=run.shortfall(),
        sections=[part for section in sections for part in _truncated(section)],
        charts=[
            _picture(one.plot(run, caption=caption, names=names), one, run.path, formats)
            for one in CHARTS
            if len(shown) >= one.fewest_bots and one.suits(run)
        ],
        bots=[_bot(name, record, colours.get(index)) for index, (name, record) in named],
        manifest=run.manifest,
        rerun=command_line("rerun", short_path(run.path)) if _can_be_named(run) else None,
    )


def _write_league_report(league: League, formats: list[str], caption: bool, names: Names) -> Path:
    names = _labelled(names, [bot.name for bot in league.strategies])
    figure = plot_league(league, caption=caption, names=names)
    picture = _picture(figure, _LEAGUE_CHART, league.path, formats)
    manifests = [read_manifest(league.path / pair.run) for pair in league.pairs]
    records = {record.name: record for manifest in manifests for record in manifest.strategies}
    setting, *sections = league.sections()
    can_be_named = all(record.argument for record in records.values())
    return write_page(
        league.path / "report.html",
        "report/page",
        kind="league",
        setting=setting,
        shortfall="",
        sections=sections,
        charts=[picture],
        bots=[_bot(one.name, records[one.name], None) for one in league.strategies],
        manifest=manifests[0],
        rerun=command_line("rerun", short_path(league.path)) if can_be_named else None,
    )


def _can_be_named(run: Run) -> bool:
    """True unless one of the bots that have played is a Python object."""
    played = [run.manifest.strategies[index] for index in run.reader.present]
    return all(record.argument for record in [*played, *run.manifest.opponents])


def _truncated(section: Section) -> list[Section]:
    if not isinstance(section, TextTable) or len(section.rows) <= _MAX_ROWS:
        return [section]
    note = f"These are the first {_MAX_ROWS} of {len(section.rows):,} pairs; run.pairs() has all."
    return [replace(section, rows=section.rows[:_MAX_ROWS]), note]


def _picture(figure: Figure, chart: Chart, folder: Path, formats: list[str]) -> dict[str, str]:
    """Save a chart in these formats, and return what the page needs to show it."""
    files = {format: rendered(figure, format) for format in dict.fromkeys([*formats, "svg"])}
    for format in formats:
        write_chart(files[format], folder, chart.name, format)
    data = base64.b64encode(files["svg"]).decode()
    return {"name": chart.name, "caption": chart.caption, "data": data}


def _bot(name: str, record: EntrantRecord, colour: str | None) -> dict[str, str]:
    values = (f"{key}={value_text(value)}" for key, value in record.parameters.items())
    return {
        "name": name,
        "colour": colour or "transparent",
        "summary": record.summary,
        "parameters": ", ".join(values),
    }


@shared_arguments
def write_feedback(
    run: Run | str | os.PathLike[str], *, jobs: int | None = None, timeout: float = DEFAULT_TIMEOUT
) -> list[Path]:
    """Write a page for each bot of a tournament into `feedback/` in its folder.

    Each bot replays some of its games for a review, so this runs its code, or the run's copy of it.

    Args:
        run: A run, or its folder.

    Returns:
        The paths of the pages, in the order of entry.

    Raises:
        InputError: The run is damaged or is a match, or its folder cannot be written.
    """
    run = run if isinstance(run, Run) else load_run(run)
    if run.manifest.counts_wins:
        raise InputError(f"{run.path} is a match or has opponents, and so has no feedback.")
    options, pages = JobOptions(jobs, timeout, quiet=True), []
    for index, record in enumerate(run.manifest.strategies):
        if record.withdrawn:
            continue
        log.info(f"Writing feedback for {record.name}")
        if record.failure:
            result, chart, message = "", "", _failure(run, record)
        else:
            result, (chart, message) = _result(run, index), _review(run, record, options)
        name = re.sub(r"[^\w-]+", "-", record.name)[:_LONGEST_FILE_NAME].strip("-")
        path = run.path / "feedback" / f"{record.folder.partition('-')[0]}-{name}.html"
        page = write_page(
            path,
            "report/feedback",
            name=record.name,
            setting=setting(run),
            failure=record.failure,
            result=result,
            chart=chart,
            message=_own_code_only(message, record),
        )
        pages.append(page)
    for page in set((run.path / "feedback").glob("*.html")) - set(pages):
        if may_replace(page):  # its bot has left the run
            with writing_to(page):
                page.unlink()
    return pages


def _failure(run: Run, record: EntrantRecord) -> str:
    """The failure's message. A crash adds the end of the log, which may be the only clue."""
    assert record.failure
    if record.failure.kind == "crash" and (printed := Log(run.path, record.folder).ending()):
        return f"{record.failure.message}\n\nIts last output:\n{printed}"
    return record.failure.message


def _result(run: Run, index: int) -> str:
    figures, ranks = run.standings.entrants[index], run.standings.ranks
    mean, wins = interval(*figures.sharpest_mean), percent(figures.field_win, figures.games)
    text = f"It is number {ranks[index]} of {len(ranks)}, and averages {mean}."
    if len(ranks) > 1:
        text += f" It outscores another bot in {wins} of games."
    return text


def _review(run: Run, record: EntrantRecord, options: JobOptions) -> tuple[str, str]:
    """Review a bot. Return its chart in base64 and its text, or "" and why it has none."""
    games = min(record.games, _MAX_GAMES_REVIEWED)
    try:
        registry = Registry(timeout=options.timeout, quiet=True)
        if (entrant := recorded_entrant(run, record, registry)).is_stored:
            check_plays_as_stored(entrant, run.path, run.manifest, record, registry)
        with warnings.catch_warnings(record=True, action="always") as caught:
            review = review_entrant(entrant, run.rules, run.seed, games, options)
    except (InputError, StrategyError, WorkerError) as error:
        log.warning(f"{record.name} gets no review: {str(error).splitlines()[0]}")
        return "", f"There is no review. {error}"
    faults = [str(one.message) for one in caught if one.category is UserWarning]
    chart = base64.b64encode(rendered(plot_review(review), "svg")).decode()
    return chart, "\n\n".join([*faults, str(review)])


def _own_code_only(message: str, record: EntrantRecord) -> str:
    """Hide traceback frames from outside the submission, and the full paths in its output."""
    own = record.submission_path

    def shown(frame: re.Match[str]) -> str:
        is_own = own and follow(Path.cwd(), frame[1]).is_relative_to(own)
        return frame[0] if is_own else "  (in a file outside this submission)\n"

    return with_relative_paths(_FRAME.sub(shown, message), *filter(None, [own]))


def write_page(path: Path, template: str, **content: object) -> Path:
    html = _TEMPLATES.get_template(f"{template}.html.jinja").render(content)
    return write_output(path, html.encode(errors="replace"))
