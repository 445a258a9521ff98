import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from helpers import SMALL_RULES
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import InputError, advise, load_rules, replay, review
from yatzy_sim.coach.game_file import game_text
from yatzy_sim.coach.judged_game import Event, JudgedGame

CLEAN = """\
rules: scandinavian
Anna: 12556 keep 55 15556 keep 555 35555 fives
Erik: 23456 large straight
Anna: 11246 keep nothing 22335 two pairs
"""


def replayed(text, encoding="utf-8", **options):
    Path("game.txt").write_bytes(text.encode(encoding))
    return replay("game.txt", **options)


def test_an_unfinished_game_is_evaluated_move_by_move(cli):
    game = replayed(CLEAN)
    assert (game.names, game.totals, game.finished) == (["Anna", "Erik"], [30, 20], False)
    (advised,) = (move for move in advise("12556", rolls_left=2) if move.move == "hold 5 5")
    assert (game.steps[0].value, game.steps[0].loss) == pytest.approx((advised.value, advised.loss))
    rerolled = advise("11246", rolls_left=2, card="fives=20")
    assert game.steps[5].loss == pytest.approx(
        next(move.loss for move in rerolled if move.move == "hold nothing")
    )
    printed = json.loads(cli("replay", "game.txt", "--json").stdout)
    assert (printed["total"], [one["total"] for one in printed["players"]]) == (30, [30, 20])
    assert "Anna scored 30 so far." in cli("replay", "game.txt").stdout


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff# Friday: the rematch\n" + CLEAN.replace("\n", "  # what luck: 66666\n"),
        CLEAN.replace("\n", "# a note\n"),
        CLEAN.replace(" keep", ",\tkeep").replace(":", " :").replace("5 f", "5, f"),
        CLEAN.replace("12556", "6 5 5 2 1").replace("55 15556", "5,5, 1,5,5,5,6"),
        CLEAN.replace("23456", "2-3-4-5-6").replace("large straight", "Large_Straight."),
        CLEAN.replace("23456", "23456 keep 23456").replace("keep 555", "hold 555"),
        CLEAN.replace("rules: scandinavian\n", "").replace("Anna: 11", "ANNA:11"),
        CLEAN.replace(" ", "\u00a0"),
    ],
)
def test_files_as_people_type_them(text):
    assert replayed(text).steps == replayed(CLEAN).steps


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_name_survives_every_encoding(encoding):
    assert replayed(CLEAN.replace("Erik", "Åke Öberg"), encoding).names == ["Anna", "Åke Öberg"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Erik: 12345 keep 66 12366 chance", "You cannot hold 6 6: the dice are 1 2 3 4 5"),
        ("Erik: 12345 keep 12 13456 chance", "1 2 was kept, but is not among 1 3 4 5 6"),
        ("Erik: 23456 large straight", "large_straight is filled already"),
        ("Erik: 11111 keep 1 11111 keep 1 11111 keep 1 11111 ones", "No roll is left"),
        ("Erik: 12345 keep 12345 12345 chance", "Every die was kept"),
        ("Erik: 1234 chance", "5 dice, not 4"),
        ("Erik: 12347 chance", "not 7"),
        ("Erik: 12345 keep 12 1234 chance", "and then all 5 dice"),
        ("Erik: 12345 keep 12 chance", "and then all 5 dice"),
        ("Erik: 12345 keep 12 345 chance", "and then all 5 dice"),
        ("Erik: 12345 12346 chance", "say what was kept"),
        ("Erik: 12345 chanse", "Did you mean 'chance'?"),
        ("Erik: 12345 kep 12 12346 chance", "Unknown box 'kep 12"),
        ("Erik: 12345\nAnna: 12345 chance", "The turn has no box"),
        ("Anna: 12345 chance", "Erik is to play, not Anna"),
        ("Eric: 12345 chance", "Erik is to play, not Eric"),
        ("12345 chance", "must start with a name"),
        ("Erik: 12556 keep nothing 55 15556 fives", "and then all 5 dice"),
        ("Erik: 12556 fives 10", "Unknown box 'fives 10'"),
        ("Erik: chance", "starts with its first roll"),
        ("rules: yacht", "before the first turn"),
    ],
)
def test_an_impossible_line_is_refused_with_its_number(line, reason):
    with pytest.raises(InputError) as error:
        replayed(f"{CLEAN}\n{line}")
    assert str(error.value).startswith("game.txt, line 6: ") and reason in str(error.value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# nothing yet", "has no turn"),
        ("rules: yacht\nrules: classic\n12345 chance", "line 2: The rules are named once"),
        ("Anna: 12556 fives\n12345 ones", "line 2: .* must start with a name"),
        ("rules: yatch\n12345 chance", "line 1: Unknown rules 'yatch'. Did you mean 'yacht'?"),
        ("rules: forced\n12345 chance", "line 2: The rules now allow only ones"),
        ("".join(f"{name}: 12345 chance\n" for name in "abcdefg"), "line 7: .* at most 6 players"),
        (
            "".join(f"12345 {box}\n" for box in [*load_rules().boxes, "ones"]),
            "line 16: The game is",
        ),
        ("#" * 70_000, "too large"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_file_that_is_not_a_game_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        replayed(text)


def test_a_missing_file_and_options_that_do_not_apply_are_named(cli):
    assert "Cannot read lost.txt" in cli("replay", "lost.txt", status=2).stderr
    with pytest.raises(InputError, match="Only --rules"):
        replayed(CLEAN, seed=3)


def test_a_rules_file_is_found_beside_the_game_and_its_labels_are_read(write):
    write("night/a #1.toml", 'extends = "yacht"\nboxes.four_of_a_kind.label = "4 lika: 1 #1"')
    turn = "12555 keep 555 2 5 5 5 5 4 lika: 1 #1 # yes"
    game = write("night/game.txt", f'rules: "a #1.toml"\n{turn}')
    assert replay(game).totals == [20]
    assert replayed("rules: lost.toml\n23456 large straight", rules="yacht").totals == [30]


def test_a_game_is_read_back_as_it_was_after_every_event(write):
    check_read_back(load_rules(write("small.toml", SMALL_RULES)))


@pytest.mark.slow
@settings(max_examples=8)
@given(small_rules())
def test_a_game_is_read_back_under_any_rules(rules):
    check_read_back(rules)


def check_read_back(rules):
    names, random = ['greedy:a="1" # b', "Rules"], np.random.default_rng(0)
    game = JudgedGame(rules, 0, [False, True], None)
    cards, extras = [{}, {}], [0, 0]
    while game.decision:
        view, seat = game.view, game.player
        if game.awaits_roll:
            rolled = random.integers(1, 7, rules.dice - len(game.held)).tolist()
            game.take(Event("roll", (*game.held, *rolled)))
        elif view.rolls_left and random.random() < 0.6:
            game.take(Event("hold", view.dice[: random.integers(rules.dice)]))
        else:
            roll = game.decision.rolls_made[0]
            offers = oracle.options(rules.as_dict(), cards[seat], view.dice, roll)
            box = list(offers)[random.integers(len(offers))]
            extras[seat] += oracle.extra(rules.as_dict(), cards[seat], view.dice)
            cards[seat][box] = offers[box]
            game.take(Event("score", box=box))
        again = replayed(game_text(game, names, "any"), rules=rules)
        assert [step.move for step in again.steps] == [str(one.move) for one in game.played]
    assert again.names == names and again.finished
    assert again.totals == [
        sum(card.values()) + oracle.bonus(rules.as_dict(), card) + extra
        for card, extra in zip(cards, extras, strict=True)
    ]


@pytest.mark.parametrize("mark", [". ", ") ", "."])
def test_turns_may_be_numbered(mark):
    rules, *turns = CLEAN.splitlines()
    lines = [f"{1 + count // 2}{mark}{turn}" for count, turn in enumerate(turns)]
    numbered = replayed("\n".join([rules, *lines]))
    assert numbered.names == ["Anna", "Erik"] and numbered.steps == replayed(CLEAN).steps


def test_a_line_that_is_too_long_is_refused():
    with pytest.raises(InputError, match="line 1: A turn has at most 4,000 characters"):
        replayed("Anna" + " " * 60_000 + "12345 chance")


@pytest.mark.parametrize("box", ['ones = { label = "#1" }', '"#7" = { needs = "total 7" }'])
def test_a_box_cannot_be_named_like_a_comment(write, box):
    with pytest.raises(InputError, match="cannot start with #"):
        load_rules(write("house.toml", f'extends = "yacht"\n[boxes]\n{box}'))


def test_only_the_box_is_judged_if_only_the_final_dice_are_given(write):
    steps = replay(write("g.txt", "Al: FINAL 3 5 5 5 5 fives\nBo: final 11246 chance")).steps
    assert [(step.move, step.rolls_left) for step in steps] == [
        ("score fives", 0),
        ("score chance", 0),
    ]
    chance = next(one for one in advise("11246", rolls_left=0) if one.move == "score chance")
    assert [step.loss for step in steps] == pytest.approx([0, chance.loss])
    with pytest.raises(InputError, match='line 1: After "final" come only'):
        replay(write("g.txt", "final 12556 keep 55 35555 fives"))


def test_advice_for_the_end_of_a_file(cli, write):
    file = write("g.txt", "Al: 35555 fives\nBo: 12556 keep 55 22555")
    assert advise(file) == advise("22555", rolls_left=1, opponents=["fives=20"])
    assert "Bo, turn 1: 2 2 5 5 5, 1 roll left" in cli("advise", file).stderr
    assert "whole position" in cli("advise", file, "--rolls-left", 1, status=2).stderr
    assert "--rolls-left" in cli("advise", "22555", status=2).stderr
    assert "Add the next roll" in cli("advise", write("g.txt", "35555 fives"), status=2).stderr


def test_a_persons_games_are_reviewed_together(cli, write):
    write("club/a.txt", "rules: yacht\nAl: 11246 chance\nBo: 23456 large straight")
    write("club/b.txt", "rules: yacht\nBo: final 11226 chance")
    write("club/c.txt", "rules: classic\nBo: 11246 chance")
    write("club/notes.txt", "Bring dice.")
    result = cli("review", "club", "--json")
    printed, losses = (
        json.loads(result.stdout),
        [replay("club/a.txt").loss(1), replay("club/b.txt").loss()],
    )
    assert (printed["name"], printed["games"]) == ("Bo", 2)
    assert [one["loss"] for one in printed["by_game"]] == pytest.approx(losses)
    assert printed["loss"] == pytest.approx(sum(losses) / 2)
    assert (
        printed["worst"][0]["examples"][0]["game"] == 2 and "chance" in printed["worst"][0]["habit"]
    )
    assert "notes.txt" in result.stderr and "1 game of other rule sets" in result.stderr
    assert review(["club/a.txt", "club/b.txt"], player="al").games == 1
    with pytest.raises(InputError, match="Unknown player 'Cy'"):
        review("club/a.txt", player="Cy")


def test_a_review_of_final_dice_says_that_only_the_boxes_were_judged(write):
    lines = ["final 12346 sixes", "final 22555 chance"]
    result = review(write("game.txt", "\n".join(lines)))
    assert result.boxes_only and "by the choice of boxes alone" in str(result)
    assert "first hold" not in str(result) and "order of play" not in str(result)
    assert "Only the boxes were judged, because" in str(replay("game.txt"))
    mixed = review(write("game.txt", "\n".join([*lines, "12346 ones"])))
    assert not mixed.boxes_only and "Only the boxes were judged in 2 of 3 turns" in str(mixed)


@pytest.mark.parametrize(("rules", "asks"), [("scandinavian", True), ("forced", False)])
@pytest.mark.parametrize("start", ["final 12346", "12346"])
def test_a_game_in_the_order_of_the_score_sheet_is_questioned(write, rules, asks, start):
    boxes = list(load_rules().boxes)
    if asks:  # as on a sheet that has these two the other way round
        boxes[-2:] = boxes[:-3:-1]
    lines = [f"rules: {rules}", *(f"{start} {box}" for box in boxes)]
    file = write("game.txt", "\n".join(lines))
    for result in (review(file), replay(file)):
        assert ("really the order of play in game.txt?" in str(result)) == asks


def test_the_games_of_other_rules_are_left_out_of_a_folders_review(write, caplog):
    for name, first in (("a", "rules: yacht"), ("b", "rules: classic"), ("c", "")):
        write(f"games/{name}.txt", f"{first}\n22555 full house")
    found = review("games", rules="yacht").by_game
    assert [Path(game["file"]).stem for game in found] == ["a", "c"]
    assert "Leaving out 1 game" in caplog.text
    assert review("games/b.txt", rules="yacht").rules.name == "yacht"


@pytest.mark.parametrize(
    "line",
    ["6 6 5 4 1 pair", "66541 1 pair", "6 6 1 2 3 keep 6 6 6 6 5 4 1 pair", "66541 pair"],
)
def test_the_last_die_is_not_taken_for_the_start_of_a_box(write, line):
    assert "1 4 5 6 6" in str(replay(write("game.txt", line)))
