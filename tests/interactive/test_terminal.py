import re

import pytest

from yatzy_sim import InputError, View, load_rules, replay
from yatzy_sim.interactive.typed_moves import read_move


def script_of(game):
    """What a person would type to make the first player's moves."""
    steps = [step for step in game.steps if step.seat == 0]
    return "".join(f"{step.move}\n" for step in steps if step.move.count(" ") < 5)


def test_a_whole_game_against_a_bot(cli):
    game = replay(["greedy", "bonus-pace"], seed=4)
    typed = "hint\n77\nsixxes\n\ncards\n\n" + script_of(game)
    screen = cli("play", "bonus-pace", "--seed", 4, typed=typed).stdout
    for part in (
        "Round 15 of 15",
        "Roll 3",
        "pace for 63",
        "Hint: ",
        "not 7",
        "Did you mean 'sixes'?",
    ):
        assert part in screen
    assert f"You scored {game.total}" in screen and f"{game.totals[1]}  bonus-pace" in screen
    optimum, cost, luck = map(
        float, re.findall(r"(\S+)  (?:optimal play|your decisions|luck gave)", screen)
    )
    assert -cost == pytest.approx(game.loss(), abs=0.05)
    assert optimum + cost + luck == pytest.approx(game.total, abs=0.15)
    assert len(re.findall(r"cost \S+; better: ", screen)) == 3
    assert max(map(len, screen.splitlines())) <= 80


def test_the_best_score_is_kept_for_each_card(cli):
    best = replay("optimal", seed=1)
    assert "You made no mistakes" in cli("play", "--seed", 1, typed=script_of(best)).stdout
    in_order = "\n".join(load_rules().boxes) + "\n"
    assert f"Your best is {best.total}." in cli("play", typed=in_order).stdout
    assert f"Best {best.total}" in cli("play", typed="quit\n").stdout
    assert "Best" not in cli("play", "--rules", "yacht", typed="quit\n").stdout


def test_the_end_of_input_leaves_cleanly(cli):
    assert cli("play", "--rules", "maxi", typed="hint\nroll\n").stdout.endswith(
        "You left the game.\n"
    )


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("55", (5, 5)),
        ("Hold 5, 2", (2, 5)),
        ("h5", (5,)),
        ("r", ()),
        ("Full House", "full_house"),
        ("score ch", "chance"),
        ("four", "four_of_a_kind"),
    ],
)
def test_moves_as_people_type_them(text, move):
    assert read_move(text, View.of("22555", card="fours=4")) == move


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("66", "cannot hold"),
        ("22555", "name of a box"),
        ("t", "Which one"),
        ("fours", "filled already"),
    ],
)
def test_typing_mistakes(text, expected):
    with pytest.raises(InputError, match=expected):
        read_move(text, View.of("22555", card="fours=4"))
