"""The descriptions of arguments that many public functions share, so each is written once."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

SHARED_ARGUMENTS = {
    "strategy": "A bot: its name or file as on the command line, its class, or an instance.",
    "games": "How many games to play. They are numbered from 0.",
    "seed": "The seed of the dice. The same seed always gives the same dice.",
    "rules": "A card's name, the path of a rules file, or a `Rules`. By default, the usual card.",
    "jobs": "How many cores to use. By default, all of them.",
    "luck_adjust": "Also estimate the mean score with the luck of the dice taken out.",
    "timeout": "The most seconds that one call to a user's bot may take.",
    "plugins": "Folders of Python files whose bots can then be given by name.",
    "scheduler": "The address of a Dask scheduler, whose workers then play the games.",
    "run": "A run, as `tournament`, `match`, `sweep` and `load_run` return it.",
    "ax": "The matplotlib axes to draw on. By default, those of a new figure.",
}

_Function = TypeVar("_Function", bound=Callable[..., Any])


def shared_arguments(function: _Function) -> _Function:
    """Add to a function's docstring the shared arguments that its "Args:" section leaves out."""
    text = inspect.getdoc(function) or ""
    start, own, rest = re.findall(r"(?s)(.*?)(?:\n\nArgs:\n(.*?))?(\n\n[A-Z]\w+:\n.*|$)", text)[0]
    described = dict(re.findall(r"(?ms)^    (\w+): (.*?)(?=\n    \w|\Z)", own))
    lines = [
        f"    {name}: {(SHARED_ARGUMENTS | described)[name]}"
        for name in inspect.signature(function).parameters
        if name in SHARED_ARGUMENTS | described
    ]
    function.__doc__ = "\n".join([start, "", "Args:", *lines]) + rest
    return function
