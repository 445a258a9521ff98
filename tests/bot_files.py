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
function or class of the tests as its source, and any other value as a constant. The file has one
namespace, so two different things that it uses must not have the same name.
"""

import dis
import inspect
import json
import sys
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


def on_import(action):
    """A file like `keep_high` that calls `action()` when it is imported."""

    def bot():
        action()

        class KeepHigh(HighDice):
            pass

    return bot


def before_each_hold(action):
    """A file like `keep_high`, whose bot calls `action(view)` before it chooses a hold."""

    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                action(view)
                return super().choose_hold(view)

    return bot


def before_each_box(action):
    """A file like `keep_high`, whose bot calls `action(view)` before it chooses a box."""

    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                action(view)
                return super().choose_box(view)

    return bot


def holding_from_tuning():
    """A bot that holds the dice from `LOWEST` up, which it imports from the module `tuning`."""
    import tuning

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from(tuning.LOWEST, view)


def hold_from_in_game_0(lowest, view):
    """The holds of `HighDice`, except in the first roll of game 0 of seed 0, which is rare."""
    is_rare = view.turn == 1 and view.rolls_left == 2 and view.dice == (2, 3, 4, 4, 5)
    return hold_from(lowest if is_rare else 5, view)


def divides_by_zero():
    class KeepHigh(HighDice):
        def choose_box(self, view):
            return 1 / 0


# Bots that are programs. They run with `python -S`, so they can use only the standard library.


def serve(answer):
    """Reply to each line of questions with `answer(questions)`, and then return the greeting."""
    greeting = json.loads(input())
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
    return greeting


def high_dice_answers(questions, lowest=5):
    """The moves of `HighDice`, as a program gives them."""
    return [
        [die for die in question["dice"] if die >= lowest]
        if question["ask"] == "hold"
        else max(question["options"], key=question["options"].get)
        for question in questions
    ]


def keep_high_program():
    serve(high_dice_answers)


def answering(answer):
    """A program that replies to each line of questions with `answer(questions)`."""

    def program():
        serve(answer)

    return program


def source_of(function):
    """The body of a function that has no parameters, as a whole Python file."""
    body = textwrap.dedent(inspect.getsource(function).partition(":\n")[2])
    return "\n".join([*_definitions(function, {}).values(), body])


def save(path, content):
    """Write text, or the body of a function, to a file. Make its folder if necessary."""
    text = source_of(content) if callable(content) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8", newline="\n")


def _definitions(function, found):
    """Add to `found` the code that defines each name that the function takes from outside."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    values = {name: cell.cell_contents for name, cell in cells if not name.startswith("__")}
    for name in _global_names(function.__code__):
        # Pytest compiles an `assert` with names of its own, which start with "@".
        if name in function.__globals__ and not name.startswith(("__", "@")):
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
        # From Python 3.14, the last of these reads the names in a class's annotations.
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
