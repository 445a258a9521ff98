"""Making `Entrant`s from the names, files, commands, objects and stored bots that people give."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import parameters_of, values_of
from yatzy_sim.bots.strategy import PLAYING, Bot, name_of
from yatzy_sim.lineup.programs import command_file, program_in_folder, program_of_command
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.lineup.restoring import restored_entrant
from yatzy_sim.lineup.specs import Spec, read_settings, read_spec
from yatzy_sim.plugins.entrant import Entrant, describe, naming
from yatzy_sim.plugins.files import authors_import_path
from yatzy_sim.plugins.objects import BotObject
from yatzy_sim.plugins.sources import EXEC, BotFile, built_in_source
from yatzy_sim.store.league_file import is_league, matches_of
from yatzy_sim.store.manifest import Manifest, read_manifest
from yatzy_sim.store.records import EntrantRecord, Failure, changes
from yatzy_sim.store.stored_bots import HOW_TO_DECLARE
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.paths import short_path, without_home
from yatzy_sim.support.text import same_name, shell_words

MAX_LABEL = 200

StrategyLike = str | os.PathLike[str] | Bot | type[Bot]
Lineup = Iterable[StrategyLike] | Mapping[str, StrategyLike] | StrategyLike


def enter_all(
    strategies: Lineup, plugins: Folders = (), timeout: float = DEFAULT_TIMEOUT
) -> list[Entrant]:
    """Enter one bot, a list of them, or a dict from labels to bots."""
    registry = Registry(plugins, timeout)
    entrants = [enter_one(bot, registry, label) for label, bot in labelled(strategies)]
    return named_by_file(entrants)


def labelled(strategies: Lineup) -> list[tuple[str | None, StrategyLike]]:
    """Each bot of a line-up with its label, which is None unless the line-up is a dict."""
    if isinstance(strategies, Mapping):
        return [(_label(label), bot) for label, bot in strategies.items()]
    if isinstance(strategies, str) or not isinstance(strategies, Iterable):
        return [(None, strategies)]
    return [(None, bot) for bot in strategies]


def enter(
    strategy: StrategyLike, plugins: Folders = (), timeout: float = DEFAULT_TIMEOUT
) -> Entrant:
    """Enter one bot."""
    return enter_one(strategy, Registry(plugins, timeout))


def enter_one(strategy: object, registry: Registry, label: str | None = None) -> Entrant:
    if not isinstance(strategy, str | os.PathLike):
        return replace(_enter_object(strategy), label=label)
    entrant = _enter_named(os.fspath(strategy), registry, label)
    if entrant.source.contest_folder and not entrant.is_stored:
        # A submission's paths start from its own folder, and never from that of the host.
        own = {key: path for key, path in entrant.paths.items() if key not in entrant.given}
        located = {key: entrant.source.folder / one for key, one in own.items() if not one.anchor}
        return replace(entrant, located=located)
    return entrant


def _enter_named(text: str, registry: Registry, label: str | None) -> Entrant:
    spec = read_spec(text)
    label = label or (None if spec.label is None else _label(spec.label))
    try:
        found = _find(spec, registry)
    except StrategyError as error:
        error.name = label or Path(spec.file or text).stem
        raise
    if problem := found.description.problem:
        raise InputError(f"{found.name}: {problem}")
    entrant = replace(found, label=label or found.label).with_values(
        found.read_values(spec.settings)
    )
    if missing := entrant.description.parameters.keys() - entrant.values.keys():
        key = min(missing)
        example = shell_words(f"{found.target}:{key}=VALUE")
        raise InputError(f"{found.name}: {key} has no default. Give it one, as in {example}")
    return entrant


def _find(spec: Spec, registry: Registry) -> Entrant:
    if spec.file is not None:
        return registry.find_in_file(spec.file, spec.class_name)
    if spec.command is not None:
        return replace(program_of_command(spec.command), target=EXEC + without_home(spec.command))
    name = spec.name or ""
    if spec.run is not None:
        return _find_stored(spec.run, name, registry)
    if name and (file := command_file(Path(os.path.expanduser(name)))) and not registry.knows(name):  # noqa: PTH111
        return replace(program_in_folder(file), target=short_path(name))
    return registry.find(name)


def _find_stored(given: str, text: str, registry: Registry) -> Entrant:
    """The bot that is named `given@text`. Parameters may follow its name, which may hold some."""
    folder = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own can raise)
    found: dict[str, tuple[Path, Manifest, EntrantRecord]] = {}
    for run in matches_of(folder) if is_league(folder) else [folder]:
        manifest = read_manifest(run)
        for record in manifest.strategies:
            found.setdefault(record.name, (run, manifest, record))
        if text in found:
            break
    named = [name for name in found if f"{text}:".startswith(f"{name}:")]
    named = named or [name for name in found if same_name(text.partition(":")[0], name)]
    if not named:
        raise InputError(f"{given}: {unknown('bot', text, found)}")
    run, manifest, record = found[max(named, key=len)]
    entrant = stored_entrant(run, record, registry)
    check_plays_as_stored(entrant, run, manifest, record, registry)
    if entrant.is_stored:
        entrant = replace(entrant, target=f"{short_path(folder)}@{record.name}")
    settings = text.split(":", record.name.count(":") + 1)[record.name.count(":") + 1 :]
    entrant = entrant.with_values(entrant.read_values(read_settings("".join(settings))))
    return replace(entrant, label=None if settings or entrant.is_stored else record.name)


def stored_entrant(run: Path, record: EntrantRecord, registry: Registry) -> Entrant:
    """The bot of a run's record: the run's copy, or if it keeps none, the unchanged original."""
    return (restored_entrant if record.stored else original_entrant)(run, record, registry)


def check_plays_as_stored(
    entrant: Entrant, run: Path, manifest: Manifest, record: EntrantRecord, registry: Registry
) -> None:
    """Refuse a run's bot unless it plays the run's games as it did then."""
    if record.is_built_in:
        return
    # These imports are slow.
    from yatzy_sim.lineup.sameness import differing_players
    from yatzy_sim.store.parts import find_parts, part_files
    from yatzy_sim.workers.jobs import Workers

    def seated(other: EntrantRecord, failed: set[str]) -> Entrant:
        """A player of a match. For one that cannot play, any bot will do unless ours watches it."""
        if other is record:
            return entrant
        with suppress(InputError, StrategyError):
            if other.name not in failed:
                return stored_entrant(run, other, registry)
        return replace(registry.find("greedy"), label=other.name)

    played = (one for one in manifest.strategies if part_files(run, one.folder))
    folder = (next(played, record) if record.is_opponent else record).folder
    records, parts = manifest.records_in(folder), find_parts(run, manifest, folder)[0]
    options, failed = JobOptions(timeout=registry.timeout, quiet=True), set[str]()
    problem = ""
    while not problem:
        players = [seated(other, failed) for other in records]
        try:
            with Workers(players, manifest.rules, manifest.seed, options) as workers:
                differing = differing_players(workers, tuple(range(len(players))), records, parts)
            if all(records[player] is not record for player in differing):
                return
            problem = "it now plays the run's games differently."
        except StrategyError as error:
            if error.name == entrant.name or error.name in failed:
                problem = f"the run's games now fail. {Failure.of(error).reason}"
            failed.add(error.name)
    raise ChangedBotError(
        f"{short_path(run)}@{record.name} is not the bot that played there: {problem}\n"
        f"It probably depends on a file that the run has not copied. {HOW_TO_DECLARE}"
    )


def original_entrant(run: Path, record: EntrantRecord, registry: Registry) -> Entrant:
    """Load the bot that a record names. It is refused if it is gone, changed or was an object."""
    if record.argument is None and record.failure and record.failure.kind == "load":
        raise InputError(f"{record.name} could not be loaded in {run}: {record.failure.reason}")
    if record.argument is None:
        raise InputError(
            f"{record.name} played in {run} as an object from Python, which a run cannot store. "
            "Give the object itself, with the run's seed and rules."
        )
    try:
        entrant = enter_one(record.argument, registry)
    except RecursionError:
        raise InputError(f"{run} names {record.name} by a run that leads back to it.") from None
    except InputError as error:
        error.__notes__ = [
            f"{run} has no copy of {record.name}, and names it as {record.argument}."
        ]
        raise
    if change := next(changes(record, entrant), None):
        raise ChangedBotError(f"{run} has no copy of its bot, and {change}.")
    return entrant


class ChangedBotError(InputError):
    """A bot has changed since it played the games that a run has stored."""


def playable(strategy: object) -> Bot:
    """The bot that is given, or a new bot of the class that is given. It must be able to play."""
    bot_class = strategy if isinstance(strategy, type) else type(strategy)
    if not issubclass(bot_class, Bot):
        raise InputError(
            f"{quote(strategy)} is not a bot. Give a name, a file, or a Strategy class or object."
        )
    with naming(name_of(bot_class)):
        if problem := describe(bot_class).problem:
            raise InputError(problem)
        return strategy if isinstance(strategy, Bot) else bot_class()


def _enter_object(strategy: object) -> Entrant:
    bot = playable(strategy)
    bot_class = type(bot)
    description, held = describe(bot_class), describe(bot_class, bot).parameters
    given = {key: one.default for key, one in held.items() if one.default is not None}
    # If anything else has been set on a built-in bot, it counts as the user's own object.
    is_plain = vars(bot).keys() <= {*parameters_of(bot_class), PLAYING}
    if is_plain and (source := built_in_source(bot_class)):
        entrant = Entrant(description, source, target=description.name)
        return entrant.with_values(entrant.read_values(values_of(bot)))
    copied = BotObject.of(bot, given, is_class=bot is not strategy)
    return Entrant(description, copied, import_path=authors_import_path(), given=given)


def named_by_file(entrants: list[Entrant]) -> list[Entrant]:
    """Where bots from different files have the same name, name each after its file or its run."""
    targets = {(one.name, one.target) for one in entrants}
    clashing = [name for name, count in Counter(name for name, _ in targets).items() if count > 1]
    entrants = [
        replace(one, label=one.spec) if one.is_stored and one.name in clashing else one
        for one in entrants
    ]
    files: dict[str, set[Path]] = defaultdict(set)
    for entrant in entrants:
        if isinstance(entrant.source, BotFile) and not entrant.label:
            files[entrant.name].add(Path(str(entrant.source)))
    names = {
        (entrant.bot_name, str(entrant.source)): _short_name(Path(str(entrant.source)), alike)
        for entrant in entrants
        if len(alike := files[entrant.name]) > 1 and Path(str(entrant.source)) in alike
    }
    return [replace(one, file_name=names.get((one.bot_name, str(one.source)))) for one in entrants]


def _short_name(file: Path, files: set[Path]) -> str:
    """A file's name without .py. It has folders in front if another file has that name."""
    alike = [other for other in files if other.stem == file.stem]
    shared = (up for up in file.parents if all(other.is_relative_to(up) for other in alike))
    folder = next(shared, None)  # there is none if the files are on different drives
    return (file.relative_to(folder) if folder else file).with_suffix("").as_posix()


def _label(label: object) -> str:
    if not isinstance(label, str) or not 0 < len(label) <= MAX_LABEL or not label.isprintable():
        raise InputError(
            f"A label must have 1 to {MAX_LABEL} printable characters, not {quote(label)}."
        )
    return label
