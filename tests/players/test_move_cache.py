import bisect
import copy
import json
import math
import pickle
import random
import re
import time
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pytest
from bot_files import HighDice, keep_high
from helpers import SMALL_RULES, stored_rows
from hypothesis import given, settings, strategies as st
from random_rules import small_rules

from yatzy_sim import (
    Strategy,
    StrategyError,
    View,
    best_hold,
    evaluate,
    exact,
    load_rules,
    replay,
    solve,
)
from yatzy_sim.bots.strategy import cached_during_play
from yatzy_sim.game import engine
from yatzy_sim.players import move_cache as tree
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.players.move_cache import MoveCache
from yatzy_sim.players.stand_ins import BonusNeeded, Open, Options
from yatzy_sim.plugins.host import player_for


@lru_cache(maxsize=4)
def remembered(thing, box):
    return box in thing, thing


def matched(view):
    match view.open, view.bonus_needed:
        case [only], _:
            return only
        case _, 0 | 3:
            return 1
    return 2


def or_else(function):
    try:
        return function()
    except KeyError:
        return None


# Ways to read a view `v`, given a box `b` and a small number `k`.
READINGS = [
    "b in v.open",
    "'nonsense' in v.open",
    "np.str_(b) in v.open",
    "len(v.open) > k",
    "bool(v.open)",
    "v.open[0]",
    "v.open[-2:]",
    "[*reversed(v.open)]",
    "sorted(set(v.open))",
    "v.open.count(b)",
    "v.open == (b,)",
    "('x',) + v.open < (b,) * k",
    "{v.open: 1}.get((b,))",
    "f'{v.open}'",
    "np.isin(v.open, [b]).tolist()",
    "np.array(v.open).size",
    "remembered(v.open, b)",
    "remembered(v.open, b)[1][0]",
    "pickle.loads(pickle.dumps(v.open))",
    "b in v.options",
    "v.options.get(b, -1)",
    "or_else(lambda: v.options[b])",
    "len(v.options)",
    "max(v.options, key=v.options.get)",
    "sum(v.options.values())",
    "{**v.options}",
    "v.options | {b: k}",
    "dict(v.options) == v.options",
    "v.bonus_needed > k",
    "v.bonus_needed >= k + 0.5",
    "k < v.bonus_needed <= 2 * k",
    "v.bonus_needed < k - 2.5",
    "v.bonus_needed == k",
    "v.bonus_needed != k / 2",
    "v.bonus_needed in (k, k + 1)",
    "v.bonus_needed > math.inf",
    "v.bonus_needed > v.upper_room",
    "v.bonus_needed > np.int64(k)",
    "np.float64(k) < v.bonus_needed",
    "not v.bonus_needed",
    "v.bonus_needed % 3",
    "(k - v.bonus_needed) // 2",
    "0.5 * v.bonus_needed ** 2",
    "divmod(50, v.bonus_needed + 1)",
    "math.sqrt(v.bonus_needed)",
    "min(v.bonus_needed, k)",
    "bisect.bisect([2, 5, 9], v.bonus_needed)",
    "'abcdef'[: v.bonus_needed]",
    "len(range(v.bonus_needed))",
    "f'{v.bonus_needed:03d}'[-1]",
    "'%d' % v.bonus_needed",
    "hash(v.bonus_needed) & 1",
    "v.bonus_needed.bit_length()",
    "copy.deepcopy(v.bonus_needed)",
    "(np.ones(2, np.float32) / 3 * v.bonus_needed).tolist()",
    "np.clip(v.bonus_needed, 1, k + 1)",
    "np.arange(200)[v.bonus_needed]",
    "isinstance(v.bonus_needed, int), isinstance(v.open, tuple), isinstance(v.open, Sequence)",
    "isinstance(v.options, Mapping), hasattr(v.bonus_needed, '__len__')",
    "matched(v)",
    "json.dumps([v.open, v.bonus_needed])",
    "v.turn",
    "v.rolls_left",
    "v.upper_room",
    "v.extra_yatzy_live",
    "v.counts[k % 6 + 1]",
    "best_hold(v, max)",
    "solve(v.rules).best_box(v)",
    "solve(v.rules).best_hold(v)",
]
USED_BY_READINGS = (bisect, copy, json, math, pickle, Mapping, Sequence, best_hold, solve)
READ = {text: eval(f"lambda v, b, k: ({text})") for text in READINGS}


