import json
from pathlib import Path

import duckdb
import numpy as np
import oracle
import pandas as pd
import pyarrow.parquet as pq
import pytest
from bot_files import HighDice, keep_high
from helpers import SMALL_RULES, snapshot

from yatzy_sim import InputError, StrategyError, advise, load_rules, moves, tournament

VARIANTS = ["", "saved_rolls = true", "joker = 'forced'\nextra_yatzy = 30"]


def position_of(row, rules):
    sheet = {box: row[f"card_{box}"] for box in rules.boxes if row[f"card_{box}"] >= 0}
    return tuple(row[f"die_{die + 1}"] for die in range(rules.dice)), sheet


def in_words(action, dice, rules):
    if action >= 2**rules.dice:
        return f"score {rules.boxes[action - 2**rules.dice]}"
    kept = [str(face) for bit, face in enumerate(dice) if action >> bit & 1]
    return f"hold {' '.join(kept) or 'nothing'}"


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("bot", ["random", "optimal"])
def test_the_rows_add_up_to_each_games_total_and_regret(write, variant, bot):
    options = {"games": 1_500, "seed": 3, "rules": write("r.toml", variant + SMALL_RULES)}
    rows, stored = moves(bot, **options), tournament(bot, luck_adjust=True, **options).games()
    games = rows.groupby("game")
    assert rows["game"].is_monotonic_increasing and not rows["explored"].any()
    assert games["points"].sum().tolist() == games["value"].last().tolist() == list(stored["total"])
    assert games["loss"].sum().to_numpy() == pytest.approx(stored["regret"], abs=1e-4)
    assert (rows["total"] == games["points"].cumsum() - rows["points"]).all()


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_column_agrees_with_advise_and_the_plain_game(write, variant):
    rules = load_rules(write("r.toml", variant + SMALL_RULES))
    rows = moves("greedy", games=25, rules=rules, explore=0.5, all_values=True)
    for row in rows.to_dict("records"):
        dice, sheet = position_of(row, rules)
        assert row["turn"] == len(sheet) + 1
        assert row["upper_total"] == oracle.upper_total(rules.as_dict(), sheet)
        extra = row["total"] - sum(sheet.values()) - oracle.bonus(rules.as_dict(), sheet)
        advice = advise(dice, rolls_left=row["rolls_left"], card=sheet, rules=rules)
        advised = {move.move: move for move in advice}
        assert row["move"] == in_words(row["action"], dice, rules)
        assert advised[in_words(row["best_action"], dice, rules)].loss < 1e-4
        made = advised[row["move"]]
        assert (row["value"], row["loss"]) == pytest.approx(
            (made.value + extra, made.loss), abs=1e-4
        )
        words = [in_words(action, dice, rules) for action in range(len(row["values"]))]
        values = [advised[move].value + extra if move in advised else np.nan for move in words]
        assert row["values"] == pytest.approx(values, abs=1e-4, nan_ok=True)


def test_exploring_is_even_and_marked_and_the_same_whatever_the_jobs(write):
    options = {"games": 4_000, "rules": write("r.toml", SMALL_RULES), "explore": 0.25}
    rows = moves("optimal", jobs=3, **options)
    pd.testing.assert_frame_equal(rows, moves("optimal", jobs=1, **options))
    assert rows["explored"].mean() == pytest.approx(0.25, abs=0.01)
    assert (rows["loss"][~rows["explored"]] == 0).all()
    first = rows[rows["explored"] & (rows["turn"] == 1) & (rows["rolls_left"] == 2)]
    first = first.query("die_1 < die_2 < die_3")  # with equal dice, two actions are one move
    shares = first["action"].value_counts(normalize=True)
    assert set(shares.index) == set(range(12)) - {7} and abs(shares - 1 / 11).max() < 0.04


def test_the_command_writes_a_file_that_others_read(cli, write):
    words = [write("bot.py", keep_high), "-n", 100, "--rules", write("r.toml", SMALL_RULES)]
    result = cli("moves", *words, "--out", "data/all.parquet", "--all-values", "--json")
    table = pq.read_table("data/all.parquet")
    assert json.loads(result.stdout) == {
        "file": str(Path("data/all.parquet")),
        "rows": len(table),
        "games": 100,
        "values": "exact",
    }
    assert table["values"][0].as_py()[7] is None
    theirs = duckdb.sql("select * from 'data/all.parquet'").fetchall()
    assert theirs == [tuple(row.values()) for row in table.to_pylist()]


def fails_rarely():
    class KeepHigh(HighDice):
        def choose_box(self, view):
            if view.dice == (1, 1, 2) and view.turn == 4:
                raise AssertionError
            return super().choose_box(view)


def test_a_failure_after_random_moves_is_not_blamed_on_state(write):
    bot, rules = write("bot.py", fails_rarely), write("r.toml", SMALL_RULES)
    with pytest.raises(StrategyError, match="AssertionError") as failure:
        moves(bot, games=50_000, rules=rules, explore=1)
    assert "keeps state" not in str(failure.value)
    assert failure.value.__notes__ == [
        "That game had random moves in it, which a replay will not have."
    ]


def test_a_failure_leaves_no_file(write):
    bot = write("bot.py", fails_rarely)
    rules, before = write("r.toml", SMALL_RULES), snapshot(".")
    with pytest.raises(StrategyError, match="AssertionError"):
        moves(bot, games=50_000, rules=rules, out=Path("moves.parquet"))
    assert snapshot(".") == before
    with pytest.raises(InputError, match="give `out` a file"):
        moves("greedy", games=10**6)


def test_a_file_name_that_promises_another_format_is_refused():
    with pytest.raises(InputError, match=r"Parquet only\. Call the file all\.parquet"):
        moves("greedy", games=1, out="all.CSV")
    assert not Path("all.CSV").exists()
