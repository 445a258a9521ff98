import json

import pytest

from yatzy_sim import advise, load_rules


@pytest.mark.parametrize("dice", ["22555", "2 2 5 5 5", "2,2,5,5,5", "2-2-5-5-5", "5, 2, 5, 2, 5"])
def test_the_teaching_hand(cli, dice):
    printed = cli("advise", *dice.split(), "--rolls-left", 0, "--json").stdout
    options = json.loads(printed)["options"]
    top = {option["move"]: option["value"] for option in options[:3]}
    expected = {
        "score full_house": 245.4876,
        "score fives": 244.9794,
        "score three_of_a_kind": 243.0154,
    }
    assert list(top) == list(expected) and top == pytest.approx(expected, abs=0.0002)
    assert len(options) == 15 and options[1]["loss"] == pytest.approx(0.5082, abs=0.0002)


def test_a_card_as_people_type_it(cli):
    cards = ("Full House=22, SIXES = 18,", "full-house=22,sixes=18")
    first, second = (
        cli("advise", "12346", "--rolls-left", 2, "--card", card, "--json").stdout for card in cards
    )
    assert first == second and "hold nothing" in first and "score sixes" not in first


@pytest.mark.slow
def test_values_agree_with_an_independent_solver():
    """That solver is slow, so only `yahtzee` is checked here. See results/optimum.md too."""
    from experiments.peer_values import largest_difference

    moves, difference = largest_difference("yahtzee", positions=300)
    assert moves > 3_000 and difference < 0.001


FULL = ",".join(f"{box}={5 * (box == 'chance')}" for box in load_rules("yacht").boxes)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("22557", "A die shows 1 to 6, not 7."),
        ("2255", "played with 5 dice, not 4."),
        (
            "22555 --card sixes=17",
            "sixes=17 is impossible: that box can hold 0, 6, 12, 18, 24, 30.",
        ),
        ("22555 --card sixes=18,Sixes=6", "sixes is given twice"),
        ("22555 --card sixs=18", "Did you mean 'sixes'?"),
        ("22555 --card sixes", "Cannot read 'sixes'"),
        (f"22555 --rules yacht --card {FULL}", "The card is full"),
        ("22555 --rolls-left 3", "Rolls left in turn 1 must be a whole number from 0 to 2"),
        ("22555 --rules forced --card twos=4", "twos cannot be filled while ones is open"),
        ("22555 --rules yahtzee --card extra_yatzy=100", "extra_yatzy=100 is impossible"),
    ],
)
def test_impossible_positions(cli, words, expected):
    assert expected in cli("advise", "--rolls-left", 0, *words.split(), status=2).stderr


def test_people_are_told_when_a_box_would_be_scratched(cli):
    assert "scratch small_straight" in cli("advise", "12346", "--rolls-left", 0).stdout


def test_each_move_has_its_likely_boxes_and_its_chance_of_the_bonus():
    card = "open=sixes+chance,upper=45,total=180"  # the bonus needs three sixes
    moves = {move.move: move for move in advise("12366", rolls_left=1, card=card)}
    hit, later = 1 - (5 / 6) ** 3, 0.354850  # a six in three dice; three sixes in a whole turn
    assert moves["hold 6 6"].likely_boxes == pytest.approx({"chance": 1 - hit, "sixes": hit})
    assert moves["hold 6 6"].bonus_chance == pytest.approx(hit + (1 - hit) * later, abs=2e-6)
    assert (moves["score sixes"].likely_boxes, moves["score sixes"].bonus_chance) == (
        {"sixes": 1},
        0,
    )
    assert advise("12366", rolls_left=1, rules="yacht")[0].bonus_chance is None


def test_making_a_box_and_scratching_it_are_told_apart(cli):
    position = {"rolls_left": 1, "rules": "yacht", "card": "open=yatzy+chance,total=100"}
    move = next(one for one in advise("23466", **position) if one.move == "hold 6 6")
    made = move.likely_boxes["yatzy"] - move.scratch_chances["yatzy"]
    assert made == pytest.approx(1 / 216) and "chance" not in move.scratch_chances
    words = "23466", "--rolls-left", 1, "--rules", "yacht", "--card", position["card"]
    assert "scratch yatzy" in cli("advise", *words).stdout.partition("likely ending")[2]


@pytest.mark.parametrize("goal", [{"target": 171}, {"opponents": ["open=yatzy,total=171"]}])
def test_reasons_about_the_mean_are_left_out_of_advice_for_another_goal(goal):
    card = "open=yatzy+chance,total=100"
    moves = advise("23466", rolls_left=1, rules="yacht", card=card, **goal)
    assert not any(move.likely_boxes for move in moves) and len(moves.tables()) == 1


@pytest.mark.slow
def test_a_tie_is_split_among_all_who_share_it():
    waiting = "open=yatzy,total=200"
    done = "open=none,total=200"
    misses = 1 - 0.046029  # the chance of no Yatzy in a turn
    for others, expected in (([done, done, waiting], misses / 4), ([waiting] * 5, misses**5 / 6)):
        moves = advise("12346", rolls_left=0, card=waiting, opponents=others)
        assert moves.win == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "card",
    [
        "chance=0",
        "open=ones+twos+threes+fours+fives+sixes+one_pair+two_pairs+three_of_a_kind+"
        "four_of_a_kind+small_straight+large_straight+full_house+chance,total=7",
        "open=ones,upper=0,total=2",
    ],
)
def test_a_card_that_no_game_can_reach_is_refused(cli, card):
    assert (
        "impossible" in cli("advise", "12346", "--rolls-left", 0, "--card", card, status=2).stderr
    )