def reader(readings, cached):
    """A bot whose moves depend on all that it reads. Each reading also picks the next one."""

    def digest(view):
        state = zlib.crc32(bytes(view.dice))
        for _ in range(3):
            text, box, k = readings[state % len(readings)]
            seen = READ[text](view, view.rules.boxes[box % len(view.rules.boxes)], k)
            state = zlib.crc32(repr(seen).encode(), state)
        return state

    class Reader(Strategy):
        cache_moves = cached

        def choose_hold(self, view):
            state = digest(view)
            return [die for place, die in enumerate(view.dice) if state >> place & 1]

        def choose_box(self, view):
            boxes, first = view.rules.boxes, digest(view) % len(view.rules.boxes)
            return next(box for box in boxes[first:] + boxes[:first] if box in view.options)

    return Reader()


def score_sheets(bot, rules, games=150):
    """The score sheets of two batches of games. The second batch starts with a filled cache."""
    rules, players = load_rules(rules), [player_for(bot, ErrorWriter("bot"))]
    return [engine.play(rules, players, seed, np.arange(games))[0].card.tolist() for seed in (0, 1)]


@settings(max_examples=30)
@given(
    small_rules(),
    st.lists(
        st.tuples(st.sampled_from(READINGS), st.integers(0, 3), st.integers(0, 9)),
        min_size=1,
        max_size=6,
    ),
)
def test_random_bots_play_the_same_with_and_without(rules, readings):
    assert score_sheets(reader(readings, True), rules, 30) == score_sheets(
        reader(readings, False), rules, 30
    )


@pytest.mark.parametrize(
    ("more", "step"),
    [
        ("saved_rolls = true", 5),
        pytest.param("forced_order = true", 1, marks=pytest.mark.slow),
        pytest.param("saved_rolls = true", 1, marks=pytest.mark.slow),
        pytest.param("joker = 'forced'", 1, marks=pytest.mark.slow),
    ],
)
def test_each_way_of_reading_by_itself(write, more, step):
    two_dice = SMALL_RULES.replace("dice = 3", "dice = 2").replace("3 alike", "2 alike")
    rules = load_rules(write("rules.toml", f"{more}\nextra_yatzy = 30\n{two_dice}"))
    for number, text in enumerate(READINGS[::step]):
        readings = [(text, number, 4)]
        cached, plain = reader(readings, True), reader(readings, False)
        assert score_sheets(cached, rules, 15) == score_sheets(plain, rules, 15), text


def test_stand_ins_give_what_the_real_values_do():
    """A bot that fails on a stand-in gets real values, which would hide a fault here."""
    real = View.of("12355", card="sixes=30,fives=25")
    fake = type("Fake", (View,), {"bonus_needed": None})()
    vars(fake).update(vars(real))
    for stand_in in (Open, Options, BonusNeeded):
        vars(fake)[stand_in._FIELD] = stand_in(getattr(real, stand_in._FIELD), {}, {}, {})
    for text in [text for text in READINGS if "json" not in text]:
        assert repr(READ[text](fake, "chance", 7)) == repr(READ[text](real, "chance", 7)), text


def plain_bot(hold, cached=True):
    class Bot(Strategy):
        cache_moves = cached

        def choose_hold(self, view):
            return hold(view)

        def choose_box(self, view):
            return next(iter(view.options))

    return Bot()


def test_a_stand_in_that_is_part_of_the_hold_counts_as_read(write):
    def hold(view):
        needed = view.bonus_needed
        return [needed] if view.dice == (1, 2, 5) and 0 < needed < 3 else []

    rules = write("small.toml", SMALL_RULES)
    assert score_sheets(plain_bot(hold), rules, 4_000) == score_sheets(
        plain_bot(hold, False), rules, 4_000
    )


def test_a_view_as_text_tells_positions_apart():
    def bot(cached):
        memo = {}
        return plain_bot(
            lambda view: memo.setdefault(str(view), view.dice[: view.bonus_needed % 5]), cached
        )

    assert score_sheets(bot(True), "forced") == score_sheets(bot(False), "forced")


