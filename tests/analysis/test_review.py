import json
import signal
import sys
import textwrap
import time

import numpy as np
import pytest
from bot_files import HighDice
from helpers import SMALL_RULES

from yatzy_sim import (
    States,
    ValueStrategy,
    View,
    advise,
    evaluate,
    load_rules,
    replay,
    review,
    solve,
    tournament,
)
from yatzy_sim.strategies import Optimal
from yatzy_sim.support.system import split_command


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize("rules", ["scandinavian", slow("yahtzee")])
def test_optimal_loses_nothing(rules):
    result = review("optimal", games=5_000, rules=rules)
    assert (result.loss, result.worst, result.suggestions) == (0, [], [])


@pytest.mark.parametrize(
    ("bot", "rules"),
    [("greedy", "small.toml"), slow("greedy", "yahtzee"), slow("bonus-pace", "scandinavian")],
)
def test_the_parts_add_up(write, bot, rules):
    write("small.toml", SMALL_RULES)
    result = review(bot, games=30_000, rules=rules)
    for parts in (
        result.by_decision.values(),
        result.by_turn,
        [habit.loss for habit in result.worst],
    ):
        assert sum(parts) == pytest.approx(result.loss, abs=0.001)
    assert sum(result.by_box.values()) == pytest.approx(result.by_decision["box"])
    (played,) = tournament(bot, games=30_000, rules=rules).summary().itertuples()
    assert (
        result.mean
        == played.mean
        == pytest.approx(result.optimum - result.loss, abs=2 * played.ci95)
    )


@pytest.mark.slow
def test_each_example_is_a_real_position_with_a_better_move(cli):
    result = review("greedy", games=1_500, jobs=2)
    for habit in result.worst[:8]:
        case = habit.examples[0]
        moves = advise(case.dice, rolls_left=case.rolls_left, card=case.card)
        assert {str(move): move.loss for move in moves}[case.better] == pytest.approx(0, abs=1e-4)
        assert case.better in cli(*split_command(case.command)[1:]).stdout.splitlines()[1]
        assert case.upper_total == View.of(case.dice, card=case.card).upper_total
        assert case.better.startswith("hold") or any(
            text in habit.habit
            for text in ("stop and score", case.better.split()[1].replace("_", " "))
        )
        made = [
            (step.turn, step.dice, step.move, step.points == 0)
            for step in replay("greedy", game=case.game).steps
        ]
        is_scratch = case.move.startswith("scratch")
        assert (case.turn, case.dice, case.move.replace("scratch", "score"), is_scratch) in made
    alone = review("greedy", games=1_500, jobs=1)
    assert [habit.examples for habit in alone.worst] == [habit.examples for habit in result.worst]


def test_the_command_prints_json_and_draws_a_chart(cli, tmp_path):
    result = json.loads(cli("review", "greedy", "-n", 100, "--json", "--out", "here").stdout)
    assert {"loss", "by_decision", "by_turn", "worst"} <= result.keys()
    assert "remark" not in result["worst"][0]["examples"][0]
    assert {path.suffix for path in (tmp_path / "here" / "charts").iterdir()} == {".png", ".svg"}


def test_the_bonus_is_blamed_only_where_it_is_the_flaw(write):
    rules = write("r.toml", SMALL_RULES.replace("points = 10", "points = 40"))
    none = write("none.toml", 'extends = "r.toml"\nbonus = false')

    class Blind(ValueStrategy):
        """Perfect but for the bonus."""

        def value(self, states):
            distinct, indexes = np.unique(states.open, axis=0, return_inverse=True)
            cards = [
                {box: 5 * (box == "chance") for box in np.array(states.rules.boxes)[~row]}
                for row in distinct
            ]
            later = [solve(none).state_values(States.of(card, rules=none))[0] for card in cards]
            return np.array(later)[indexes.ravel()] - 40.0 * (states.bonus_needed == 0)

    blind = review(Blind, games=500, rules=rules)
    assert blind.bonus_loss > 0.8 * blind.loss and blind.worst[0].habit.startswith(
        "Neglects the bonus"
    )
    plain = review("greedy", games=500, rules=none)
    assert plain.bonus_loss is None and "bonus" not in str(plain)


