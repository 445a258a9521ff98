"""A run's Parquet files, which are called parts: playing one, and checking stored ones.

A part holds a range of games. Its name gives that range and a checksum. Its stamp, in the Parquet
metadata, says which seed, rules and bots played it, so that no run counts another's games.
"""

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.solution import consulted
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards
from yatzy_sim.plugins.files import Files
from yatzy_sim.plugins.host import Host
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.values import Regrets
from yatzy_sim.store.manifest import Manifest
from yatzy_sim.store.migrations import unstamped_faults
from yatzy_sim.store.parquet import ROW_GROUP, Columns, Footer, encode, read_footer
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.runtime import on_all_cores
from yatzy_sim.support.statistics import Interval, loss_ci95, mean_ci95, win_shares
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.scoring import Handicaps, WinLuck

ADJUSTED_WINS, ADJUSTED_TOTAL = "adjusted_win_share", "adjusted_total"

_NAME = re.compile(r"(\d+)-(\d+)\.([0-9a-f]{8})\.parquet")


def column_types(rules: Rules, *, match: bool, adjusted: bool) -> dict[str, type[np.generic]]:
    """The columns after `strategy`, in order."""
    types: dict[str, type[np.generic]] = {"game": np.int64}
    types |= dict.fromkeys(("player", "seat") if match else (), np.int16)
    types |= {"total": np.int32}
    types |= dict.fromkeys(() if rules.grid else ("upper_total", "bonus"), np.int16)
    types |= dict.fromkeys(rules.boxes, np.int16)
    types |= dict.fromkeys(rules.grid.term_names if rules.grid else (), np.int32)
    types |= {"extra_yatzy": np.int32 if rules.grid else np.int16} if rules.extra_yatzy else {}
    return types | ({ADJUSTED_WINS if match else "regret": np.float64} if adjusted else {})


class MeanColumn(NamedTuple):
    """A column whose mean, times `sign` and added to `base`, is a bot's mean score."""

    name: str = "total"
    base: float = 0
    sign: int = 1
    ci95: Interval = mean_ci95


def sharpest_column(manifest: Manifest) -> MeanColumn:
    """The column that gives a bot's mean score with the least noise."""
    if not manifest.has_regrets:
        return MeanColumn()
    if manifest.values == "learned":
        return MeanColumn(ADJUSTED_TOTAL)
    return MeanColumn("regret", manifest.optimum or 0, -1, loss_ci95)


@dataclass
class BotStamp:
    """One of the bots that played a part's games, as its stamp records it."""

    name: str
    identity: str
    parameters: dict[str, Any]  # except paths, since files may move
    files: Files  # those that it had used by then

    def __post_init__(self) -> None:
        # A file's name may not be valid Unicode, which JSON requires.
        self.files = {
            name.encode(errors="replace").decode(): one for name, one in self.files.items()
        }


@dataclass
class Stamp:
    """The seed, rules and bots that played a part's games."""

    seed: int
    rules: str  # their digest
    luck_adjust: bool
    bots: list[BotStamp]
    first_game: int = 0
    last_game: int = 0
    values: ValuesKind = "exact"  # as in `Manifest`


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
    return Stamp(
        manifest.seed, manifest.rules.digest, manifest.luck_adjust, bots, values=manifest.values
    )


def stamp_differences(found: Stamp, wanted: Stamp, games: range) -> Iterator[str]:
    """Each way in which a part's stamp differs from the one that the run expects."""
    if found.seed != wanted.seed:
        yield f"its `seed` is {found.seed}, and the run's is {wanted.seed}"
    if found.rules != wanted.rules:
        yield "it was played under other `rules`"
    if found.luck_adjust != wanted.luck_adjust:
        yield f"it was played {'with' if found.luck_adjust else 'without'} `luck_adjust`"
    if found.values != wanted.values:
        yield f"it was played with {found.values} `values`"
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


class Part(NamedTuple):
    """One Parquet file of a run."""

    path: Path
    games: range


def part_name(games: range, content: bytes) -> str:
    return f"{games[0]:010}-{games[-1]:010}.{zlib.crc32(content):08x}.parquet"


def named_games(part: Path) -> range:
    named = _NAME.fullmatch(part.name)
    assert named
    return range(int(named[1]), int(named[2]) + 1)


def part_files(run: Path, folder: str) -> list[Path]:
    """The files in a bot's folder that are named as parts, in the order of their games."""
    files = (run / "games" / folder).glob("*.parquet")
    return sorted(path for path in files if _NAME.fullmatch(path.name))


def find_parts(run: Path, manifest: Manifest, folder: str) -> tuple[list[Part], list[Path]]:
    """The sound parts of a folder in order, and the damaged ones. Another run's part is refused."""
    sound: list[Part] = []
    damaged, wanted = [], stamp_of(manifest, folder)
    paths = part_files(run, folder)
    for path, (footer, is_whole) in zip(paths, on_all_cores(_inspect, paths), strict=True):
        part = Part(path, named_games(path))
        # The stamp comes first: another run's part that was saved over ours fails the checksum too.
        if footer and (stamp := _stamp_in(footer)):
            reasons = stamp_differences(stamp, wanted, part.games)
        else:
            reasons = _unstamped_faults(part, footer, manifest) if footer and is_whole else iter(())
        if reason := next(reasons, None):
            raise InputError(
                f"{path} does not belong to this run: {reason}. "
                "Move it away, or put run.json right. Nothing has been changed."
            )
        if not (footer and is_whole):
            damaged.append(path)
            continue
        if sound and part.games.start < sound[-1].games.stop:
            raise InputError(
                f"{path} repeats games of {sound[-1].path.name}, so one of them does not belong to "
                "this run. Move that away. Nothing has been changed."
            )
        sound.append(part)
    return sound, damaged


