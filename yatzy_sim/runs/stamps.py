"""The stamp in each part, which says what made it, so that no run counts another's games."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yatzy_sim.plugins.authors_files import Files
from yatzy_sim.runs.manifest import Manifest


@dataclass
class BotStamp:
    """One of the bots that played a part's games."""

    name: str
    identity: str
    parameters: dict[str, Any]  # apart from paths, since files may move
    files: Files  # that it had used by then

    def __post_init__(self) -> None:
        # A file's name may be bytes that are no text, and JSON has no room for those.
        self.files = {
            name.encode(errors="replace").decode(): one for name, one in self.files.items()
        }


@dataclass
class Stamp:
    """What played a part's games."""

    seed: int
    rules: str  # their digest
    luck_adjust: bool
    bots: list[BotStamp]
    first_game: int = 0
    last_game: int = 0


def stamp_of(manifest: Manifest, folder: str) -> Stamp:
    """What the stamps in one of a run's folders must say."""
    bots = [
        BotStamp(
            record.name,
            record.identity,
            {key: value for key, value in record.parameters.items() if not isinstance(value, Path)},
            dict(record.files),
        )
        for record in manifest.records_in(folder)
    ]
    return Stamp(manifest.seed, manifest.rules.digest, manifest.luck_adjust, bots)


def stamp_differences(found: Stamp, wanted: Stamp, games: range) -> Iterator[str]:
    """How a part that is named for `games` is not the one that its place calls for."""
    if found.seed != wanted.seed:
        yield f"its `seed` is {found.seed}, and the run's is {wanted.seed}"
    if found.rules != wanted.rules:
        yield "it was played under other `rules`"
    if found.luck_adjust != wanted.luck_adjust:
        yield f"it was played {'with' if found.luck_adjust else 'without'} `luck_adjust`"
    if (found.first_game, found.last_game) != (games.start, games.stop - 1):
        yield f"it holds games {found.first_game:,} to {found.last_game:,}"
    if (names := [bot.name for bot in found.bots]) != [bot.name for bot in wanted.bots]:
        yield f"it was played under the `name` {', '.join(names)}"
        return
    for bot, expected in zip(found.bots, wanted.bots, strict=True):
        if bot.identity != expected.identity:
            yield f"it was played by a {bot.name} of another `identity`"
        for key in [
            *_conflicts(bot.parameters, expected.parameters),
            *_conflicts(bot.files, expected.files),
        ]:
            yield f"it was played by a {bot.name} with another {key}"


def _conflicts(a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    return [key for key in a if None not in (a[key], b.get(key)) and a[key] != b[key]]