def test_a_good_bots_losses_keep_their_digits():
    result = review("par", games=300)
    assert f"{result.worst[0].loss:.3f} points" in str(result)


def test_a_habit_says_when_it_happens_and_its_examples_are_from_there():
    class Fussy(Optimal):
        """Perfect, but it throws away three alike if their upper box is filled."""

        def choose_holds(self, views):
            kept, face = super().choose_holds(views), views.counts.argmax(axis=1)
            is_set = (kept == (views.dice == face[:, None] + 1)).all(axis=1) & (
                kept.sum(axis=1) == 3
            )
            return kept & ~(is_set & ~views.open[np.arange(len(views)), face])[:, None]

    habit = review(Fussy, games=99, rules="yacht").worst[0]
    assert habit.habit == "Holds nothing when holding three or more alike is better"
    assert habit.when.startswith("when that set's upper box is filled")
    assert habit.when_share > 0.8
    assert len({one.game for one in habit.examples}) == 3
    assert all(load_rules().boxes[one.dice[2] - 1] in one.card for one in habit.examples)


@pytest.mark.slow
def test_pasted_suggestions_gain_what_the_review_says():
    result = review(HighDice, games=400, rules="yacht", top=2)
    assert len(result.suggestions) >= 2 and str(result).count("times a game") == 2
    source = "class Better(HighDice):\n"
    for method in ("choose_hold", "choose_box"):
        pasted = [one.code for one in result.suggestions if one.method == method]
        body = "\n".join([*pasted, f"return HighDice.{method}(self, view)"])
        source += f"    def {method}(self, view):\n{textwrap.indent(body, ' ' * 8)}\n"
    exec(source, names := {"HighDice": HighDice})
    before, after = (
        evaluate(bot, games=400, seed=2, rules="yacht", luck_adjust=True).adjusted_mean
        for bot in (HighDice, names["Better"])
    )
    assert after - before == pytest.approx(sum(one.gain for one in result.suggestions), abs=1e-3)
    assert after - before > 10


def test_a_short_review_has_a_wide_interval_and_no_suggestions():
    result = review("greedy", games=2, rules="yacht")
    first, second = (replay("greedy", game=game, rules="yacht").loss() for game in (0, 1))
    assert result.ci95 == pytest.approx(1.1 * 12.706 * abs(first - second) / 2, 0.01)
    assert result.suggestions == []


@pytest.mark.slow
def test_a_sheet_gets_lines_for_its_file(write):
    before = f"sheet:file={write('a.txt', 'keep every 6')}"
    first, *_ = review(before, games=200, rules="yacht").suggestions
    after = f"sheet:file={write('b.txt', first.code + chr(10) + 'keep every 6')}"
    old, new = (review(bot, games=200, seed=2, rules="yacht").loss for bot in (before, after))
    assert old - new == pytest.approx(first.gain, abs=1e-3)


@pytest.mark.slow
def test_a_slow_review_says_how_long_it_takes_and_survives_ctrl_c(write, monkeypatch, caplog):
    module, told = sys.modules[review.__module__], []

    def tell_and_interrupt(*arguments):
        told.append(tell(*arguments))
        signal.raise_signal(signal.SIGINT)

    def dawdling():
        class Slow(HighDice):
            def choose_box(self, view):
                time.sleep(0.1)
                return super().choose_box(view)

    tell, rules = module._tell_if_slow, write("small.toml", SMALL_RULES)
    monkeypatch.setattr(module, "_tell_if_slow", tell_and_interrupt)
    result = review(write("slow.py", dawdling), rules=rules)
    assert "The review will take up to about" in caplog.text
    assert result.interrupted and 0 < result.games < 100 and "interrupted" in str(result)
    assert result.loss == pytest.approx(review(HighDice, games=result.games, rules=rules).loss)


@pytest.mark.slow
def test_one_example_is_printed_and_a_strong_bot_is_pointed_to_value_bots():
    weak, strong = (review(bot, games=500) for bot in ("greedy", "bonus-pace"))
    assert str(weak).count("yatzy-sim advise") == 5
    assert str(review("greedy", games=50, examples=2)).count("yatzy-sim advise") == 10
    assert "would gain little" not in str(weak)
    assert "would gain little" in str(strong) and str(strong).endswith("new my-value --value")
