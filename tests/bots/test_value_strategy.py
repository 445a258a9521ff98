import json
import zlib
from functools import cache
from itertools import compress

import numpy as np
import oracle
import pytest
from helpers import SMALL_RULES
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import (
    InputError,
    States,
    StrategyError,
    ValueStrategy,
    Views,
    evaluate,
    exact,
    holds,
    load_rules,
    outcomes,
    solve,
)
from yatzy_sim.bots.view import view_at
from yatzy_sim.game import engine
from yatzy_sim.game.hands import hands_of
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for


def value_bot(function):
    return type("Guess", (ValueStrategy,), {"value": lambda self, states: function(states)})()


def rows_of(states):
    open_boxes = (tuple(compress(states.rules.boxes, row)) for row in states.open)
    fields = states.bonus_needed, states.upper_total, states.extra_yatzy_live, states.saved_rolls
    return list(zip(open_boxes, *(field.tolist() for field in fields), strict=True))


def row_of(rules, card, saved):
    """A state as `rows_of` gives it, worked out from a score sheet."""
    unfilled = [box for box in rules.definitions if box.name not in card]
    room = sum(box.face * rules.dice for box in unfilled)
    upper, steps = oracle.upper_total(rules.as_dict(), card), oracle.bonus_steps(rules.as_dict())
    needed = min(next((step - upper for step in steps if step > upper), 0), room + 1)
    upper = min(max(upper, min(steps, default=0) - room - 1), max(steps, default=0))
    live = bool(rules.extra_yatzy and card.get(rules.yatzy_box))
    return (
        tuple(box.name for box in unfilled),
        needed,
        upper,
        live,
        saved if rules.saved_rolls else 0,
    )


def arbitrary(row):
    """An arbitrary value from -200 to 55, so that the move with more points is often worse."""
    return zlib.crc32(repr(row).encode()) % 256 - 200


def check_moves_are_optimal_for_any_values(rules):
    plain = rules.as_dict()

    @cache
    def box_worth(filled, dice, rolls):
        card, worth = dict(filled), {}
        for box, points in oracle.options(plain, card, dice, rules.rolls - rolls).items():
            after = card | {box: points}
            later = arbitrary(row_of(rules, after, rolls)) * (len(after) < len(rules.boxes))
            worth[box] = (
                points + oracle.extra(plain, card, dice) + oracle.bonus(plain, after) + later
            )
        return worth

    @cache
    def hold_worth(filled, hold, rolls):
        if len(hold) == rules.dice:
            return max(box_worth(filled, hold, rolls).values())
        return sum(
            chance * hand_worth(filled, hand, rolls - 1)
            for hand, chance in outcomes(hold, rules).items()
        )

    @cache
    def hand_worth(filled, dice, rolls):
        return max(hold_worth(filled, hold, rolls) for hold in (holds(dice) if rolls else [dice]))

    def compare(decision, moves):
        for row, move in enumerate(moves):
            view = view_at(decision, row)
            filled, rolls = tuple(view.card.items()), view.rolls_left
            if decision.kind == "hold":
                made = hold_worth(filled, hands_of(rules.dice).holds[move], rolls)
                assert made == pytest.approx(hand_worth(filled, view.dice, rolls), abs=1e-3)
            else:
                worth = box_worth(filled, view.dice, rolls)
                assert rules.boxes[move] == max(worth, key=worth.get)

    bot = value_bot(lambda states: list(map(arbitrary, rows_of(states))))
    engine.play(rules, [player_for(bot, ErrorWriter("guess"))], 0, np.arange(8), [compare])


def check_every_state_is_listed_once(rules):
    cards, reached = [{}], set()
    for turn in range(len(rules.boxes)):
        stocks = range((rules.rolls - 1) * turn + 1)
        reached |= {row_of(rules, card, saved) for card in cards for saved in stocks}
        written = [
            card | {box: points}
            for card in cards
            for box in oracle.options(rules.as_dict(), card, (1, 2, 3)[: rules.dice])
            for points in {0, *(rules.score(box, hand) for hand in rules.hands)}
        ]
        cards = list({row_of(rules, card, 0): card for card in written}.values())
    assert sorted(rows_of(States.every(rules))) == sorted(reached)


