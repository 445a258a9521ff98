"""A run's standings as a CSV file, for a spreadsheet."""

import csv
import io
import os
import re
from contextlib import suppress
from pathlib import Path

from yatzy_sim.runs.figures import Figures, figures_json
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import as_path, atomic_file, check_unused, writing_to

_ENCODING = "utf-8-sig"  # Excel needs the mark to read UTF-8

# What a spreadsheet would take for a formula, a number, a truth value or a date.
_NOT_TEXT = re.compile(
    r"[\W\d_]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d",
    re.IGNORECASE,
)


def write_csv(run: Run | str | os.PathLike[str], file: str | os.PathLike[str]) -> Path:
    """Write a row for each entrant of a tournament: those that are ranked, then those that failed.

    Args:
        run: A run, or its folder.
        file: Where to write. It must be new, or an earlier file of this kind.

    Returns:
        The path of the file.

    Raises:
        InputError: The run is damaged or is a match, or the file cannot or may not be written.
    """
    check_replaceable(file)
    run = run if isinstance(run, Run) else load_run(run)
    if run.manifest.kind == "match":
        raise InputError(f"{run.path} is a match, and only tournaments have such a table.")
    standings, adjusted = run.standings, run.manifest.luck_adjust
    rows = [
        {"rank": rank, "status": "ok" if run.finished else "unfinished"}
        | figures_json(standings.entrants[place], adjusted)
        for place, rank in standings.ranks.items()
    ]
    rows += [{"name": one.name, "status": one.kind, "reason": one.reason} for one in run.failures]
    writer = csv.DictWriter(text := io.StringIO(), _columns(adjusted))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    path = Path(file)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as written:
            written.write(text.getvalue().encode(_ENCODING, errors="replace"))
    return path


def check_replaceable(file: str | os.PathLike[str]) -> None:
    """Refuse a file that is there, unless it has just the columns that are written here."""
    with suppress(OSError, ValueError), as_path(file, "file").open(encoding=_ENCODING) as earlier:
        if earlier.readline(1_000).strip().split(",") in map(_columns, (False, True)):
            return
    check_unused(file, "--csv")


def _columns(luck_adjust: bool) -> list[str]:
    figures = figures_json(Figures(name=""), luck_adjust)
    return list(dict.fromkeys(["rank", "name", "status", *figures, "reason"]))


def _cell(value: object) -> object:
    """A value, with the apostrophe that keeps text as text if it needs one."""
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
