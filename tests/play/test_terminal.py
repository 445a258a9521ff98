import re
from pathlib import Path

import pytest
from helpers import NO_VALUES

from yatzy_sim import View, load_rules, replay
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.play.terminal import read_move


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
        "Hint (estimated): ",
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
    assert max(map(len, screen.replace("(Enter) ", "\n").splitlines())) <= 80


def test_the_best_score_is_kept_for_each_card(cli):
    best = replay("optimal", seed=1)
    assert "You made no mistakes" in cli("play", "--seed", 1, typed=script_of(best)).stdout
    in_order = "\n".join(load_rules().boxes) + "\n"
    assert f"Your best is {best.total}." in cli("play", typed=in_order).stdout
    assert f"Best {best.total}" in cli("play", typed="quit\n").stdout
    assert "Best" not in cli("play", "--rules", "yacht", typed="quit\n").stdout


def test_the_end_of_input_leaves_cleanly(cli):
    assert cli("play", "--rules", NO_VALUES, typed="hint\nroll\n").stdout.endswith(
        "You left the game.\n"
    )


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("55", Event("hold", (5, 5))),
        ("Hold 5, 2", Event("hold", (2, 5))),
        ("h5", Event("hold", (5,))),
        ("r", Event("hold", ())),
        ("Full House", Event("score", box="full_house")),
        ("score ch", Event("score", box="chance")),
        ("four", Event("score", box="four_of_a_kind")),
    ],
)
def test_moves_as_people_type_them(text, move):
    assert read_move(text, View.of("22555", card="fours=4")) == move


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("66", "cannot hold"),
        ("22555", "choose a box"),
        ("t", "Which one"),
        ("keep fives", "Type the faces to hold"),
        ("scratch 2", "Unknown box '2'"),
        ("-", "Unknown box"),
        ("fours", "filled already"),
    ],
)
def test_typing_mistakes(cli, text, expected):
    assert expected in cli("play", "--own-dice", typed=f"11114\nfours\n22555\n{text}\n").stdout


def test_friends_with_real_dice_undo_and_a_saved_game(cli):
    typed = "12556\n55\n7\n155\nc\n\nfives\n23456\nchance\nu\nlarge\nq\n"
    words = "play", "--human", "Anna", "--human", "Erik", "--own-dice", "--save", "game.txt"
    screen = cli(*words, typed=typed).stdout
    for part in ("Anna> ", "Erik> ", "Roll 3 dice", "not 7", "upper total  ", "\nbonus  ", "?"):
        assert part in screen
    assert Path("game.txt").read_text() == (
        "rules: scandinavian\nAnna: 12556 keep 55 15555 fives\nErik: 23456 large straight\n"
    )
    assert "exists already" in cli(*words, status=2).stderr


def test_a_saved_game_replays_to_the_same_totals_under_house_rules(cli, write):
    rules = write("rules/ours.toml", 'extends = "yacht"\nboxes.chance.label = "Chans"')
    game = replay(["greedy", "optimal"], seed=2, rules=rules)
    words = "play", "optimal", "--seed", 2, "--rules", rules, "--save", "games/one.txt"
    cli(*words, typed=script_of(game))
    assert replay("games/one.txt").steps == game.steps
    assert Path("games/one.txt").read_text().startswith("rules: ../rules/ours.toml\n")


@pytest.mark.parametrize("help_", ["hint\n", "ones\nundo\n"])
def test_help_sets_no_best_score(cli, help_):
    in_order = "\n".join(load_rules().boxes) + "\n"
    assert "sets no best score" in cli("play", typed=help_ + in_order).stdout
    assert "Best" not in cli("play", typed="quit\n").stdout


def test_the_cards_of_six_players_fit_the_screen(cli):
    screen = cli("play", *["bonus-pace"] * 5, "--rules", "maxi", typed="c\n").stdout
    cards = screen[screen.rindex("> ") + 2 : screen.index("\nYou left")].splitlines()
    assert len(cards) == 24 and max(map(len, cards)) <= 80


def test_a_label_that_is_a_number_does_not_take_the_place_of_a_hold(write):
    rules = write("ours.toml", 'extends = "yacht"\nboxes.sixes.label = "6"')
    early, late = (View.of("12356", rolls_left=left, rules=rules) for left in (1, 0))
    assert read_move("6", early) == read_move("hold 6", early) == Event("hold", (6,))
    assert read_move("6", late) == read_move("score 6", early) == Event("score", box="sixes")


@pytest.mark.parametrize("parent", ["yacht", "ours.toml"])
def test_a_game_with_rules_in_json_can_be_replayed(cli, write, parent):
    write("ours.toml", 'extends = "yacht"')
    rules = f'{{"extends":"{parent}",\n"rolls":2}}'
    cli("play", "--rules", rules, "--save", "sub/g.txt", typed="chance\nq\n")
    assert replay("sub/g.txt").rules == load_rules(rules)


def test_a_best_score_belongs_to_one_person(cli):
    words = "play", "--rules", '{"dice":2,"boxes":{"chance":{"needs":"anything"}}}', "--own-dice"
    end = cli(*words, "--human", "Anna", "--human", "Erik", typed="66\nch\n12\nch\n").stdout
    assert "12 is Anna's best score under these rules. 3 is Erik's best" in end
    assert "Your best is 3." in cli(*words, "--human", "erik", typed="11\nch\n").stdout
    assert "Best" not in cli(*words, typed="q\n").stdout


def test_a_hint_marks_an_estimate_and_no_exact_share(cli):
    early = cli("play", "greedy", "--rules", "yacht", typed="hint\n").stdout
    assert re.search(r"Hint \(estimated\): .*? wins ~\d", early)
    rules = '{"dice":2,"boxes":{"chance":{"needs":"anything"}}}'
    late = cli("play", "greedy", "--rules", rules, typed="hint\n").stdout
    assert "Hint: " in late and " wins " in late and "~" not in late


def test_the_last_move_includes_an_extra_yatzy(cli):
    words = "play", "--rules", "yahtzee", "--own-dice", "--human", "Anna", "--human", "Erik"
    screen = cli(*words, typed="66666\nya\n12346\nones\n66666\nsixes\n").stdout
    assert "Anna 180 (30 in sixes, and 100 extra)" in screen
