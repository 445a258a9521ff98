"""The built-in bots, one file each, written against the public API alone. Copy one to start yours.

A file added here is found by scanning. A `revision` marks a bot as released: it stands for the bot
in stored runs, and is raised whenever its play changes. Leave it out of a bot that you are still
working on, which is then known by a hash of its file.
"""

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def __getattr__(name: str) -> Any:
    """`from yatzy_sim.strategies import BonusPace` finds it in bonus_pace.py."""
    module = f"{__name__}.{re.sub('(?<=.)(?=[A-Z])', '_', name).lower()}"
    if not name[0].isupper() or find_spec(module) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(module), name)
