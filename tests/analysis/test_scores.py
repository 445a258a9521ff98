"""`review` of logs of scores that have no dice."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_RULES, slow_case

from yatzy_sim import InputError, View, load_rules, plot_scores, review, solve, tournament
from yatzy_sim.analysis.scores import cells
from yatzy_sim.analysis.scores.checking import score_range

BOXES = "game,player,twos,fives,pair,yatzy,bonus,total\n"
CARDS = (
    BOXES
    + "1,Anna,4,10,12,0,10,36\n1,Erik,2,5,8,20,0,35\n2,Anna,0,5,6,0,0,11\n2,Erik,6,10,4,0,10,30\n"
)
FIGURES = [("Erik", 2, 32.5, 1), ("Anna", 2, 23.5, 1)]


@pytest.fixture
def reviewed(write):
    def of(text, rules="small.toml", encoding="utf-8"):
        write("small.toml", SMALL_RULES)
        Path("scores.csv").write_bytes(text.encode(encoding))
        return review("scores.csv", rules=rules)

    return of


def figures(result):
    return [(one.name, one.games, one.mean, one.wins) for one in result.players]


def errors(result):
    return [(one.row, one.player, one.kind) for one in result.errors]


def by_box(text):
    wide = pd.read_csv(io.StringIO(text))
    return wide.melt(["game", "player"], var_name="box", value_name="points").to_csv(index=False)


@pytest.mark.parametrize(
    "text",
    [
        "date,Anna,Erik\n2026-01-01,36,35\n2026-01-02,11,30\n",
        "Anna\tErik\n36\t35\n11\t30\n",
        "Our Yatzy, 2026;;\r\n;;\r\nDatum;Anna;Erik\r\n1.1.2026;36,0;35\r\n\r\n"
        "2.1.2026; 11 ;30\r\n3.1.2026;-;\N{EN DASH}\r\n",
        "sep=;\nSpel;Anna;Erik;Notes;\n1;36;35;close, too;\n2;11;30;;\nAverage;23,5;32,5;;\n",
        ",Anna,Erik,Winner\n46023,36,35,Anna\n,Anna,Erik,Winner\n46024,11,30,Erik\n",
        "Game,Name,Score\n1,Anna,36\n2,ANNA,11\n1,Erik,35\n2,erik ,30\n",
        "date,player,total\nFri,Anna,36\n,Erik,35\nFri,Anna,11\n,Erik,30\n",
        CARDS,
        CARDS.replace(",0,", ",-,"),
        by_box(CARDS),
        by_box(CARDS).replace("box", "Kategori"),
        "Anna,Erik,Sieger\n3.6E+01,\N{FULLWIDTH DIGIT THREE}5,Anna\n11.00,30,Erik\n",
        ",Anna,Erik\nTwos,4,2\nFives,10,5\nTotal,14,7\nPair,12,8\nYatzy,x,20\nTotal,36,35\n"
        "Twos,-,6\nFives,5,10\nPair,6,4\nYatzy,0,0\n",
    ],
)
def test_every_shape_gives_the_same_figures(reviewed, text):
    result = reviewed(text)
    assert (figures(result), result.errors) == (FIGURES, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_names_survive_their_encoding(reviewed, encoding):
    result = reviewed("Åsa;Jörg\n36;35\n", encoding=encoding)
    assert figures(result) == [("Åsa", 1, 36, 1), ("Jörg", 1, 35, 0)]


def test_thousands_and_negative_scores(reviewed):
    assert reviewed('A;B;C\n1.134;1 134;"1,134"\n', "yamb").players[2].mean == 1134
    assert reviewed("A\n\N{MINUS SIGN}2\n-1\n", "balut").players[0].mean == -1.5


def test_mistakes_are_named_by_row_and_do_not_count(reviewed):
    rows = "3,Anna,3,5,6,0,0,14\n3,Erik,2,5,6,0,0,13\n4,Anna,2,,6,,,8\n"
    rows += "4,Erik,6,10,4,0,0,20\n5,Anna,2,five,6,0,,\n5,Erik,-,-,-,-,-,-\n"
    result = reviewed("A title\n" + CARDS + rows)
    assert errors(result) == [
        (7, "Anna", "impossible"),
        (9, "Anna", "unfinished"),
        (10, "Erik", "sum"),
        (10, "Erik", "sum"),
        (11, "Anna", "unreadable"),
    ]
    assert figures(result) == [("Erik", 4, 27, 1), ("Anna", 2, 23.5, 1)]
    assert "The total says 20, but the boxes give 30." in str(result)
    assert "2 empty boxes: fives and yatzy" in str(result)
    assert errors(reviewed("Anna,Erik\n36,0\n64,63\n")) == [(3, "Anna", "impossible")]


def test_wins_need_a_rival_in_the_same_game(reviewed):
    tied = reviewed("A,B,C\n30,30,20\n40,,\n")
    assert [(one.wins, one.contests) for one in tied.players] == [(0.5, 1), (0.5, 1), (0, 1)]
    assert reviewed("player,total\nA,30\nB,20\n").players[0].wins is None
    unclear = reviewed("date,player,total\nFri,A,30\nFri,A,10\nFri,B,20\nSat,A,10\nSat,B,20\n")
    assert [(one.name, one.wins, one.contests) for one in unclear.players] == [
        ("B", 1, 1),
        ("A", 0, 1),
    ]


@pytest.mark.parametrize("rules", ["yahtzee", slow_case("triple"), slow_case("yamb"), "balut"])
def test_the_games_of_a_tournament_read_back(rules):
    loaded = load_rules(rules)
    tournament(["bonus-pace", "greedy"], games=400, rules=rules, out="run")
    rows = pd.read_parquet("run/games")
    rows[["game", "strategy", *loaded.boxes, "total"]].to_csv("scores.csv", index=False)
    result, low, high = review("scores.csv", rules=rules), *score_range(loaded)
    assert not result.errors and low <= rows["total"].min() and rows["total"].max() <= high
    for player in result.players:
        own = rows[rows["strategy"] == player.name]
        assert player.mean == pytest.approx(own["total"].mean())
        assert sum(player.by_box.values()) == pytest.approx(
            result.best_mean - player.mean, rel=0.05, abs=0.5 + 0.005 * result.best_mean
        )
        if loaded.bonus:
            assert player.bonus_rate == pytest.approx(
                (own[loaded.bonus_names] > 0).to_numpy().mean()
            )
    assert result.pairs[0].more_than_luck and len(plot_scores(result).axes) == 2


def test_the_range_of_scores():
    with pytest.raises(InputError, match="chance"):  # a joker does not make a zero possible
        View.of("12345", card={"chance": 0}, rules="yahtzee")
    assert score_range(load_rules()) == (5, 374)
    assert score_range(load_rules("yahtzee")) == (5, 1575)
    assert score_range(load_rules("balut")) == (-2, 29)


def test_a_lead_between_equal_players_is_seldom_more_than_luck(reviewed):
    totals = np.random.default_rng(0).normal(220, 40, (6, 200)).round().clip(5, 374).astype(int)
    result = reviewed(pd.DataFrame(totals).add_prefix("P").to_csv(index=False), "scandinavian")
    assert 0.005 < np.mean([pair.more_than_luck for pair in result.pairs]) < 0.06
    assert result.best_mean == solve().expected_score
    assert not reviewed("A,B\n30,20\n30,20\n").pairs[0].more_than_luck


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no header"),
        ("231,198\n187,260\n", "no header"),
        ("Anna,Erik\n", "no header"),
        ("omgång;spelare;poäng\n1;Anna;30\n", "'spelare' has text"),
        ("spelare;total\nAnna;30\n", "'spelare' has text"),
        ("name,games,mean\ngreedy,10,30\n", 'no "total"'),
        ("player,twos,fives,total\nAnna,2,5,30\n", "no column for pair and yatzy"),
        ("twos,fives,pair,yatzy\n2,5,6,0\n", 'no column "player"'),
        ("player,box,amount\nAnna,twos,2\n", 'no "points"'),
        ("Anna,anna\n30,20\n", "same name"),
        ("Anna,Erik\n30,20\nAnna,Bo\n10,20\n", "Row 3 is like another header"),
        ("player,total\nAnna,30\n,20\n", "Row 3 has points, but no player"),
    ],
)
def test_any_other_shape_is_refused_with_the_shapes(reviewed, text, reason):
    with pytest.raises(InputError, match=f"(?s){reason}.*game,player,box,points"):
        reviewed(text)


def test_workbooks_and_files_that_are_too_large(cli, reviewed, monkeypatch):
    for name in ("scores.xlsx", "renamed.csv"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as workbook:
            workbook.writestr("xl/workbook.xml", "<workbook/>" * 50)
        assert "date,Anna,Erik" in cli("review", name, status=2).output
    assert "Cannot read" in cli("review", "missing.csv", status=2).output
    assert not Path("results").exists()
    monkeypatch.setattr(cells, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit is 10 bytes"):
        reviewed(CARDS)


@pytest.mark.parametrize("text", [CARDS, BOXES + "1,$_a^$,2,,,,,\n", "$_a^$,B\n30,20\n"])
def test_the_command_prints_json_and_draws_a_chart(cli, write, text):
    words = write("log.CSV", text), "--rules", write("small.toml", SMALL_RULES), "--out", "out"
    found = json.loads(cli("review", *words, "--json").stdout)
    assert {"name", "games", "mean", "ci95", "wins", "by_box"} <= found["players"][0].keys()
    assert bool(found["errors"]) == (not found["players"][0]["games"])
    assert Path("out/charts/review.png").exists()
