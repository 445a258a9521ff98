"""The best score on each card. Every game's score has a file, so that it can be withdrawn."""

from contextlib import suppress
from pathlib import Path

from yatzy_sim.analysis.game_record import Record
from yatzy_sim.game.rules import Rules
from yatzy_sim.store.migrations import old_best_score
from yatzy_sim.support.files import atomic_file, data_folder
from yatzy_sim.support.runtime import log


def best_score(rules: Rules) -> int | None:
    folder, scores = _folder(rules), []
    for file in [old_best_score(folder), *folder.glob("*.txt")]:
        with suppress(OSError, ValueError):
            scores.append(int(file.read_text(encoding="utf-8-sig")))
    return max(scores, default=None)


def keep_score(rules: Rules, record: Record, score: int | None) -> None:
    """Store the score that a game counts with, or with None withdraw it."""
    path = _folder(rules) / f"{record.started or 0:.6f}-{record.seed}.txt"
    try:
        if score is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(path) as file:
                file.write(b"%d\n" % score)
    except OSError as error:
        log.warning(f"Cannot keep the best score in {path.parent}: {error.strerror}.")


def _folder(rules: Rules) -> Path:
    return data_folder() / f"best-{rules.digest[:24]}"
