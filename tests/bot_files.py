"""Writing a test's bot as ordinary code, and saving that code as a user's file.

The body of a function is the file:

    def test_a_bot_may_import_its_neighbour(write):
        def bot():
            import tuning

            class KeepHigh(HighDice):
                def choose_hold(self, view):
                    return hold_from(tuning.LOWEST, view)

        write("tuning.py", "LOWEST = 5")
        tournament(write("bot.py", bot))

Whatever the body uses from outside itself is put at the top of the file: a module as an import, a
function or class of the tests as its source, and any other value as a constant.
"""

import dis
import inspect
import textwrap
from pathlib import Path
from types import CodeType

import yatzy_sim
from yatzy_sim import Strategy

TESTS = Path(__file__).parent

# The mean of `HighDice` in games 0 to 499 of seed 0, by the lowest die held, from the oracle.
MEAN_FROM = {1: 97.582, 3: 128.184, 5: 148.768, 6: 139.328}


def hold_from(lowest, view):
    return [die for die in view.dice if die >= lowest]


class HighDice(Strategy):
    """Hold the high dice and take the most points."""

    threshold: int = 5

    def choose_hold(self, view):
        return hold_from(self.threshold, view)

    def choose_box(self, view):
        return max(view.options, key=lambda box: view.options[box])


def keep_high():
    class KeepHigh(HighDice):
        """Hold the high dice and take the most points."""


def holding_from(lowest):
    """A file like `keep_high`, with other code: it holds the dice from `lowest` up."""

    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(lowest, view)

    return bot


def source_of(function):
    """The body of a function that has no parameters, as a whole Python file."""
    body = textwrap.dedent(inspect.getsource(function).partition(":\n")[2])
    return "\n".join([*_definitions(function, {}).values(), body])


def _definitions(function, found):
    """Add to `found` the code that defines each name that the function takes from outside."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    values = {name: cell.cell_contents for name, cell in cells if name != "__class__"}
    for name in _global_names(function.__code__):
        if name in function.__globals__ and not name.startswith("__"):
            values[name] = function.__globals__[name]
    for name, value in values.items():
        _define(name, value, found)
    return found


def _define(name, value, found):
    if name in found:
        return
    if inspect.ismodule(value):
        found[name] = f"import {value.__name__} as {name}"
    elif name in yatzy_sim.__all__ and value is getattr(yatzy_sim, name):
        found[name] = f"from yatzy_sim import {name}"
    elif not callable(value):
        found[name] = f"{name} = {value!r}"
    elif inspect.isclass(value) and _is_from_tests(value):
        for base in value.__bases__:
            _define(base.__name__, base, found)
        for method in filter(inspect.isfunction, vars(value).values()):
            _definitions(method, found)
        # With an underscore in front, a base class does not count as a bot of the file.
        source = textwrap.dedent(inspect.getsource(value))
        found[name] = source.replace(value.__name__, f"_{name}", 1) + f"{name} = _{name}"
    elif inspect.isfunction(value) and _is_from_tests(value):
        _definitions(value, found)
        found[name] = textwrap.dedent(inspect.getsource(value)) + f"{name} = {value.__name__}"
    else:
        found[name] = f"from {value.__module__} import {value.__name__} as {name}"


def _is_from_tests(value):
    try:
        return Path(inspect.getfile(value)).is_relative_to(TESTS)
    except TypeError:  # it is built into Python
        return False


def _global_names(code):
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
