"""A person's best score on each card, kept between games."""

from pathlib import Path

from yatzy_sim.game.rules import Rules
from yatzy_sim.support.files import atomic_file, data_folder
from yatzy_sim.support.log import log


def best_score(rules: Rules) -> int | None:
    try:
        return int(_path(rules).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return None


def keep_best_score(rules: Rules, score: int) -> None:
    best, path = best_score(rules), _path(rules)
    if best is None or score > best:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(path) as file:
                file.write(b"%d\n" % score)
        except OSError as error:
            log.warning(f"Cannot keep the best score in {path.parent}: {error.strerror}.")


def _path(rules: Rules) -> Path:
    return data_folder() / f"best-{rules.digest[:24]}.txt"
