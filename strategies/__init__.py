"""The built-in bots, one file each, written against the public API alone. Copy one to start yours.

A file added here is found by scanning. A `revision` marks a bot as released: it stands for the bot
in stored runs, and is raised whenever its play changes. Leave it out of a bot that you are still
working on, which is then known by a hash of its file.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from yatzy_sim.support.text import name_words


def __getattr__(name: str) -> Any:
    """Find a bot's class in the file of its name: `BonusPace` in bonus_pace.py."""
    module = f"{__name__}.{'_'.join(name_words(name)).lower()}"
    if not name[0].isupper() or find_spec(module) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(module), name)
