"""People playing rules with columns: in the terminal, through the server, and on the page."""

import re
from pathlib import Path

import pytest
from helpers import ROOT

from yatzy_sim import InputError, advise, replay, review

TINY = str(ROOT / "tests" / "column_rules" / "tiny_three.toml")
ANNA = {"name": "Anna"}


def bot(name):
    return {"name": name, "bot": name}


def test_the_terminal_announces_a_box_before_it_scores_it(cli):
    typed = "ones\nfiv a\nones d\nroll\nfives\nstr f\nquit\n"
    shown = cli("play", "--rules", "yamb", "--seed", 1, "--save", "game.txt", typed=typed).stdout
    assert "Which one: ones_down or ones_free or ones_announced?" in shown
    assert "Announced: fives_announced" in shown and "allow only fives_announced" in shown
    first, second, _ = Path("game.txt").read_text().splitlines()[1:]
    assert re.fullmatch(r"\d+ announce fives_announced keep nothing \d+ fives announced", first)
    assert second.endswith(" straight free")


@pytest.mark.parametrize("rules", ["yamb", "triple", "balut", "kismet"])
def test_the_screens_fit_80_by_24(cli, rules):
    shown = cli("play", "greedy", "--rules", rules, "--seed", 1, typed="quit\n").stdout
    lines = shown[: shown.rindex(">")].split("\n")
    assert len(lines) <= 24 and max(map(len, lines)) < 80


@pytest.mark.parametrize(
    "turn",
    [
        "12555 announce fives_announced keep 555 35555 fives_announced",
        "1 2 5 5 5, Announce Fives Announced, keep 5 5 5, 3 5 5 5 5, Fives",
        "12555 announce fives keep 555 35555 fives  # announce it first",
        "35555 fives announced",
        "35555 announce fives fives",
        "final 35555 fives announced",
    ],
)
def test_the_ways_to_write_an_announced_turn(write, turn):
    game = replay(write("game.txt", f"rules: yamb\n{turn}"))
    assert (game.steps[-1].move, game.total) == ("score fives_announced", 20)


def test_a_rows_name_is_its_next_field(write):
    game = replay(write("game.txt", "rules: balut\n44444 balut\n12444 fours\n44445 Fours"))
    assert [one.move for one in game.steps if one.points] == [
        "score balut_1",
        "score fours_1",
        "score fours_2",
    ]


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ("12555 keep 555 35555 fives announced", "fives_announced had to be announced"),
        ("12555 keep 555 35555 announce fives fives", "just after the first roll"),
        ("12555 announce fives_free fives free", "can only announce one of these: ones_announced"),
        ("12555 announce fives sixes announced", "now allow only fives_announced"),
        ("12555 announce fvies fives", "Unknown box 'fvies'"),
        ("12555 keep 555 35555 ones", "Which one: ones_down or ones_free"),
        ("12555 twos down", "now allow only"),
    ],
)
def test_impossible_turns_are_refused_by_their_line(write, turn, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        replay(write("game.txt", f"rules: yamb\n{turn}"))


def test_advice_follows_a_game_file_before_and_after_an_announcement(write):
    before = advise(write("a.txt", f"rules: {TINY}\n16"))
    after = advise(write("b.txt", f"rules: {TINY}\n16 announce sixes"))
    assert {one.move: one.value for one in before}["announce sixes_announced"] == after[0].value


def test_a_game_on_the_server_is_saved_replayed_reviewed_and_practised(site, write):
    table = site("optimal", "greedy", rules=[TINY], seed=0)
    table.start(ANNA, bot("optimal"), bot("greedy"), rules="tiny_three")
    while turn := table.facts()["turn"]:
        assert table.send("hints").json["hints"]
        if turn["must_announce"]:
            assert "must announce" in table.send(kind="hold", dice=[]).json["error"]
            turn = table.send(kind="announce", box=turn["announceable"][0]).json["turn"]
        table.send(kind="hold", dice=[])
        table.play_on(1)
    facts = table.facts()
    totals = [player["total"] for player in facts["players"]]
    assert [one["lines"][-1]["cells"][0]["figure"] for one in facts["players"]] == totals
    assert sum(one[-1] for one in facts["ending"]["wins"]) == pytest.approx(1)
    file = write("game.txt", table.client.get(f"{table.path}/game.txt").text)
    assert replay(file).totals == totals
    assert review(file, player="Anna").loss == pytest.approx(facts["ending"]["results"][0]["cost"])
    for position in table.client.get("/progress").json["practice"]:
        for box in table.client.get(f"/practice/{position}").json["turn"]["options"]:
            answer = table.client.post(f"/practice/{position}", json={"kind": "score", "box": box})
            assert answer.json["verdict"]["moves"][-1]["box"] == box
    assert answer.status_code == 200


def test_real_dice_are_entered_before_the_announcement_and_undo_takes_it_back(site):
    table = site(rules=["yamb"])
    table.start(ANNA, rules="yamb", own_dice=True)
    assert table.send(kind="announce", box="yamb_announced").status_code == 400
    assert len(table.send(kind="roll", dice=[6, 6, 6, 6, 1]).json["turn"]["announceable"]) == 13
    turn = table.send(kind="announce", box="yamb_announced").json["turn"]
    assert (turn["options"], turn["announced"]) == ({"yamb_announced": 0}, "yamb_announced")
    assert len(table.send("undo").json["turn"]["options"]) == 28


def test_declining_to_announce_can_be_written_and_a_forced_order_raises_no_doubt(write):
    assert replay(write("a.txt", "rules: yamb\n12555 announce nothing fives free")).total == 15
    write("down.toml", 'dice = 2\ncolumns.a.order = "down"\nboxes = { x.face = 1, y.face = 6 }')
    (note,) = replay(write("b.txt", "rules: down.toml\nfinal 11 x\nfinal 66 y")).notes
    assert note.startswith("Only the boxes")
