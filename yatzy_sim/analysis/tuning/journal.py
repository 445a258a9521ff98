"""`tune.json`: the trials that have been played, so that a search can be continued.

The optimiser's state is not stored. It is given the same scores again, and makes the same steps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from yatzy_sim.analysis.tuning.trials import Trial
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.runs.folder_lock import locked_folder
from yatzy_sim.runs.identity import changed, changes, present_files
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file, writing_to

JOURNAL = "tune.json"
FORMAT_VERSION = 1


@dataclass
class Journal:
    """What is searched, and what has been found."""

    bot: EntrantRecord
    settings: dict[str, str]  # all else that the trials depend on
    trials: list[Trial] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        with writing_to(folder), atomic_file(folder / JOURNAL) as file:
            file.write(msgspec.json.encode(self, enc_hook=Path.as_posix))


@dataclass
class _Version:
    format_version: int


@contextmanager
def continuing(
    folder: Path, journal: Journal, bot: Entrant, repeats: Callable[[Trial], bool]
) -> Iterator[None]:
    """Lock a folder, and give the journal any trials that the same search has stored there."""
    with locked_folder(folder, "tuning", JOURNAL, read_journal):
        if (folder / JOURNAL).exists():
            stored = read_journal(folder)
            differences = [
                f"it has `{key}` {stored.settings.get(key)}, not {asked}"
                for key, asked in journal.settings.items()
                if stored.settings.get(key) != asked
            ]
            differences = [*changes(stored.bot, bot), *differences]
            # An object whose data differs may be another bot, or the same with a fuller cache.
            is_unsure = not differences and stored.bot.data != bot.source.data
            if is_unsure and not all(map(repeats, stored.trials[:1])):
                differences = [changed(stored.bot, "in its code or in data that it uses")]
            if differences:
                raise InputError(
                    f"{folder} holds a different tuning: {'; '.join(differences)}. It is left as "
                    "it was. Ask for the same to continue it, or choose another --out."
                )
            journal.trials = stored.trials
            journal.bot.files |= present_files(stored.bot, bot, journal.bot.files)
        yield


def read_journal(folder: Path) -> Journal:
    path = folder / JOURNAL
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Version).format_version > FORMAT_VERSION:
            raise InputError(f"{path} is from a later yatzy-sim. Upgrade to continue it.")
        return msgspec.json.decode(content, type=Journal)
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
