"""The figures that the page gets, and whose they are."""

from pathlib import Path

import numpy as np
import pytest
from bot_files import HighDice

from yatzy_sim import load_rules, replay
from yatzy_sim.coach.judged_game import Event, JudgedGame
from yatzy_sim.play.win_chances import win_chances
from yatzy_sim.solver.tables import table_for

ANNA, ERIK = {"name": "Anna"}, {"name": "Erik"}
ONE_DIE = {"name": "one", "dice": 1, "rolls": 1, "boxes": {"chance": {"needs": "anything"}}}


@pytest.mark.parametrize(
    ("faces", "shares"), [((3, 5), [0, 3 / 4, 1 / 4]), ((5, 5), [7 / 18, 7 / 18, 2 / 9])]
)
def test_each_of_three_players_has_a_true_share_of_the_win(faces, shares):
    rules = load_rules(ONE_DIE)
    game = JudgedGame(rules, 0, [True] * 3, table_for(rules))
    for face in (*faces, 1):
        game.take(Event("roll", (face,)))
        game.take(Event("score", box="chance"))
    assert [seat[2] for seat in win_chances(game)] == pytest.approx(shares, abs=1e-4)


@pytest.mark.slow
def test_the_shares_of_a_whole_game_add_up_and_agree_with_the_coach():
    rules, played = load_rules(), replay(["optimal"] * 3, seed=1)
    game = JudgedGame(rules, 1, [False] * 3, table_for(rules))
    for step in played.steps:
        game.take(Event.of(step.choice))
    shares = np.transpose(win_chances(game))
    assert shares.sum(axis=1) == pytest.approx(np.ones(46), abs=1e-4)
    boxes = [step for step in played.steps if step.points is not None]
    own = [row[step.seat] for row, step in zip(shares[1:], boxes, strict=True)]
    assert own == pytest.approx([step.win for step in boxes], abs=0.05)
    assert shares[-2, np.argmin([cards.total()[0] for cards in game.cards[:2]])] == 0


def test_only_the_bot_that_is_missing_leaves(site, write):
    def own_bot():
        class KeepHigh(HighDice):
            pass

    first, later = site("optimal", write("bot.py", own_bot)), site("optimal")
    first.start(ANNA, {"name": "", "bot": "optimal"}, {"name": "", "bot": "keep-high"})
    first.play_on(1)
    later.path = first.path
    assert "keep-high plays here" in later.play_on(1).json["error"]
    players = later.send("drop_bot").json["players"]
    assert [(one["name"], len(one["card"])) for one in players] == [("Anna", 2), ("optimal", 2)]


def test_a_game_with_help_is_marked_and_shows_no_habit(site):
    game = site(seed=1)
    game.start(ANNA)
    game.play_on()
    alone = game.client.get("/progress").json
    game.start(ANNA)
    game.send("hints")
    game.play_on()
    both = game.client.get("/progress").json
    assert [one["is_helped"] for one in both["games"]] == [False, True]
    assert both["recent"] == 1 and both["habits"] == alone["habits"] != []
    for habit in both["habits"]:
        assert habit["count"] > 1 and habit["example"]["key"] == both["games"][0]["key"]


def test_one_mistake_is_no_habit(site):
    game = site(rules=[ONE_DIE | {"rolls": 2}])
    game.start(ANNA, rules="one", own_dice=True)
    game.send(kind="roll", dice=[1])
    game.play_on()
    progress = game.client.get("/progress").json
    assert progress["habits"] == [] and len(progress["practice"]) == 1


def test_progress_and_best_scores_are_each_persons_own(site):
    game, keys = site(rules=[ONE_DIE]), []
    for person, face in ((ANNA, 6), (ERIK, 2)):
        keys.append(game.start(person, rules="one", own_dice=True).json["key"])
        assert game.send(kind="roll", dice=[face]).json["best"] is None
        assert game.send(kind="score", box="chance").json["best"] == face
    assert game.client.get(f"/progress?of={keys[0]}:0").json["choice"] == "Anna · one"
    for unclear in ("", "somebody else"):
        assert game.client.get(f"/progress?of={unclear}").json == {
            "choices": ["Erik · one", "Anna · one"]
        }


def test_saved_rolls_go_down_as_they_are_used(site):
    game = site(
        rules=[
            ONE_DIE
            | {"rolls": 3, "saved_rolls": True, "boxes": {"ones": {"face": 1}, "twos": {"face": 2}}}
        ]
    )
    game.start(ANNA, rules="one")
    game.play_on(1)
    saved = [game.send(kind="hold", dice=[]).json["players"][0]["saved_rolls"] for _ in range(4)]
    assert saved == [2, 2, 1, 0]


def test_a_saved_game_keeps_its_rules_when_their_file_changes(site, write):
    game = site(rules=[write("ours.toml", 'extends = "yacht"')], file=Path("game.txt"))
    game.start(ANNA, rules="ours")
    write("ours.toml", 'extends = "classic"')
    game.play_on(1)
    assert replay("game.txt").rules.digest == load_rules("yacht").digest
