"""Every public function answers an argument of the wrong kind with a short `InputError`."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import yatzy_sim
from yatzy_sim import InputError, States, View, Views, gym

# Any value counts as true or false, so these accept anything.
FLAGS = {
    "force",
    "allow_large",
    "luck_adjust",
    "keep_going",
    "replace_changed",
    "all_values",
    "store_code",
    "caption",
}
FUNCTIONS = [name for name in yatzy_sim.__all__ if inspect.isfunction(getattr(yatzy_sim, name))]


@pytest.fixture(scope="module")
def right():
    """A right value for each parameter that needs one."""
    small = {"games": 2, "rules": "yacht"}
    run = yatzy_sim.tournament(["greedy", "bonus-pace"], **small)
    return small | {
        **dict.fromkeys(("strategy", "a", "b"), "greedy"),
        "strategies": ["greedy", "greedy:face_ties=high"],
        "dice": "12345",
        "hold": "11",
        "box": "ones",
        "rolls_left": 1,
        "grid": {"face_ties": ["low"]},
        "params": ["face_ties"],
        "trials": 1,
        "max_minutes": 1e-9,
        "view": View.of("12345", rules="yacht"),
        "views": Views.of("12345", rules="yacht"),
        "states": States.of({}, "yacht"),
        "values": sum,
        "score": 100,
        "kept": np.ones((1, 5), bool),
        "table": np.zeros((252, 5), bool),
        "run": run,
        "path": run.path,
        "cards": ["yacht", "yacht"],
        "file": "marks.csv",
        "review": yatzy_sim.review("greedy", **small),
        "tuning": yatzy_sim.tune("greedy", ["face_ties"], trials=1, **small),
        "league": yatzy_sim.league(["greedy", "random"], **small),
        "rows": yatzy_sim.moves("greedy", **small),
    }


def assert_refuses_wrong_kinds(function, right):
    parameters = inspect.signature(function).parameters
    arguments = {name: right[name] for name in parameters if name in right}
    for name in parameters.keys() - FLAGS:
        for wrong in (object(), [object()] * 1000, {9: object()}):
            with pytest.raises(InputError) as raised:
                function(**arguments | {name: wrong})
            assert len(str(raised.value)) < 400, name


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function(right, name):
    if name == "load_sheet":
        Path(right["file"]).write_text("keep every 6")
    assert_refuses_wrong_kinds(getattr(yatzy_sim, name), right)


def test_the_methods(right):
    rules, solution = right["view"].rules, yatzy_sim.solve("yacht", target=100)
    methods = [View.of, Views.of, States.of, States.every, right["views"].random, rules.score]
    methods += [right["run"].games, gym.observe_moves]
    members = inspect.getmembers(solution, inspect.ismethod)
    for method in methods + [method for name, method in members if not name.startswith("_")]:
        assert_refuses_wrong_kinds(method, right)


def test_the_message_says_what_was_expected(right):
    for call, expected in [
        (lambda: yatzy_sim.plot_distributions(3), "run must be a Run, .* not 3"),
        (lambda: yatzy_sim.solve("yacht").win_holds(right["view"]), "must be the Views of a Batch"),
        (lambda: yatzy_sim.best_hold(right["views"], sum), "must be the View of a Strategy"),
        (lambda: yatzy_sim.load_rules(3), "rules must be a rule set's name"),
    ]:
        with pytest.raises(InputError, match=expected):
            call()
