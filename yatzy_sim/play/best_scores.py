"""Each person's best score under each rule set. Each game has a file, and can be withdrawn."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from yatzy_sim.coach.game_file import UNNAMED
from yatzy_sim.coach.game_record import Record
from yatzy_sim.game.rules import Rules
from yatzy_sim.store.migrations import nameless_score_file, nameless_scores
from yatzy_sim.support.files import atomic_file, data_folder
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import plain_name


def best_score(rules: Rules, name: str = UNNAMED) -> int | None:
    """A person's best. Scores that were stored without a name belong to the unnamed player."""
    folder, name = _folder(rules), plain_name(name)
    scores = list(nameless_scores(folder)) if name == UNNAMED else []
    for file in folder.glob("*.json"):
        with suppress(OSError, KeyError, ValueError, msgspec.MsgspecError):
            scores.append(msgspec.json.decode(file.read_bytes(), type=dict[str, int])[name])
    return max(scores, default=None)


def keep_scores(rules: Rules, record: Record, totals: Sequence[int] | None) -> None:
    """Store the final totals of the people who had no help, or with None withdraw them."""
    path = _file(rules, record)
    try:
        if totals is None:
            path.unlink(missing_ok=True)
        else:
            scores = {
                plain_name(seat.name): total
                for seat, total in zip(record.seats, totals, strict=True)
                if not seat.bot and seat.name not in record.helps
            }
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(path) as file:
                file.write(msgspec.json.encode(scores))
        nameless_score_file(path).unlink(missing_ok=True)
    except OSError as error:
        log.warning(f"Cannot keep the best score in {path.parent}: {error.strerror}.")


def name_old_score(record: Record) -> None:
    """If a finished game's score was stored without a name, give it to those who played."""
    rules, summary = record.rules(), record.summary
    if summary and not summary.round and nameless_score_file(_file(rules, record)).exists():
        keep_scores(rules, record, summary.totals)


def _file(rules: Rules, record: Record) -> Path:
    return _folder(rules) / f"{record.started or 0:.6f}-{record.seed}.json"


def _folder(rules: Rules) -> Path:
    return data_folder() / f"best-{rules.digest[:24]}"
