"""A bot that was handed over as an object, from a script or a notebook."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from yatzy_sim.bots.error_messages import users_code
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, set_attribute
from yatzy_sim.plugins import snapshots
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.fingerprint import fingerprint
from yatzy_sim.plugins.recipes import Recipe
from yatzy_sim.plugins.sources import Source, Use
from yatzy_sim.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class BotObject(Source):
    """A snapshot of an object, with the code and data of its author's that it uses."""

    values: Mapping[str, Value]  # that it has
    snapshot: bytes = field(repr=False)  # empty if it cannot be pickled
    digest: str
    loaded: list[Any] = field(default_factory=list, repr=False, compare=False)  # bot and recipe

    @classmethod
    def of(cls, bot: Bot, values: Mapping[str, Value], use: Use, *, is_new: bool) -> "BotObject":
        """Take the snapshot. A bot `is_new` if it was given as a class, and has just been made."""
        name, snapshot, digest, recipe = type(bot).__name__, b"", "", None
        try:
            with snapshots.without_plain_caches(bot):
                recipe = Recipe.of(bot, is_new=is_new) if use == "sweep" else None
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
            loaded=[bot, recipe],
        )

    def __str__(self) -> str:
        return self.class_name

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the object itself, which only the process that gave it can play."""
        return vars(self) | {"loaded": []}

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        if not self.loaded:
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
            return recipe.vary(bot, changes)
        for key, value in changes.items():
            set_attribute(bot, key, value)
        return bot

    def outline(self) -> Self:
        return replace(self, snapshot=b"")

    def sweep_warnings(self, swept: Collection[str]) -> list[str]:
        return list(self.loaded[1].warnings(self.class_name, swept)) if self.loaded[1] else []

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        return {key: value for key, value in values.items() if value != self.values.get(key)}
