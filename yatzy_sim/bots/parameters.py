"""A bot's parameters, which are the annotated fields of its class: finding and checking them."""

import inspect
import math
import numbers
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, ClassVar, Final, Literal, get_args, get_origin

from yatzy_sim.support.errors import InputError, check_type, quote, unknown
from yatzy_sim.support.paths import short_path, without_home
from yatzy_sim.support.text import plain_name

Value = int | float | bool | str | Path

_KINDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    Path: "a path",
}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """One annotated field of a bot's class."""

    name: str
    kind: Any
    default: Value | None  # None where a value must be given

    @property
    def choices(self) -> tuple[Value, ...]:
        return get_args(self.kind)

    @property
    def kind_name(self) -> str:
        return "|".join(map(value_text, self.choices)) or str(self.kind.__name__)

    def checked(self, value: object) -> Value:
        """Check a Python value, and convert it to this parameter's type."""
        if self.choices:
            for choice in self.choices:
                if choice == value and isinstance(choice, bool) == isinstance(value, bool):
                    return choice
            problem = unknown("value", value_text(value), map(value_text, self.choices))
            raise InputError(f"{self.name}: {problem}")
        if isinstance(value, bool) == (self.kind is bool):
            if self.kind is int and isinstance(value, numbers.Integral):
                return int(value)
            if self.kind is float and isinstance(value, numbers.Real) and math.isfinite(value):
                return float(value)
            if self.kind is Path and isinstance(value, str | os.PathLike) and value:
                return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own can raise)
            if self.kind in (bool, str) and isinstance(value, self.kind):
                return value if isinstance(value, bool) else str(value)
        raise InputError(f"{self.name} must be {_KINDS[self.kind]}, not {quote(value)}.")

    def parsed(self, text: str) -> Value:
        """Parse and check a value that was typed on the command line."""
        value: object = text.strip()
        if self.choices:
            by_text = {plain_name(value_text(choice)): choice for choice in self.choices}
            by_text |= {value_text(choice): choice for choice in self.choices}
            value = by_text.get(text.strip(), by_text.get(plain_name(text), value))
        elif self.kind is bool:
            value = _SWITCHES.get(text.strip().lower(), value)
        elif self.kind in (int, float):
            try:
                value = self.kind(text)
            except ValueError:
                value = text
        return self.checked(value)


def parameters_of(bot_class: type) -> Mapping[str, Parameter]:
    """A class's parameters by name, in the order declared. Those of base classes come first."""
    kinds = {
        name: _resolve(annotation, base)
        for base in reversed(bot_class.__mro__)
        for name, annotation in _annotations(base).items()
        if not name.startswith("_") and not _is_constant(annotation)
    }
    for name, kind in kinds.items():
        if get_origin(kind) is not Literal and kind not in _KINDS:
            raise InputError(
                f"{bot_class.__name__}.{name} is annotated, which makes it a parameter, and a "
                "parameter is an int, float, bool, str, Literal or Path. For anything else, "
                "use ClassVar or a name that starts with an underscore."
            )
    return {name: _declared(bot_class, name, kind) for name, kind in kinds.items()}


def locate_defaults(bot_class: type) -> None:
    """Point each relative `Path` default at the file beside the class, if there is such a file."""
    file = getattr(sys.modules.get(bot_class.__module__), "__file__", None)
    if file and (folder := Path(file).resolve().parent) != Path.cwd():
        with suppress(InputError):  # a wrong parameter is reported when the bot is used
            for name, one in parameters_of(bot_class).items():
                if isinstance(one.default, Path) and os.path.exists(folder / one.default):  # noqa: PTH110
                    setattr(bot_class, name, folder / one.default)


def _annotations(bot_class: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        # From 3.14 an annotation may name something that only a type checker imports.
        found = annotationlib.get_annotations(bot_class, format=annotationlib.Format.FORWARDREF)
        return {name: getattr(one, "__forward_arg__", one) for name, one in found.items()}
    return inspect.get_annotations(bot_class)


def _declared(bot_class: type, name: str, kind: object) -> Parameter:
    required = Parameter(name, kind, None)
    default = getattr(bot_class, name, MISSING)
    if inspect.ismemberdescriptor(default):  # a slot, whose default only a dataclass knows
        field = getattr(bot_class, "__dataclass_fields__", {}).get(name)
        default = getattr(field, "default", MISSING)
    if default is MISSING:
        return required
    try:
        return Parameter(name, kind, required.checked(default))
    except InputError as error:
        raise InputError(f"The default of {bot_class.__name__}.{error}") from None


def find_parameter(parameters: Mapping[str, Parameter], key: str) -> Parameter:
    check_type(key, str, "The name of a parameter", "text")
    for name, parameter in parameters.items():
        if name == key or (key not in parameters and plain_name(name) == plain_name(key)):
            return parameter
    key = key.strip()
    message = unknown("parameter", key, parameters)
    if not parameters:
        message += f" A parameter is an annotated field of the class, as in `{key}: int = 5`."
    raise InputError(message)


def values_of(bot: object) -> dict[str, Value]:
    return {name: getattr(bot, name) for name in parameters_of(type(bot))}


def value_text(value: object) -> str:
    """A value as it would be typed on the command line. A path is the same on every system."""
    if isinstance(value, Path):
        return without_home(value.as_posix())
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_json(value: Value | None) -> object:
    return short_path(value) if isinstance(value, Path) else value


def _is_constant(annotation: object) -> bool:
    if isinstance(annotation, str):
        return annotation.partition("[")[0].rpartition(".")[2] in ("ClassVar", "Final")
    return (get_origin(annotation) or annotation) in (ClassVar, Final)


def _resolve(annotation: object, owner: type) -> object:
    """Evaluate an annotation that `from __future__ import annotations` has left as text."""
    if not isinstance(annotation, str):
        return annotation
    # The usual names are supplied, in case the module imports them for type checkers only.
    names: dict[str, Any] = {"Literal": Literal, "Path": Path}
    names |= {module: sys.modules[module] for module in ("pathlib", "typing")}
    names |= getattr(sys.modules.get(owner.__module__), "__dict__", {})
    try:
        return eval(annotation, names)
    except Exception:
        return annotation