def _inspect(part: Path) -> tuple[Footer | None, bool]:
    """A part's footer, and whether its content has the checksum in its name."""
    content = part.read_bytes()
    return read_footer(content), part.name.endswith(f".{zlib.crc32(content):08x}.parquet")


def stray_files(run: Path, manifest: Manifest) -> list[Path]:
    """The files under `games/` that are not the run's, but that pandas would read."""
    folders = {record.folder for record in manifest.strategies}
    strays = []
    for entry in _visible(run / "games"):
        if entry.name in folders and entry.is_dir():
            strays += [path for path in _visible(entry) if not _NAME.fullmatch(path.name)]
        elif entry.is_file() or _visible(entry):
            strays.append(entry)
    return strays


def _visible(folder: Path) -> list[Path]:
    """The entries that Parquet readers look at: those with no dot or underscore in front."""
    return sorted(folder.glob("[!._]*"))


def _stamp_in(footer: Footer) -> Stamp | None:
    with suppress(msgspec.MsgspecError, UnicodeError):
        return msgspec.json.decode(footer.stamp or b"", type=Stamp)
    return None


def _unstamped_faults(part: Part, footer: Footer, manifest: Manifest) -> Iterator[str]:
    records = manifest.records_in(part.path.parent.name)
    if part.path.name not in records[0].unstamped_parts:
        yield "it does not say what played it"
    types = column_types(manifest.rules, match=manifest.counts_wins, adjusted=manifest.luck_adjust)
    names = [record.name for record in records]
    yield from unstamped_faults(*part, footer, ["strategy", *types], names)


class PlayedPart(NamedTuple):
    """The result of `play_part`."""

    content: bytes
    used_solver: list[bool]  # for each player, whether it has called `solve`
    reads: set[str]  # the fields of its views that a bot read, if it played alone


def play_part(
    context: JobContext, group: Group, games: range, stamp: Stamp, handicaps: Handicaps
) -> PlayedPart:
    """The job of a run: play the games into a Parquet file, with a row for each game and player."""
    with_regret = stamp.luck_adjust and not handicaps
    # Playing a slice at a time bounds the memory, however large the chunk is.
    size = context.setup.values.batch_size if with_regret else context.batch_size(group)
    size = max(size, ROW_GROUP) * len(group)
    slices = (games[first : first + size] for first in range(0, len(games), size))

    def final_stamp() -> bytes:
        bots = [
            replace(bot, files=dict(context.files(index)))
            for index, bot in zip(group, stamp.bots, strict=True)
        ]
        return msgspec.json.encode(
            replace(stamp, bots=bots, first_game=games[0], last_game=games[-1])
        )

    rows = (_play_rows(context, group, some, stamp, handicaps) for some in slices)
    content = encode([bot.name for bot in stamp.bots], rows, final_stamp)
    return PlayedPart(content, [_used_solver(context, index) for index in group], context.reads)


def _used_solver(context: JobContext, index: int) -> bool:
    entrant = context.setup.entrants[index]
    if entrant.is_built_in:  # it may share this process with others that call `solve`
        return entrant.description.needs_table or entrant.description.needs_learned_values
    return context.at_host(index, _has_consulted)


def _has_consulted(host: Host) -> bool:
    return host.in_worker and consulted.is_set()  # the user's own code may have called it


def _play_rows(
    context: JobContext, group: Group, games: range, stamp: Stamp, handicaps: Handicaps
) -> Columns:
    with_regret = stamp.luck_adjust and not handicaps
    types = column_types(
        context.rules, match=len(group) > 1, adjusted=with_regret or bool(handicaps)
    )
    columns: Columns = {
        name: np.empty(len(games) * len(group), kind) for name, kind in types.items()
    }
    regrets = Regrets(context.setup.values, games) if with_regret else None
    luck = WinLuck(context.setup.values, games, handicaps) if handicaps else None
    for seated, cards in context.play(group, games, [luck] if luck else [], regrets=regrets):
        for player, card in zip(seated, cards, strict=True):
            first = (card.numbers[0] - games.start) * len(group) + group.index(player)
            facts = _facts(card) | {"player": group.index(player), "seat": card.seat}
            for name in columns.keys() & facts.keys():
                columns[name][first :: len(group) ** 2][: len(card.numbers)] = facts[name]
    if regrets:
        columns["regret"] = regrets.sums
        columns |= {ADJUSTED_TOTAL: regrets.adjusted} if stamp.values == "learned" else {}
    if luck:
        shares = win_shares(columns["total"].reshape(-1, len(group)).T)
        columns[ADJUSTED_WINS] = (shares - luck.sums).T.ravel()
    return columns


def _facts(cards: Cards) -> dict[str, NDArray[Any] | int]:
    facts: dict[str, NDArray[Any] | int] = {
        "game": cards.numbers,
        "total": cards.total(),
        **(
            cards.terms()
            if cards.rules.grid
            else {"upper_total": cards.positions.upper, "bonus": cards.bonus()}
        ),
        **dict(zip(cards.rules.boxes, cards.written, strict=True)),
    }
    if cards.rules.extra_yatzy:
        facts["extra_yatzy"] = cards.extra_yatzys()
    return facts
