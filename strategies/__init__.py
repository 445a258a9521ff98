"""The built-in bots, one in each file. They use only the public API, so copy one to start yours.

A new file here is found automatically. A released bot has a `revision`, which identifies it in
stored runs and must be raised whenever its play changes. Leave it out while you work on a bot,
which is then identified by a hash of its file.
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