@pytest.mark.parametrize("examples", [6, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "check", [check_moves_are_optimal_for_any_values, check_every_state_is_listed_once]
)
def test_on_random_rules(check, examples):
    settings(max_examples=examples)(given(small_rules())(check))()


@pytest.mark.parametrize("card", ["scandinavian", "classic", "forced", "yacht", "yahtzee", "saved"])
def test_the_solvers_own_values_lose_nothing(write, card):
    saved = write("saved.toml", 'extends = "yacht"\nsaved_rolls = true')
    solution = solve(saved if card == "saved" else card)
    result = evaluate(value_bot(solution.state_values), 300, rules=solution.rules, luck_adjust=True)
    assert 0 <= solution.expected_score - result.adjusted_mean < 0.001


def test_one_state():
    states = States.of("ones=1,twos=2,threes=3,fours=4,fives=5,yatzy=50", rules="yahtzee")
    assert (states.turn[0], states.upper_room[0], states.bonus_needed[0]) == (7, 30, 31)
    assert states.extra_yatzy_live[0] and states.open.sum() == 7
    assert solve().state_values(States.of()) == solve().expected_score
    earned = dict.fromkeys(load_rules().boxes[:-1], 0) | {
        "sixes": 30,
        "fives": 25,
        "fours": 8,
        "chance": 5,
    }
    assert solve().state_values(States.of(earned)) == pytest.approx(50 * 0.046029, abs=1e-4)
    with pytest.raises(InputError, match="The card is full"):
        States.of(earned | {"yatzy": 0})
    with pytest.raises(
        InputError, match="Saved rolls in turn 2 must be a whole number from 0 to 2"
    ):
        States.of("ones=1", "maxi", saved_rolls=3)
    with pytest.raises(InputError, match="This solution is for scandinavian"):
        solve().state_values(states)


def test_a_few_games_ask_about_few_states_and_each_once():
    asked = []
    evaluate(value_bot(lambda states: asked.extend(rows_of(states)) or 12 * states.open.sum(1)), 10)
    assert 150 < len(set(asked)) == len(asked) < 5_000
    assert all(open_boxes for open_boxes, *_ in asked)


def test_new_weights_count_at_once():
    weights, views = np.zeros(15), Views.of("66666", rolls_left=0)
    bot = value_bot(lambda states: states.open @ weights)
    before = evaluate(bot, 50).mean, bot.choose_boxes(views)
    weights[-1] = 100
    assert (before[1], bot.choose_boxes(views)) == (14, 5) and evaluate(bot, 50).mean != before[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda states: np.where((states.turn == 4) & ~states.open[:, 0], np.nan, 0),
            r"(?s)impossible value in game \d+, turn 3: value returned nan.*"
            r"The state: turn=4, bonus_needed=\d+, upper_room=\d+, open: (?!ones)\w+, .*replay",
        ),
        (lambda states: np.full(len(states), -np.inf), "value returned -inf"),
        (lambda states: np.full(len(states), 1e38), r"value returned 1e\+38.* within ±1e\+30"),
        (lambda states: states.turn[:, None], r"(?s)int32 of shape \(\d+, 1\).*state: turn=2"),
        (lambda states: 12.0, r"returned 12.0, but must return numbers of shape \(\d+,\)"),
        (lambda states: np.ma.log(states.turn - 2), "value returned nan"),
        (lambda states: None, "value returned None"),
        (lambda states: states.total, "raised an exception in game 0, turn 1: AttributeError"),
    ],
)
def test_an_invalid_value_is_an_error(function, message):
    with pytest.raises(StrategyError, match=message):
        evaluate(value_bot(function), 20)


@pytest.mark.parametrize(
    "function",
    [
        lambda states: np.random.default_rng().normal(0, 10, len(states)),
        lambda states: 30 * np.sin(len(states) * states.bonus_needed),
    ],
)
def test_values_that_do_not_repeat_have_no_exact_mean(function):
    with pytest.raises(InputError, match="it is random or keeps state"):
        exact(value_bot(function), rules="forced")


def test_too_many_states_are_not_listed():
    with pytest.raises(InputError, match="cannot list maxi"):
        States.every("maxi")


def test_the_starter_works_wherever_a_bot_does(cli, write):
    cli("new", "guess", "--value")
    small = "--rules", write("small.toml", SMALL_RULES)

    def result(*words):
        return json.loads(cli(*words, *small, "--json").stdout)

    here = evaluate("guess.py", 3_000, rules="small.toml")
    (played,) = result("tournament", "guess.py", "-n", 3_000)["strategies"]
    assert played["mean"] == here.mean and played["repeatable"]
    assert result("exact", "guess.py")["mean"] == pytest.approx(here.mean, abs=2 * here.ci95)
    assert result("review", "guess.py", "-n", 3_000)["mean"] == here.mean
    assert result("replay", "guess.py", "--game", 7)["total"] == here.totals[7]
    assert result("match", "guess.py", "par", "-n", 20)["finished"]
    assert result("check", "guess.py")["ok"]
