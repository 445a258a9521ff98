"""Data that `play` stored in earlier releases: best scores, and games of the page.

`data` has a best score of 1.0.0 and a game of 1.1.0. `data-1.2` has a game and its score of 1.2.0.
"""

import shutil
from contextlib import closing

import pytest
from helpers import ROOT

from yatzy_sim import load_rules, replay
from yatzy_sim.play.best_scores import best_score
from yatzy_sim.play.web_store import StoredGames
from yatzy_sim.support.files import data_folder

STORED = ROOT / "tests" / "stored_play"


@pytest.fixture(autouse=True)
def _stored_data(_empty_working_folder):
    shutil.copytree(STORED / "data", data_folder(), dirs_exist_ok=True)


def test_a_best_score_is_found():
    assert best_score(load_rules("yacht")) == 211


def test_a_game_of_the_page_opens_where_it_was_left():
    with closing(StoredGames(data_folder() / "games", {})) as games:
        ((key, _, record),) = games.listing()
        assert record.summary.card == "yacht" and record.summary.costs
        with games.open(key) as session:
            assert session.text() == (STORED / "game.txt").read_text("utf-8")


def test_a_score_without_a_name_goes_to_those_who_played_its_game(write):
    shutil.copytree(STORED / "data-1.2", data_folder(), dirs_exist_ok=True)
    (file,) = (STORED / "data-1.2" / "games").glob("*.json")
    game = replay(file)
    assert best_score(game.rules) == max(game.totals)
    with closing(StoredGames(data_folder() / "games", {})) as games:
        games.listing()
        with games.open(file.stem) as session:  # its rules were given as JSON
            assert replay(write("game.txt", session.text())).totals == game.totals
    assert [best_score(game.rules, name) for name in ("Anna", "erik", "you")] == [
        *game.totals,
        None,
    ]
