"""Bots and the harness on rules with columns."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from bot_files import HighDice
from helpers import ROOT, stored_rows

import yatzy_sim
from yatzy_sim import (
    BatchStrategy,
    InputError,
    StrategyError,
    best_boxes,
    evaluate,
    load_rules,
    match,
    review,
    solve,
    tournament,
)
from yatzy_sim.report import data
from yatzy_sim.support.text import shell_words

TINY = str(ROOT / "tests" / "column_rules" / "tiny_three.toml")
PENALTY = {"extends": "yacht", "bonus": {"steps": {"0": -200, "63": 20}}}


@pytest.mark.parametrize("rules", ["yamb", "triple", "balut", "kismet"])
def test_bonus_pace_beats_greedy_which_beats_random(rules):
    weakest, middle, best = (
        evaluate(bot, games=60, rules=rules) for bot in ("random", "greedy", "bonus-pace")
    )
    assert weakest.mean + weakest.ci95 < middle.mean < best.mean - best.ci95 - middle.ci95


@pytest.mark.parametrize(
    ("rules", "left_out"),
    [("yamb", "(max|min)_.*"), ("triple", ""), ("balut", r".*_\d"), (PENALTY, "")],
)
def test_the_stored_columns_add_up_and_the_figures_and_charts_follow_them(rules, left_out):
    run = tournament(["greedy", "bonus-pace"], games=300, rules=rules, out="run")
    rows = stored_rows("run")
    parts = rows.filter(regex=f"^(?!(strategy|game|total|{left_out})$)")
    assert parts.sum(axis=1).tolist() == rows.total.tolist()
    bots = data.shown_entrants(run)
    for bot, means in zip(bots, data.tallies(run, bots).source_means, strict=True):
        own = rows[rows.strategy == bot.name]
        assert means.sum() == pytest.approx(own.total.mean()) == bot.figures.mean
        assert bot.figures.median == own.total.median()
        if len(bonuses := own.filter(regex="^bonus").to_numpy().ravel()):
            assert bot.figures.bonus_rate == pytest.approx(np.mean(bonuses > 0))
    (line, *_) = yatzy_sim.plot_score_chances(run, names=["greedy"]).axes[0].lines
    totals = rows[rows.strategy == "greedy"].total
    assert line.get_ydata() == pytest.approx(
        [np.mean(totals >= score) for score in line.get_xdata()]
    )
    edges = yatzy_sim.plot_distributions(run).axes[0].patches[0].get_data().edges
    assert edges[0] < rows.total.min() < edges[1]


def test_a_run_continues_with_the_same_games():
    tournament(["bonus-pace"], games=50, rules="yamb", out="run")
    tournament(["bonus-pace"], games=120, rules="yamb", out="run")
    assert (
        stored_rows("run").total.tolist()
        == evaluate("bonus-pace", games=120, rules="yamb").totals.tolist()
    )


class Announcer(HighDice):
    def announce(self, view):
        return (
            "Sixes announced" if view.counts[6] > 2 and "sixes_announced" in view.options else None
        )


class BatchAnnouncer(BatchStrategy):
    def announce(self, views):
        box = views.rules.box_number("sixes_announced")
        return np.where((views.counts[:, 5] > 2) & views.legal[:, box], box, -1)

    def choose_holds(self, views):
        return views.dice >= 5

    def choose_boxes(self, views):
        return best_boxes(views)


def test_plain_and_batch_bots_announce_alike():
    plain, batch, silent = (
        evaluate(bot(), games=40, rules="yamb").totals
        for bot in (Announcer, BatchAnnouncer, HighDice)
    )
    assert plain.tolist() == batch.tolist() != silent.tolist()


@pytest.mark.parametrize(
    ("said", "box", "message"),
    [
        ("ones_free", None, "announced ones_free, but can announce only ones_announced, twos_"),
        ("ones", None, "Did you mean 'ones_announced'|Choose from: ones_announced"),
        (3, None, "announce returned 3, but must return the name of a box, or None"),
        ("ones_announced", "ones_free", "chose ones_free, but had announced ones_announced"),
        ("ones_announced", None, "turn 2: it chose ones_announced, which is already filled"),
        (None, "ones_announced", "chose ones_announced, but the rules now allow only ones_down"),
        (None, "twos_down", "chose twos_down, but the rules now allow only ones_down"),
    ],
)
def test_illegal_moves_are_explained(said, box, message):
    class Careless(HighDice):
        def announce(self, view):
            return said

        def choose_box(self, view):
            return box or super().choose_box(view)

    with pytest.raises(StrategyError, match=message):
        evaluate(Careless(), games=3, rules="yamb")


def test_a_hang_in_announce_names_the_position(write):
    def bot():
        import time

        class Slow(HighDice):
            def announce(self, view):
                time.sleep(99 * (view.turn == 3))

    with pytest.raises(StrategyError, match=r"(?s)turn 3.*Open boxes: .*yamb_announced"):
        tournament(write("bot.py", bot), games=2, rules="yamb", timeout=0.5)


def test_a_bot_that_caches_its_moves_plays_without_and_is_told(cli, write):
    def bot():
        class Cached(HighDice):
            cache_moves = True

    result = cli("tournament", write("bot.py", bot), "--rules", "balut", "-n", 30, "--json")
    assert "without `cache_moves`, because balut has fields" in result.stderr
    assert (
        json.loads(result.stdout)["strategies"][0]["mean"]
        == evaluate(HighDice(), games=30, rules="balut").mean
    )


@pytest.mark.parametrize("rules", ["balut", TINY])
def test_a_program_sees_what_a_plain_bot_sees(write, rules):
    def program():
        import json
        import sys

        boxes = json.loads(input())["rules"]["boxes"]
        for line in sys.stdin:
            (asked,) = json.loads(line)
            assert asked["open"][0] in boxes
            with open("../seen.txt", "a") as file:  # noqa: PTH123
                print(
                    json.dumps([asked[key] for key in ("total", "announced", "columns")]), file=file
                )
            print(
                json.dumps([[] if asked["ask"] == "hold" else next(iter(asked["options"]))]),
                flush=True,
            )

    class Plain(HighDice):
        def choose_hold(self, view):
            seen.append(
                [
                    view.total,
                    view.announced,
                    {name: vars(one) for name, one in view.columns.items()},
                ]
            )
            return []

        def choose_box(self, view):
            self.choose_hold(view)
            return next(iter(view.options))

    seen, file = [], Path(write("bot/bot.py", program))
    write("bot/command.txt", shell_words(sys.executable, "bot.py"))
    evaluate(Plain(), games=1, rules=rules)
    yatzy_sim.replay(file.parent, rules=rules)
    sent = list(map(json.loads, (file.parents[1] / "seen.txt").read_text().splitlines()))
    assert sent == seen[: len(sent)] and len(sent) >= 3 * len(load_rules(rules).boxes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: yatzy_sim.exact("greedy", rules=TINY), "`exact` cannot .* has columns"),
        (lambda: yatzy_sim.exact("greedy", rules=PENALTY), "does not simply rise from zero"),
        (lambda: yatzy_sim.guide("balut"), "`guide` cannot .* has fields"),
        (lambda: solve(TINY, target=20), "for a target"),
        (lambda: solve(TINY, players=2), "two players"),
        (lambda: yatzy_sim.States.every(TINY), "has columns"),
        (lambda: yatzy_sim.load_sheet("sheet.txt", TINY), "cheat sheet cannot play"),
    ],
)
def test_what_needs_one_column_says_so(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_review_counts_announcements_and_its_examples_can_be_pasted(cli):
    found = review("greedy", games=300, rules=TINY)
    assert found.by_decision["announcement"] > 1
    bars = yatzy_sim.plot_review(found).axes[1].patches
    assert sum(bar.get_height() for bar in bars) == pytest.approx(found.loss)
    assert found.optimum - found.loss == pytest.approx(
        evaluate("greedy", games=300, rules=TINY, luck_adjust=True).adjusted_mean
    )
    for example in (habit.examples[0] for habit in found.worst):
        moves = json.loads(cli(*shlex.split(example.command)[1:], "--json").stdout)["options"]
        losses = {one["words"]: one["loss"] for one in moves}
        for silent, verbs in (("announce nothing", ("hold", "sc")), ("stop", "sc")):
            losses[silent] = min(
                (losses[one] for one in losses if one.startswith(verbs)), default=None
            )
        made = losses.get(example.move, losses["stop"])  # holding every die is not listed
        assert made - losses[example.better] == pytest.approx(example.loss, abs=1e-4)


@pytest.mark.parametrize("bots", [["optimal", "greedy"], ["to-win", "bonus-pace", "optimal"]])
@pytest.mark.slow
def test_the_luck_of_a_match_has_a_mean_of_zero_and_takes_out_noise(bots):
    match(bots, games=30_000, rules=TINY, luck_adjust=True, out="run")
    rows = stored_rows("run").sort_values(["game", "player"])
    totals, adjusted = (
        rows[one].to_numpy().reshape(-1, len(bots)) for one in ("total", "adjusted_win_share")
    )
    won = totals == totals.max(axis=1, keepdims=True)
    luck = won / won.sum(axis=1, keepdims=True) - adjusted
    assert (abs(luck.mean(axis=0)) < 4 * luck.std(axis=0) / len(luck) ** 0.5).all()
    assert (adjusted.var(axis=0) < (adjusted + luck).var(axis=0) / 1.5).all()


def test_a_replay_names_what_the_bonuses_add_with_their_multipliers():
    (row,) = tournament("bonus-pace", games=1, rules="triple").games().itertuples()
    added = row.bonus_single + 2 * row.bonus_double + 3 * row.bonus_triple
    assert yatzy_sim.replay("bonus-pace", rules="triple").bonuses == [added] > [70]


def test_the_bonus_rate_counts_a_step_that_takes_points_away():
    run = tournament("greedy", games=50, rules={"extends": "yacht", "bonus": {"steps": {"40": -9}}})
    assert 0 < run.summary().bonus_rate[0] == (run.games().bonus == -9).mean()


def test_a_comparison_offers_advice_only_where_there_is_some():
    shown = [
        str(yatzy_sim.compare("greedy", "bonus-pace", rules=one))
        for one in (TINY, {"extends": "balut", "fields": 5})
    ]
    assert ["yatzy-sim advise" in text for text in shown] == [True, False]


def test_a_bot_that_asks_for_a_box_without_its_column_is_warned(write):
    def bot():
        class Chancer(HighDice):
            def choose_box(self, view):
                return "fours" if "fours" in view.options else super().choose_box(view)

    with pytest.warns(UserWarning, match="asks for the box 'fours'.*Did you mean 'fours_"):
        tournament(write("bot.py", bot), games=5, rules="balut")
