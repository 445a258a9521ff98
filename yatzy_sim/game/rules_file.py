"""Finding and reading rules files, including the built-in ones."""

import json
import os
import re
import tomllib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.schema import MAX_NAME, RulesDocument
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.files import read_text
from yatzy_sim.support.paths import short_path
from yatzy_sim.support.text import plain_name

MAX_EXTENDS = 16

RulesLike = Rules | str | os.PathLike[str] | Mapping[str, Any] | None

_RULE_SETS = Path(__file__).with_name("rule_sets")

# Replaces the curly quotes, special spaces and dashes of a word processor with plain ones.
_PLAIN_PUNCTUATION = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u00a0\u2013\u2212", '"""\'\' --')
_BARE_NAME = re.compile(r"[^\W\d][\w -]*\w")


@shared_arguments
def load_rules(rules: RulesLike = None) -> Rules:
    """Load a built-in rule set or a rules file, and return it as a `Rules`.

    A dict with the keys of a rules file works too, as does the JSON text of such a dict.

    Returns:
        The rules, which any function takes as its `rules` argument.

    Raises:
        InputError: There are no such rules, or the file is wrong. The message names the key.

    Example:
        >>> from yatzy_sim import load_rules
        >>> rules = load_rules("yahtzee")
        >>> len(rules.boxes), rules.bonus_points
        (13, 35)
        >>> load_rules({"extends": "yahtzee", "bonus": {"points": 50}}).bonus_points
        50
    """
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        # As text, the dict can be the rules' `source`, which commands to paste give to --rules.
        try:
            rules = json.dumps(dict(rules), default=str)
        except (TypeError, ValueError) as error:
            raise InputError(f"The rules cannot be read: {error}.") from None
    wanted_text = "a rule set's name, the path of a rules file, a dict or a Rules"
    check_type(rules, str | os.PathLike | None, "rules", wanted_text)
    wanted = _default_name() if rules is None else os.fspath(rules)
    return _load(wanted, Path(), ())


def varied(rules: Rules, changes: Mapping[str, object]) -> Rules:
    """The rules with other values for some keys, such as "bonus.points". Its name says which."""
    content: dict[str, Any] = {}
    for key, value in changes.items():
        *tables, last = str(key).split(".")
        if tables[:1] == ["boxes"] and tables[1:]:
            rules.one_column.box_number(tables[1])  # a misspelt box would be added as a new one
        table, old = content, rules.as_dict()
        for name in tables:
            old = old.get(plain_name(name)) or {}
            # A table of steps replaces the old one, so the other steps have to be repeated.
            is_steps = plain_name(name) in ("steps", "sum", "made")
            table = table.setdefault(name, old if is_steps else {})
            old = old if isinstance(old, dict) else {}
            check_type(table, dict, f"The value of {name}", "a table, since its keys are varied")
        given = (
            value if isinstance(value, list | dict) else str(value)
        )  # numbers are read from text
        table[last] = {"true": True, "false": False}.get(str(value).strip().lower(), given)
    name = ", ".join(f"{key}={value}" for key, value in changes.items())
    return RulesDocument(content, name).rules(name=name, source=name, parent=rules)


def rules_beside(file: Path, wanted: str) -> Rules:
    """Load the rules that `file` names. A relative path starts from the file's folder."""
    return _load(wanted, file.parent, ())


@cache
def built_in_names() -> list[str]:
    names = (path.stem for path in _RULE_SETS.glob("*.toml"))
    return sorted(names, key=lambda name: (name != _default_name(), name))


@cache
def _default_name() -> str:
    return (_RULE_SETS / "default.txt").read_text(encoding="utf-8").strip()


@cache
def _built_in(name: str) -> Rules:
    path = _RULE_SETS / f"{name}.toml"
    return _make(tomllib.loads(path.read_text(encoding="utf-8")), path, name, ())


def _load(wanted: str, folder: Path, children: tuple[Path, ...]) -> Rules:
    """Load a name or a path. `children` are the files whose `extends` led here, to find cycles."""
    if plain_name(wanted) in built_in_names():
        return _built_in(plain_name(wanted))
    if wanted.startswith(('{"', "{}")):
        try:
            content = json.loads(wanted)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The rules are not valid JSON: {error}.") from None
        return _make(content, folder / "house rules", wanted, children)
    path = folder / os.path.expanduser(wanted)  # noqa: PTH111 (Path's own raises for "~nobody")
    problem = None
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises for an overlong name)
        if path.suffix or len(Path(wanted).parts) > 1:
            problem = f"There is no rules file {path}."
        else:
            files = [file.name for file in sorted(folder.glob("*.toml")) if file.stem == wanted]
            problem = unknown("rules", wanted, [*built_in_names(), *files])
            problem += f" The usual Yatzy rule set is {_default_name()}."
    elif path.resolve() in (child.resolve() for child in children):
        cycle = " -> ".join(map(str, (*children, path)))
        problem = f"The files extend each other in a cycle: {cycle}."
    elif len(children) > MAX_EXTENDS:
        problem = f"At most {MAX_EXTENDS} files can extend one another."
    if problem:
        raise InputError(f"{children[-1]}: extends: {problem}" if children else problem)
    return _make(_read_toml(path), path, str(path), children)


def _make(content: object, path: Path, source: str, children: tuple[Path, ...]) -> Rules:
    document = RulesDocument(content, str(path))
    parent = _load(document.extends, path.parent, (*children, path)) if document.extends else None
    name = "".join(filter(str.isprintable, path.stem)).strip()[:MAX_NAME] or "house rules"
    rules = document.rules(name=name, source=source, parent=parent)
    # This check is not in `RulesDocument`, because stored runs with such a label must still load.
    for box in rules.one_column.boxes:
        if rules.one_column.label(box).startswith("#"):
            problem = "A name or label cannot start with #, which starts a comment in a game file."
            document.refuse(f"boxes.{box}", problem)
    for warning in document.warnings:
        warnings.warn(warning, stacklevel=1)
    return rules


def rules_arguments(rules: Rules) -> list[str]:
    """The command-line arguments that select these rules: none for the default rules."""
    return [] if rules == load_rules() else ["--rules", short_path(rules.source)]


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    try:
        return tomllib.loads("\n".join(map(_fix_typos, text.split("\n"))))
    except (ValueError, RecursionError) as error:
        at = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(at[1]) - 1].strip()[:80] if at else ""
        problem = f"{error}: {line}" if line else error
        raise InputError(f"{path} is not valid TOML: {problem}") from None


def _fix_typos(line: str) -> str:
    """Fix unambiguous TOML mistakes: curly quotes, True for true, and unquoted keys with spaces."""
    line = re.sub(
        r"(?i)=\s*(true|false)\b", lambda word: word[0].lower(), line.translate(_PLAIN_PUNCTUATION)
    )
    if keys := re.match(r"\s*\[?([^\"'#=\[\]]+)[]=]", line):
        quoted = _BARE_NAME.sub(lambda name: f'"{name[0]}"', keys[1])
        return line[: keys.start(1)] + quoted + line[keys.end(1) :]
    return line
