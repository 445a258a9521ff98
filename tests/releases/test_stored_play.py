"""Data that `play` stored in earlier releases: a best score (1.0.0) and a browser game (1.1.0)."""

import shutil
from contextlib import closing

import pytest
from helpers import ROOT

from yatzy_sim import load_rules
from yatzy_sim.interactive.best_scores import best_score
from yatzy_sim.interactive.web_store import StoredGames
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
