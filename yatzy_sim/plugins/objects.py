"""A bot that was handed over as an object, from a script or a notebook."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from yatzy_sim.bots.error_messages import exception_text, users_code
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Arguments, Bot, arguments_of, set_attribute
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.fingerprint import fingerprint
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import InputError

# A sweep must be able to construct the bot again. A replay can do without sending it.
Use = Literal["play", "sweep", "replay"]


@dataclass(frozen=True)
class Recipe:
    """How to construct a bot again with other values, and what to carry over from the original."""

    arguments: Arguments
    # The attributes that are not as the constructor leaves them, each with the fingerprint of what
    # it makes, if that is always the same.
    altered: dict[str, str | None]


@dataclass(frozen=True, kw_only=True)
class BotObject(Source):
    """A snapshot of an object, with the code and data of its author's that it uses."""

    values: Mapping[str, Value]  # that it has
    snapshot: bytes = field(repr=False)  # empty if it cannot be pickled
    digest: str
    loaded: list[Any] = field(default_factory=list, repr=False, compare=False)  # bot and recipe

    @classmethod
    def of(cls, bot: Bot, values: Mapping[str, Value], use: Use) -> "BotObject":
        from yatzy_sim.plugins import snapshots

        name, snapshot, digest = type(bot).__name__, b"", ""
        try:
            with snapshots.without_plain_caches(bot):
                recipe = _recipe(bot) if use == "sweep" else None
                snapshot, digest = snapshots.take(bot, recipe), fingerprint(bot)
        except InputError:
            raise
        except Exception as error:
            if use != "replay":
                raise InputError(
                    f"{name} cannot be sent to a worker process: {error}. Create such things in a "
                    "functools.cached_property, or put the bot in a file and name that."
                ) from None
        file = getattr(sys.modules.get(type(bot).__module__), "__file__", None)
        return cls(
            folder=Path(file).resolve().parent if file else Path.cwd(),
            class_name=name,
            values=values,
            snapshot=snapshot,
            digest=digest,
            loaded=[bot, None],
        )

    def __str__(self) -> str:
        return self.class_name

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the object itself, which only the process that gave it can play."""
        return vars(self) | {"loaded": []}

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        if not self.loaded:
            from yatzy_sim.plugins import snapshots

            with users_code(f"{self} cannot be rebuilt in its worker"):
                self.loaded.extend(snapshots.restore(self.snapshot, watcher))
        return [type(self.loaded[0])]

    @property
    def code(self) -> str:
        return f"{self.class_name} {self.digest}"

    @property
    def can_be_sent(self) -> bool:
        return bool(self.snapshot)

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        bot: Bot = self.loaded[0]
        recipe: Recipe | None = self.loaded[1]
        changes = self.new_values(values)
        if recipe and changes:
            return _varied(bot, recipe, changes)
        for key, value in changes.items():
            set_attribute(bot, key, value)
        return bot

    def outline(self) -> Self:
        return replace(self, snapshot=b"")

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        return {key: value for key, value in values.items() if value != self.values.get(key)}


def _recipe(bot: Bot) -> Recipe | None:
    """A bot's recipe, or None if its constructor does nothing but set parameters."""
    if type(bot).__init__ is Bot.__init__:
        return None
    try:
        first, second = (_fingerprints(_construct(type(bot), arguments_of(bot), {})) for _ in "12")
    except Exception as error:
        raise InputError(
            f"{type(bot).__name__} cannot be swept, since calling its constructor again fails: "
            f"{exception_text(error)}. Make each point yourself, and give them to `tournament`."
        ) from None
    altered = {
        name: first.get(name) if first.get(name) == second.get(name) else None
        for name, present in _fingerprints(bot).items()
        if present != first.get(name)
    }
    return Recipe(arguments_of(bot), altered)


def _varied(original: Bot, recipe: Recipe, changes: Mapping[str, Value]) -> Bot:
    with users_code(f"{type(original).__name__} cannot be created"):
        bot = _construct(type(original), recipe.arguments, changes)
    made, present = _fingerprints(bot), _attributes(original)
    for name, usual in recipe.altered.items():
        if name in changes:
            continue
        if usual not in (None, made.get(name)):
            raise InputError(
                f"{type(bot).__name__} cannot be swept: its constructor makes {name} from "
                f"{', '.join(changes)}, but {name} has been changed since. Make each point "
                "yourself, and give them to `tournament`."
            )
        set_attribute(bot, name, present[name])
    return bot


def _construct(bot_class: type[Bot], arguments: Arguments, changes: Mapping[str, Value]) -> Bot:
    unnamed, named = list(arguments[0]), dict(arguments[1])
    names = list(inspect.signature(bot_class.__init__).parameters)[1 : 1 + len(unnamed)]
    for key, value in changes.items():
        if key in names:
            unnamed[names.index(key)] = value
        else:
            named[key] = value
    return bot_class(*unnamed, **named)


def _attributes(bot: Bot) -> dict[str, Any]:
    """The bot's attributes, those in slots too."""
    state: Any = object.__getstate__(bot)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}


def _fingerprints(bot: Bot) -> dict[str, str]:
    return {name: fingerprint(value, apart_from=bot) for name, value in _attributes(bot).items()}
