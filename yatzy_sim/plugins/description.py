"""What the command knows of a bot's class, in plain values that need none of its author's code."""

import inspect
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Literal, get_args

from yatzy_sim.bots.parameters import Parameter, Value, as_json, parameters_of, show
from yatzy_sim.bots.strategy import (
    BatchStrategy,
    Bot,
    Strategy,
    caches_moves,
    games_at_once,
    name_of,
    summary_of,
)
from yatzy_sim.bots.value_strategy import ValueStrategy
from yatzy_sim.plugins.authors_files import Files
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import InputError, quote


@dataclass(frozen=True)
class Description:
    """One class of bot."""

    name: str
    class_name: str
    summary: str
    parameters: Mapping[str, Parameter]
    is_batch: bool  # is it asked about many games at once, as a program is too?
    is_value: bool
    caches_moves: bool
    is_abstract: bool
    has_constructor: bool  # of its own
    needs_table: bool
    needs_target_table: bool
    batch_size: int
    problem: str  # why it cannot play, if it cannot

    def as_dict(self, origin: str) -> dict[str, Any]:
        """What `list --json` prints."""
        parameters = [
            {"name": name, "type": parameter.kind_name, "default": as_json(parameter.default)}
            for name, parameter in self.parameters.items()
        ]
        return {
            "name": self.name,
            "summary": self.summary,
            "origin": origin,
            "parameters": parameters,
        }

    def listing(self, origin: str) -> str:
        """What `list` prints."""
        lines = [f"  {self.name} ({origin})", *textwrap.wrap(self.summary, 74)]
        for name, parameter in self.parameters.items():
            default = (
                " (required)" if parameter.default is None else f" = {show(parameter.default)}"
            )
            lines.append(f"{name}: {parameter.kind_name}{default}")
        return "\n      ".join(lines)


@dataclass(frozen=True)
class LoadedBot:
    """One class of a source, with what loading it took."""

    description: Description
    source: Source
    files: Files
    libraries: frozenset[str] = frozenset()  # that may be imported for it ahead of time


def describe(bot_class: type[Bot], example: Bot | None = None) -> Description:
    """Describe a class. An `example` made with no values has the defaults that really play."""
    parameters, problem = {}, ""
    try:
        for name, parameter in parameters_of(bot_class).items():
            default = parameter.default if example is None else _held(example, parameter)
            choices = tuple(map(_plain, parameter.choices))
            kind = Literal[choices] if choices else parameter.kind
            parameters[name] = replace(parameter, kind=kind, default=_plain(default))
        _check(bot_class)
    except InputError as error:
        problem = str(error)
    return Description(
        name=name_of(bot_class),
        class_name=bot_class.__name__,
        summary=summary_of(bot_class),
        parameters=parameters,
        is_batch=not issubclass(bot_class, Strategy),
        is_value=issubclass(bot_class, ValueStrategy),
        caches_moves=caches_moves(bot_class),
        is_abstract=inspect.isabstract(bot_class),
        has_constructor=bot_class.__init__ is not Bot.__init__,
        needs_table=bool(bot_class.needs_table or bot_class.needs_target_table),
        needs_target_table=bool(bot_class.needs_target_table),
        batch_size=1 if problem else games_at_once(bot_class),
        problem=problem,
    )


def _held(bot: Bot, parameter: Parameter) -> Any:
    """The value that a bot has for a parameter, or the default if it holds no plain value there."""
    held = getattr(bot, parameter.name, None)
    with suppress(InputError):
        return parameter.checked(held)
    return held if type(held) in get_args(Value) else parameter.default


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def _check(bot_class: type[Bot]) -> None:
    if missing := sorted(bot_class.__abstractmethods__):
        raise InputError(f"The class {bot_class.__name__} must define {' and '.join(missing)}.")
    plain, batch = ("choose_hold", "choose_box"), ("choose_holds", "choose_boxes")
    called, unused = (batch, plain) if issubclass(bot_class, BatchStrategy) else (plain, batch)
    for method, stray in zip(called, unused, strict=True):
        if stray in vars(bot_class) and method not in vars(bot_class):
            kind = "BatchStrategy" if called is batch else "Strategy"
            raise InputError(
                f"{bot_class.__name__} is a {kind}, so {stray} would never be called. Define "
                f"{method}."
            )
    if type(bot_class.batch_size) is not int or bot_class.batch_size < 1:
        raise InputError(
            f"batch_size must be a whole number above 0, not {quote(bot_class.batch_size)}."
        )
