"""Finding and reading rules files, the built-in ones too."""

import os
from functools import cache
from pathlib import Path

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.toml_text import read_toml
from yatzy_sim.game.vocabulary import MAX_NAME, Document
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.text import plain_name

MAX_EXTENDS = 16

RulesLike = Rules | str | os.PathLike[str] | None

_CARDS = Path(__file__).with_name("cards")


def load_rules(rules: RulesLike = None) -> Rules:
    """A built-in card by name, or a TOML file by path. With neither, the usual card."""
    if isinstance(rules, Rules):
        return rules
    wanted = _default_name() if rules is None else os.fspath(rules)
    return _load(wanted, Path(), ())


def built_in_names() -> list[str]:
    return sorted(
        (path.stem for path in _CARDS.glob("*.toml")),
        key=lambda name: (name != _default_name(), name),
    )


@cache
def _default_name() -> str:
    return (_CARDS / "default.txt").read_text(encoding="utf-8").strip()


@cache
def _built_in(name: str) -> Rules:
    return _read(_CARDS / f"{name}.toml", name, ())


def _load(wanted: str, folder: Path, children: tuple[Path, ...]) -> Rules:
    if plain_name(wanted) in built_in_names():
        return _built_in(plain_name(wanted))
    path = folder / os.path.expanduser(wanted)  # noqa: PTH111 (Path's own raises for "~nobody")
    problem = None
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises for an overlong name)
        if path.suffix or len(Path(wanted).parts) > 1:
            problem = f"There is no rules file {path}."
        else:
            files = [file.name for file in sorted(folder.glob("*.toml")) if file.stem == wanted]
            problem = unknown("rules", wanted, [*built_in_names(), *files])
            problem += f" The usual Yatzy card is {_default_name()}."
    elif path.resolve() in (child.resolve() for child in children):
        problem = (
            f"The files extend each other in a cycle: {' -> '.join(map(str, (*children, path)))}."
        )
    elif len(children) > MAX_EXTENDS:
        problem = f"At most {MAX_EXTENDS} files can extend one another."
    if problem:
        raise InputError(f"{children[-1]}: extends: {problem}" if children else problem)
    return _read(path, str(path), children)


def _read(path: Path, source: str, children: tuple[Path, ...]) -> Rules:
    document = Document(read_toml(path), str(path))
    parent = document.extends and _load(document.extends, path.parent, (*children, path))
    name = "".join(filter(str.isprintable, path.stem)).strip()[:MAX_NAME] or "house rules"
    return document.rules(name=name, source=source, parent=parent or None)
