"""A page for each entrant of a contest, with its review or its failure, and nobody else's code."""

import base64
import os
import re
import warnings
from pathlib import Path

from yatzy_sim.analysis.review.review import review_entrant
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.registry import Registry
from yatzy_sim.report.entrants import setting
from yatzy_sim.report.files import svg_of
from yatzy_sim.report.review_chart import plot_review
from yatzy_sim.report.templates import is_written_page, write_page
from yatzy_sim.runs.logs import Log
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.runs.stored_bots import stored_entrant
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import writing_to
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT
from yatzy_sim.support.text_tables import interval, percent

_MOST_GAMES_REVIEWED = 2_000
_LONGEST_FILE_NAME = 50

# A frame of a traceback, with its lines of code.
_FRAME = re.compile(r'^ *File "(.*)", line \d+.*\n?(?: {4}.*\n?)*', re.MULTILINE)


def write_feedback(
    run: Run | str | os.PathLike[str], *, jobs: int | None = None, timeout: float = DEFAULT_TIMEOUT
) -> list[Path]:
    """Write a page for each entrant of a tournament into `feedback/` in its folder.

    Each bot plays some of its games again to be reviewed, so it must still be as the run names it.

    Args:
        run: A run, or its folder.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.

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