def test_python_is_called_only_for_new_questions():
    calls = []

    def hold(view):
        calls.append(view.dice)
        return view.dice if "chance" in view.open and view.bonus_needed > 50 else []

    score_sheets(plain_bot(hold), "scandinavian", 2_000)
    # Three branches for each hand, and the spot checks of sixty decisions.
    assert 252 < len(calls) < 252 * 3 + 60 * 25


def test_a_full_cache_is_emptied(monkeypatch):
    monkeypatch.setattr(tree, "MAX_SLOTS", 2**10)
    readings = [("v.open[0]", 0, 0)]
    bot = reader(readings, True)
    assert score_sheets(bot, "yacht", 60) == score_sheets(reader(readings, False), "yacht", 60)
    trees = cached_during_play(bot, MoveCache, load_rules("yacht")).trees
    assert [len(one._edges) for one in trees.values()] == [2**10] * 2


@pytest.mark.parametrize("field", ["total", "card", "upper_total", "opponents", "rng", "memory"])
@pytest.mark.parametrize(("catches", "games"), [(False, 1), (False, 3), (True, 3)])
def test_reading_beyond_the_position_is_an_error(field, catches, games):
    def hold(view):
        if view.turn == 9 and catches:
            getattr(view, field, None)
        elif view.turn == 9:
            getattr(view, field)
        return []

    with pytest.raises(StrategyError, match=f"bot reads view.{field}, which is more than the"):
        score_sheets(plain_bot(hold), "yacht", games)


def test_a_random_or_stateful_bot_is_caught():
    rng, calls = random.Random(0), []
    for hold in (
        lambda view: view.dice[: rng.random() < 0.02],
        lambda view: calls.append(1) or view.dice[: len(calls) > 300],
    ):
        with pytest.raises(StrategyError, match=r"its cached move in turn \d+: it chose to hold"):
            score_sheets(plain_bot(hold), "scandinavian", 500)


def test_a_run_has_the_same_rows_and_names_the_bots_that_would_gain(cli, write):
    def slow_bot(cached=False, reads_total=False):
        def bot():
            class Slow(HighDice):
                cache_moves = cached

                def choose_box(self, view):
                    time.sleep(0.002)
                    if reads_total:
                        view.total  # noqa: B018 (reading it is the point)
                    return super().choose_box(view)

        return bot

    bots = [
        write("cached.py", slow_bot(cached=True)),
        write("could.py", slow_bot()),
        write("cannot.py", slow_bot(reads_total=True)),
    ]
    said = cli("tournament", *bots, "-n", 40, "--out", "run").stderr
    assert [line for line in said.splitlines() if "cache_moves" in line] == [
        "could reads only the position: for more speed in long runs, "
        "put `cache_moves = True` in the class."
    ]
    rows = stored_rows("run").set_index("strategy")
    assert rows.loc["cached"].to_numpy().tolist() == rows.loc["could"].to_numpy().tolist()


def test_an_error_names_a_game_that_shows_it():
    bot = plain_bot(lambda view: [] if (view.dice, view.turn) != ((1, 2, 3, 4, 6), 3) else 1 / 0)
    with pytest.raises(StrategyError, match="ZeroDivisionError") as caught:
        evaluate(bot, games=500)
    game = int(re.search(r"in game (\d+), turn 3", str(caught.value))[1])
    assert game > 0 and evaluate(bot, games=1).mean
    with pytest.raises(StrategyError, match=f"in game {game}, turn 3: ZeroDivisionError"):
        replay(bot, game=game)


@pytest.mark.parametrize("cached", [False, True])
def test_exact_gives_real_values_to_a_bot_that_can_detect_stand_ins(write, cached):
    def picky():
        class Picky(HighDice):
            cache_moves = cached

            def choose_hold(self, view):
                return super().choose_hold(view) if type(view.open) is tuple else []

    rules = write("small.toml", SMALL_RULES)
    usual = exact(write("usual.py", keep_high), rules=rules, jobs=1).mean
    assert exact(write("picky.py", picky), rules=rules, jobs=1).mean == pytest.approx(usual)
