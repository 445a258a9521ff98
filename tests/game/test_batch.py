"""The engine, stepped by hand."""

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import InputError, Views, load_rules
from yatzy_sim.game.boards import Boards
from yatzy_sim.game.engine import Batch
from yatzy_sim.game.kernel_types import ENDED


def answer(decision):
    """Hold the high dice, and take the most points."""
    views = Views(decision)
    if decision.kind == "hold":
        return views.dice >= 4
    return np.where(views.legal, views.points, -1).argmax(axis=1)


def new_boards(rules, seed, size, seats):
    boards = Boards(rules, size, seats)
    boards.seed(seed)
    boards.begin(np.arange(size), np.arange(size))
    return boards


def expected_total(rules, game, seat):
    def hold(turn, dice, rolls_left):
        return [die for die in dice if die >= 4]

    def box(turn, dice, options):
        return max(options, key=options.get)

    return oracle.play(rules.as_dict(), hold, box, 3, game, seat)[1]["total"]


@settings(max_examples=15)
@given(small_rules())
@pytest.mark.parametrize("seats", [1, 2])
def test_games_in_different_turns_are_replaced_as_they_end(seats, rules):
    batch, rng = new_boards(rules, 3, 5, seats), np.random.default_rng(0)
    totals, started, mixed = {}, 5, False
    while len(totals) < 20:
        if decision := batch.decision(among=rng.random(5) < 0.6):
            mixed |= len(set(decision.turns)) > 1
            batch.answer(decision, answer(decision))
        if (rows := np.flatnonzero(batch.steps == ENDED)).size:
            for row in rows:
                totals[int(batch.games.numbers[row])] = [c.total()[row] for c in batch.cards()]
            batch.begin(rows, np.arange(started, started + len(rows)))
            started += len(rows)
    assert mixed
    for game, played in totals.items():
        assert played == [expected_total(rules, game, seat) for seat in range(seats)]


@pytest.mark.parametrize("kind", [Batch, Boards])
def test_a_decision_is_unchanged_by_later_moves_and_games(kind):
    def snapshot(decision):
        views = Views(decision)
        arrays = views.dice, views.rolls_left, views.card, views.total, views.opponents.card
        return [array.tolist() for array in (*arrays, decision.games, decision.rolls_made)]

    boards, seen = new_boards(load_rules("yacht"), 0, 3, seats=2), []
    batch = boards if kind is Boards else boards.as_batch()
    for _ in range(2):
        while decision := batch.decision():
            seen.append((type(decision)(**vars(decision)), snapshot(decision)))
            batch.answer(decision, answer(decision))
        boards.begin(np.array([0, 2]), np.array([7, 8]))
    for decision, then in seen:
        for cards in (decision.cards, *decision.opponents):
            vars(cards).pop("card", None)  # so that it is computed again
        assert snapshot(decision) == then


def test_a_wrong_answer_changes_nothing():
    batch = Batch.new(load_rules(), 0, np.arange(2))
    hold = batch.decision()
    with pytest.raises(InputError, match=r"shape \(2, 5\)"):
        batch.answer(hold, np.zeros(2, int))
    batch.answer(hold, np.ones((2, 5), bool))
    with pytest.raises(InputError, match="offered last"):
        batch.answer(hold, np.ones((2, 5), bool))
    box = batch.decision()
    with pytest.raises(InputError, match="Box 15 cannot be used now in game 1"):
        batch.answer(box, np.array([0, 15]))
    assert (hold.kind, box.kind) == ("hold", "box") and batch.cards[0] is box.cards
