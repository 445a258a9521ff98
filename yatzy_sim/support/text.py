"""Normalising names, and formatting counts, sizes, durations and shell commands."""

import math
import re
import unicodedata
from collections.abc import Iterable

from yatzy_sim.support.system import quote_for_shell


def plain_name(text: str) -> str:
    """Normalise a name: "Full House" and "full-house" both become `full_house`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().lower())


def same_name(a: str, b: str) -> bool:
    """True if two names differ only in letter case and separators, like `KeepHigh`, `keep-high`."""
    return plain_name(a).replace("_", "") == plain_name(b).replace("_", "")


def is_printable(text: str) -> bool:
    """True if text has no control characters, apart from those that join emoji and letters."""
    return re.sub("[\u200c\u200d\U000e0020-\U000e007f]", "", text).isprintable()


def printable(text: str) -> str:
    """A text, such as a file's name, with a question mark for each letter that cannot be shown."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def name_words(name: str) -> list[str]:
    """The words of a name: `MCTSBot`, `MCTS_Bot` and `MCTS bot` each have two."""
    return re.split(r"[\s_-]|(?<=[^\W_A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)


def slug(text: str) -> str:
    """A part of a file name that is safe on every system, and that Parquet readers take as is."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or "bot"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """Some names as in "a, b and c". Those after the first few are only counted."""
    shown = list(map(printable, names))
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def duration_text(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def shell_words(*words: object) -> str:
    """Join and quote words so that they can be pasted into the user's shell."""
    return " ".join(quote_for_shell(str(word)) for word in words)


def command_line(*words: object) -> str:
    """A `yatzy-sim` command to paste."""
    return shell_words("yatzy-sim", *words)
