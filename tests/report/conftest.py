"""Small stored runs that the tests of the charts share. None of them may be changed."""

import pytest

import yatzy_sim


@pytest.fixture(scope="session")
def trio():
    """Entered in an order that is not their rank, on a card with extra Yatzys."""
    bots = ["greedy", "bonus-pace", "greedy:face_ties=high"]
    return yatzy_sim.tournament(bots, games=500, rules="yahtzee", jobs=1)


@pytest.fixture(scope="session")
def crowd():
    """More entrants than a chart shows, with long names, on the largest card."""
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
