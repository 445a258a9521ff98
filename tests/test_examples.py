"""The examples in the docstrings of the public functions and classes are run."""

import doctest
import inspect

import pytest

import yatzy_sim
from yatzy_sim import gym

PUBLIC = {name: getattr(home, name) for home in (yatzy_sim, gym) for name in home.__all__}
EXAMPLES = {
    test.name: test
    for name, thing in PUBLIC.items()
    if inspect.isfunction(thing) or inspect.isclass(thing)
    for test in doctest.DocTestFinder().find(thing, name, globs={"__name__": "__main__"})
    if test.examples
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_it_shows(name):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(EXAMPLES[name]).failed == 0
