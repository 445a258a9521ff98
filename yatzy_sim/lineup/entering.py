"""Making entrants from the names, files, commands and objects that people give.

A text names a bot in one of these ways, each with an optional `label=` in front:
`name[:key=value,...]`, `file.py[:Class][:key=value,...]`, `RUN@NAME[:key=value,...]`,
`exec:COMMAND`, or a program's folder.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import parameters_of, values_of
from yatzy_sim.bots.program import Program
from yatzy_sim.bots.strategy import PLAYING, Bot, name_of
from yatzy_sim.lineup.records import MANIFEST, EntrantRecord, changes, read_outline
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.lineup.stored_bots import Mirror, check_copy
from yatzy_sim.plugins.entrant import Entrant, describe, naming
from yatzy_sim.plugins.files import MAX_FILES, file_digest, files_under
from yatzy_sim.plugins.sources import COMMAND_FILE, EXEC, BotFile, Command, built_in_source
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.files import read_text, relative_path
from yatzy_sim.support.system import split_command
from yatzy_sim.support.text import same_name, shell_words

MAX_LABEL = 200

StrategyLike = str | os.PathLike[str] | Bot | type[Bot]
Lineup = Iterable[StrategyLike] | Mapping[str, StrategyLike] | StrategyLike

_FILE_END = re.compile(r"\.py(?=:|$)", re.IGNORECASE)
_LIKE_A_FILE = re.compile(r"(?:[A-Za-z]:(?=[\\/]))?[^:]*\.py(?=:|$)", re.IGNORECASE)

_TYPESET_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


class Spec(NamedTuple):
    """The parts of a text that names a bot."""

    label: str | None
    name: str | None  # exactly one of name, file and command is set
    file: str | None
    class_name: str | None
    settings: dict[str, str]
    command: str | None = None
    run: str | None = None  # the folder of a run; `name` is then all that follows the @


def enter_all(
    strategies: Lineup, plugins: Folders = (), timeout: float = DEFAULT_TIMEOUT
) -> list[Entrant]:
    """The entrants for one strategy, a list of them, or a dict from labels to strategies."""
    registry = Registry(plugins, timeout)
    entrants = [enter_one(bot, registry, label) for label, bot in labelled(strategies)]
    return named_by_file(entrants)


def labelled(strategies: Lineup) -> list[tuple[str | None, StrategyLike]]:
    """Each strategy of a line-up with its label, which is None unless the line-up is a dict."""
    if isinstance(strategies, Mapping):
        return [(_label(label), bot) for label, bot in strategies.items()]
    if isinstance(strategies, str) or not isinstance(strategies, Iterable):
        return [(None, strategies)]
    return [(None, bot) for bot in strategies]


def enter(
    strategy: StrategyLike,
    plugins: Folders = (),
    timeout: float = DEFAULT_TIMEOUT,
    *,
    to_vary: bool = False,
) -> Entrant:
    """The entrant for one strategy. Give `to_vary` if other parameter values are to be tried."""
    return enter_one(strategy, Registry(plugins, timeout), to_vary=to_vary)


def enter_one(
    strategy: object, registry: Registry, label: str | None = None, *, to_vary: bool = False
) -> Entrant:
    if isinstance(strategy, str | os.PathLike):
        entrant = _enter_named(os.fspath(strategy), registry, label)
    else:
        entrant = replace(_enter_object(strategy, to_vary), label=label)
    # A default path that is not in the working folder may mean a file beside the bot.
    located = {
        key: entrant.source.folder / path
        for key, path in entrant.values.items()
        if isinstance(path, Path)
        and not entrant.is_stored
        and not os.path.exists(path)  # noqa: PTH110 (Path's own can raise)
        and os.path.exists(entrant.source.folder / path)  # noqa: PTH110
    }
    return replace(entrant, located={**entrant.located, **located})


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
        return replace(program_of_command(spec.command), target=EXEC + spec.command)
    name = spec.name or ""
    if spec.run is not None:
        return _find_stored(spec.run, name, registry)
    if name and (file := command_file(Path(name))) and not registry.knows(name):
        return replace(program_in_folder(file), target=name)
    return registry.find(name)


def _find_stored(run: str, text: str, registry: Registry) -> Entrant:
    """The bot that is named as `run@text`. Parameters may follow its name, which may hold some."""
    outline = read_outline(folder := Path(os.path.expanduser(run)))  # noqa: PTH111 (never raises)
    records = outline.strategies
    named = [one for one in records if f"{text}:".startswith(f"{one.name}:")]
    named = named or [one for one in records if same_name(text.partition(":")[0], one.name)]
    if not named:
        raise InputError(f"{run}: {unknown('entrant', text, (one.name for one in records))}")
    record = max(named, key=lambda one: len(one.name))
    settings = text.split(":", record.name.count(":") + 1)[record.name.count(":") + 1 :]
    entrant = stored_entrant(folder, record, registry)
    if entrant.is_stored and record.first_scores and not record.failure:
        check_copy(entrant, record.first_scores, outline, registry.timeout)
    entrant = entrant.with_values(entrant.read_values(_settings("".join(settings))))
    return replace(entrant, label=None if settings or entrant.is_stored else record.name)


def stored_entrant(run: Path, record: EntrantRecord, registry: Registry) -> Entrant:
    """The bot of a run's record: the run's copy, or if it keeps none, the unchanged original."""
    if not record.stored:
        return original_entrant(run, record, registry)
    # The points of a sweep share one copy.
    key = repr((run, replace(record.stored, paths={}), record.files))
    mirror = registry.restored[key] = registry.restored.get(key) or Mirror(run, record)
    if isinstance(source := mirror.source(), Command):
        digests = {name: digest for name, digest in record.files.items() if digest}
        bots = [_program(record.name, source, digests)]
    else:
        bots = registry.survey(source, record.stored.class_name)
    for found in bots:
        if found.source.class_name == record.stored.class_name:
            return replace(mirror.as_recorded(found, record), target=f"{run}@{record.name}")
    raise InputError(f"The copy of {record.name} in {run} has no class {record.stored.class_name}.")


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
            f"{quote(strategy)} is no strategy. Give a name, a file, or a Strategy class or object."
        )
    with naming(name_of(bot_class)):
        if problem := describe(bot_class).problem:
            raise InputError(problem)
        return strategy if isinstance(strategy, Bot) else bot_class()


def _enter_object(strategy: object, to_vary: bool) -> Entrant:
    from yatzy_sim.plugins.objects import BotObject, Recipe

    bot = playable(strategy)
    bot_class = type(bot)
    description, held = describe(bot_class), describe(bot_class, bot).parameters
    given = {key: one.default for key, one in held.items() if one.default is not None}
    # If anything else has been set on a built-in bot, it counts as the user's own object.
    is_plain = vars(bot).keys() <= {*parameters_of(bot_class), PLAYING}
    if is_plain and (source := built_in_source(bot_class)):
        entrant = Entrant(description, source, target=description.name)
        return entrant.with_values(entrant.read_values(values_of(bot)))
    recipe = Recipe.of(bot, is_new=bot is not strategy) if to_vary else None
    return Entrant(description, BotObject.of(bot, given, recipe), given=given)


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


def read_spec(text: str) -> Spec:
    label, rest = None, text.strip()
    is_path = _existing_file(rest) or command_file(Path(rest)) or _run_in(rest)
    if not is_path and (labelled := re.fullmatch(r"([^=:]*)=(.*)", rest, re.DOTALL)):
        label, rest = labelled[1].strip(), labelled[2].strip()
    if rest.lower().startswith(EXEC):
        return Spec(label, None, None, None, {}, rest[len(EXEC) :].strip())
    if command_file(Path(rest)):
        return Spec(label, rest, None, None, {})
    if not _existing_file(rest) and (run := _run_in(rest)):
        return Spec(label, rest[len(run) + 1 :].strip(), None, None, {}, run=run)
    looks = _LIKE_A_FILE.match(rest)
    file = _existing_file(rest) or (looks[0] if looks else None)
    if file is None:
        name, _, settings = rest.partition(":")
        return Spec(label, name.strip(), None, None, _settings(settings))
    tail = rest[len(file) + 1 :]
    class_name, _, settings = tail.partition(":")
    if class_name.strip().isidentifier():
        return Spec(label, None, file, class_name.strip(), _settings(settings))
    return Spec(label, None, file, None, _settings(tail))


def _existing_file(text: str) -> str | None:
    """The start of the text, if that is a real file. Its path may then contain `=` or `:`."""
    starts = (text[: end.end()] for end in _FILE_END.finditer(text))
    return next((start for start in starts if os.path.isfile(start)), None)  # noqa: PTH113


def _run_in(text: str) -> str | None:
    """The start of the text, if that is the folder of a run and an @ follows it."""
    starts = (text[: at.start()] for at in re.finditer("@", text) if at.start())
    paths = ((start, os.path.expanduser(Path(start, MANIFEST))) for start in starts)  # noqa: PTH111
    return next((start for start, path in paths if os.path.isfile(path)), None)  # noqa: PTH113


def _settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    # A comma belongs to a value unless a `key=` follows it.
    for setting in re.split(r",(?=\s*[\w -]+=)", text) if text.strip() else ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"Cannot read the parameter {quote(setting)}. Write it as key=value.")
        if key.strip() in settings:
            raise InputError(f"The parameter {key.strip()} is given twice.")
        settings[key.strip()] = value
    return settings


def command_file(folder: Path) -> Path | None:
    """A folder's command.txt, in any letter case and with or without .txt; or None."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []  # noqa: PTH112, PTH208
    wanted = (name for name in names if name.lower() in (COMMAND_FILE, Path(COMMAND_FILE).stem))
    return next((folder / name for name in wanted if (folder / name).is_file()), None)


