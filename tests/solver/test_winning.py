from collections import Counter
from functools import cache

import numpy as np
import oracle
import pytest
from helpers import SMALL_RULES

from yatzy_sim import Views, load_rules, match, solve
from yatzy_sim.solver import winning

RULES = load_rules("yacht")


def card_without(box, chance):
    return {name: chance * (name == "chance") for name in RULES.boxes if name != box}


def turn_values(box, worth):
    """A function that gives the value of a hold with a number of rolls left, by the oracle."""
    content = RULES.as_dict()["boxes"][box]

    @cache
    def hand_value(dice, rolls):
        holds = oracle.holds(dice) if rolls else ()
        return max([worth(oracle.score(content, dice)), *(value(hold, rolls) for hold in holds)])

    @cache
    def value(hold, rolls):
        if len(hold) == RULES.dice:
            return hand_value(hold, 0)
        return sum(odds * hand_value(hand, rolls - 1) for hand, odds in oracle.rolled(hold, 5))

    return value


def assert_best_holds(box, opponents, share_of_the_win):
    value, gains = turn_values(box, lambda points: share_of_the_win(10 + points)), Counter()
    for dice in RULES.hands[::5]:
        for rolls in (1, 2):
            views = Views.of(
                dice, card=card_without(box, 10), rolls_left=rolls, rules=RULES, opponents=opponents
            )
            best = max(value(hold, rolls) for hold in (dice, *oracle.holds(dice)))
            for choose in ("win_holds", "best_holds"):
                kept = getattr(solve(RULES), choose)(views)
                gains[choose] += best - value(tuple(views.dice[kept].tolist()), rolls)
    assert gains["win_holds"] < 1e-5 and gains["best_holds"] > 0.05


@pytest.mark.parametrize(("box", "to_beat"), [("four_of_a_kind", 26), ("full_house", 29)])
def test_the_last_seat_plays_its_last_turn_exactly(box, to_beat):
    assert_best_holds(
        box,
        [card_without(None, to_beat), card_without(None, 5)],
        lambda total: (np.sign(total - to_beat) + 1) / 2,
    )


def test_the_first_seat_plays_its_last_turn_exactly_against_the_best_reply():
    @cache
    def share_of_the_win(total):
        reply = turn_values("threes", lambda points: (np.sign(20 + points - total) + 1) / 2)
        return 1 - reply((), 3)

    assert_best_holds("full_house", [card_without("threes", 20)], share_of_the_win)


@pytest.mark.parametrize("turns", [1, 4])
def test_it_gives_up_points_for_wins_with_a_short_endgame_or_a_long_one(write, monkeypatch, turns):
    """Both bots get the same seat and the same dice, which removes most of the luck."""
    monkeypatch.setattr(winning, "endgame_turns", lambda values: turns)
    rules = write("small.toml", SMALL_RULES)
    bold, plain = (
        match([bot, "optimal"], games=10_000, rules=rules).summary().iloc[0]
        for bot in ("to-win", "optimal")
    )
    assert bold["win_share"] > plain["win_share"] and bold["mean"] < plain["mean"]


def test_chasing_a_score_in_the_last_turn_is_exact():
    value, missed = turn_values("four_of_a_kind", lambda points: 10 + points > 26.5), 0
    for dice in RULES.hands[::5]:
        views = Views.of(dice, card=card_without("four_of_a_kind", 10), rolls_left=1, rules=RULES)
        kept = tuple(views.dice[solve(RULES).chase_holds(views, 26.5)].tolist())
        missed += max(value(hold, 1) for hold in (dice, *oracle.holds(dice))) - value(kept, 1)
    assert missed < 1e-4


def test_a_chaser_who_is_far_behind_keeps_the_yatzy_box_open():
    card = {box: 0 for box in RULES.boxes if box not in ("threes", "yatzy")} | {"chance": 5}
    views = Views.of("12456", card=card, rolls_left=0, rules=RULES)
    chosen = [RULES.boxes[solve(RULES).chase_boxes(views, score)[0]] for score in (0.5, 40)]
    assert chosen == ["yatzy", "threes"]


def test_an_opponents_outlook_is_the_mean_and_variance_of_its_optimal_play():
    views = Views.of("12345", rules=RULES, opponents=[card_without("threes", 20)])
    mean, variance = solve(RULES).opponent_outlook(views)
    hit = 1 - (5 / 6) ** 3  # each of five dice, in three rolls
    assert (mean[0, 0], variance[0, 0]) == pytest.approx(
        (20 + 15 * hit, 45 * hit * (1 - hit)), 1e-4
    )
