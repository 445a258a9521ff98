"""Small stored runs that the tests of the charts share. None of them may be changed."""

from functools import cache

import pytest

import yatzy_sim


@pytest.fixture(scope="session")
def trio():
    """Entered in an order that is not their rank, under rules with extra Yatzys."""
    bots = ["greedy", "bonus-pace", "greedy:face_ties=high"]
    return yatzy_sim.tournament(bots, games=500, rules="yahtzee", jobs=1)


@pytest.fixture(scope="session")
def crowd():
    """More bots than a chart shows, with long names, under the rules with the most boxes."""
    kinds = ["bonus-pace", "greedy:face_ties=high", "greedy:box_ties=first"]
    bots = {
        f"bonus-pace:patience=0.{n}5,upper_patience=0.25,pace=1.5": kinds[n % 3] for n in range(12)
    }
    return yatzy_sim.tournament({"greedy": "greedy"} | bots, games=30, rules="maxi", jobs=1)


@pytest.fixture(scope="session")
def adjusted():
    return yatzy_sim.tournament(["greedy"], games=200, rules="yacht", luck_adjust=True, jobs=1)


@pytest.fixture(scope="session")
def table():
    return yatzy_sim.match(["greedy", "greedy:face_ties=high", "greedy"], games=300, jobs=1)


@pytest.fixture(scope="session")
def swept():
    grid = {"patience": [0.3, 0.1], "pace": [2, 0, 1], "reach": [0.5, 0.8, 1.0]}
    return yatzy_sim.sweep("bonus-pace", grid, games=30, jobs=1)


@pytest.fixture(scope="session")
def small_sweep():
    """Luck-adjusted, and drawn as two lines."""
    grid = {"face_ties": ["low", "high"], "box_ties": ["first", "last"]}
    return yatzy_sim.sweep("greedy", grid, games=200, rules="yacht", luck_adjust=True, jobs=1)


@pytest.fixture(scope="session")
def reviewed():
    return yatzy_sim.review("greedy", games=200, rules="yacht", jobs=1)


@pytest.fixture(scope="session")
def tuned():
    return yatzy_sim.tune("greedy", ["face_ties"], trials=2, games=20, rules="yacht", jobs=1)


@pytest.fixture(scope="session")
def rated():
    """A league in which one bot never wins, so that its rating is a bound."""
    return yatzy_sim.league(["bonus-pace", "bonus-pace:pace=0", "random"], games=50, jobs=1)


@pytest.fixture(scope="session")
def drawn():
    """Draw a chart of a run once for all the tests, which may not change it."""
    return cache(lambda plot, run: plot(run))