def program_of_command(command: str) -> Entrant:
    """A program that starts in the working folder. Its files are those that the command names."""
    words, folder = _words(command, f"{EXEC}{command}"), Path.cwd()
    files = [folder / word for word in words if os.path.isfile(word)]  # noqa: PTH113
    return _loaded(Path(files[-1] if files else words[0]).stem, folder, words, files)


def program_in_folder(file: Path) -> Entrant:
    """The program that a command file names. It starts in that folder, and owns the files there."""
    lines = [line.strip() for line in read_text(file).translate(_TYPESET_QUOTES).split("\n")]
    commands = [line for line in lines if line and not line.startswith("#")]
    if len(commands) != 1:
        raise InputError(
            f"{file} must have one command, such as `node bot.js`, not {len(commands)}."
        )
    folder = file.parent.resolve()
    files = list(
        islice((one for one in files_under(folder) if one.suffix != ".log"), MAX_FILES + 1)
    )
    if len(files) > MAX_FILES:
        raise InputError(f"{file.parent} holds more than {MAX_FILES:,} files.")
    return _loaded(folder.name, folder, _words(commands[0].removeprefix(EXEC), str(file)), files)


def _words(command: str, where: str) -> tuple[str, ...]:
    try:
        words = split_command(command)
    except ValueError as error:
        raise InputError(f"Cannot read the command of {where}: {str(error).lower()}.") from None
    if not words or not words[0]:
        raise InputError(f'{where} names no program. Write it as in "{EXEC}node bot.js".')
    return tuple(words)


def _loaded(name: str, folder: Path, words: tuple[str, ...], files: list[Path]) -> Entrant:
    digests = {relative_path(folder, file): file_digest(file) for file in files}
    source = Command(folder=folder, words=words)
    return _program(name, source, {key: one for key, one in digests.items() if one})


def _program(name: str, source: Command, digests: Mapping[str, str]) -> Entrant:
    description = replace(describe(Program), name=name, summary=f"The program `{source}`.")
    return Entrant(description, source, dict(digests))
