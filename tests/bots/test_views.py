import random

import numpy as np
import pytest
from bot_files import HighDice
from helpers import stored_rows

from yatzy_sim import BatchStrategy, Strategy, View, Views, load_rules, match, replay, tournament
from yatzy_sim.bots.views import decision_of
from yatzy_sim.game import engine
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for


class KeepHigh(Strategy):
    def choose_hold(self, view):
        return (die for die in reversed(view.dice) if die >= 5)

    def choose_box(self, view):
        return max(view.options, key=view.options.get)


class KeepHighBatch(BatchStrategy):
    batch_size = 100

    def choose_holds(self, views):
        return views.dice >= 5

    def choose_boxes(self, views):
        return np.where(views.legal, views.points, -1).argmax(axis=1)


def totals(*bots, rules=None, games=200):
    players = [player_for(bot, ErrorWriter("bot")) for bot in bots]
    return engine.play(load_rules(rules), players, 0, np.arange(games))[0].total().tolist()


def test_the_fields_of_a_view():
    card = {"Sixes": 24, "yatzy": 50, "extra_yatzy": 100}
    view = View.of([5, 2, 5, 2, 5], card=card, rolls_left=1, rules="yahtzee", opponents=["ones=3"])
    assert (view.dice, view.rolls_left, view.turn) == ((2, 2, 5, 5, 5), 1, 3)
    assert view.counts == {1: 0, 2: 2, 3: 0, 4: 0, 5: 3, 6: 0}
    assert (
        view.open
        == tuple(view.options)
        == tuple(box for box in view.rules.boxes if box not in view.card)
    )
    assert view.card == {"sixes": 24, "yatzy": 50} and view.options["full_house"] == 25
    assert (view.upper_total, view.total, view.bonus_needed, view.upper_room) == (24, 174, 39, 75)
    assert view.extra_yatzy_live
    assert [(dict(other.card), other.total) for other in view.opponents] == [({"ones": 3}, 3)]


@pytest.mark.parametrize("rules", ["yahtzee", "maxi"])
def test_a_plain_and_a_batch_bot_with_one_policy_give_the_same_rows(rules):
    run = tournament({"a": KeepHigh, "b": KeepHighBatch()}, games=1_000, rules=rules)
    rows = run.games().drop(columns="strategy").to_numpy()
    assert np.array_equal(rows[:1_000], rows[1_000:])


def test_a_batch_sees_its_opponents_next_player_first():
    seen = []

    class Onlooker(KeepHighBatch):
        def choose_holds(self, views):
            seen.append((views.turn[0], (views.opponents.card[0] >= 0).sum(axis=1).tolist()))
            assert np.array_equal(
                views.opponents.upper_total, views.opponents.card[:, :, :6].clip(0).sum(axis=2)
            )
            return super().choose_holds(views)

    totals(KeepHighBatch(), Onlooker(), KeepHighBatch(), games=5)
    assert all(filled == [turn - 1, turn] for turn, filled in seen) and len(seen) >= 15


def test_a_view_is_read_only():
    view, views = View.of("12345"), Views.of("12345")
    for mapping in (view.options, view.counts, view.card):
        with pytest.raises(TypeError):
            mapping["ones"] = 9
    for thing in (view, views, view.rules):
        with pytest.raises(AttributeError):
            thing.dice = (6,) * 5
    with pytest.raises(ValueError, match="read-only"):
        views.dice[0] = 6
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.rules.points.flags.writeable = True


def test_overwriting_a_views_arrays_changes_no_game():
    class Vandal(KeepHighBatch):
        def choose_boxes(self, views):
            boxes = super().choose_boxes(views)
            names = [name for name in dir(views) if isinstance(getattr(views, name), np.ndarray)]
            assert len(names) > 10
            for name in names:
                array = getattr(views, name)
                while isinstance(array.base, np.ndarray):
                    array = array.base
                array.fill(1)
            return boxes

    assert totals(Vandal()) == totals(KeepHighBatch())


def test_a_views_internals_do_not_reveal_future_dice():
    """Two seeds that happen to start alike give states that differ only in the bot's own key."""
    states = []

    class Peek(KeepHighBatch):
        def choose_holds(self, views):
            if views.turn[0] == 1 and views.rolls_left[0] == 2:
                decision = decision_of(views)
                facts = {**vars(decision), **vars(decision.cards), "cards": 0, "choice_key": 0}
                states.append((views.hand[0], repr(facts)))
            return super().choose_holds(views)

    for seed in range(40):
        engine.play(load_rules(), [player_for(Peek(), ErrorWriter("peek"))], seed, np.arange(1))
    assert len(dict(states)) == len(set(states)) < 40


def test_reseeding_changes_no_dice():
    class Reseeder(KeepHigh):
        def choose_hold(self, view):
            random.seed(1)
            np.random.seed(1)
            view.rng.random()
            return super().choose_hold(view)

    assert totals(Reseeder(), games=20) == totals(KeepHigh(), games=20)


def test_random_numbers_depend_on_the_game_and_the_decision_alone():
    draws = {}

    class Gambler(KeepHighBatch):
        def choose_holds(self, views):
            numbers = decision_of(views).games
            for game, left, row in zip(
                numbers, views.rolls_left, views.random(2).tolist(), strict=True
            ):
                assert draws.setdefault((game, views.turn[0], left), tuple(row)) == tuple(row)
            return super().choose_holds(views)

    for numbers in (np.arange(6), np.array([4, 1])):
        engine.play(load_rules(), [player_for(Gambler(), ErrorWriter("gambler"))], 0, numbers)
    assert len(set(draws.values())) == len(draws) > 100


def test_memory_belongs_to_one_game_and_one_seat(write):
    def counts_its_turns():
        class Counter(HighDice):
            def choose_box(self, view):
                view.memory["turns"] = view.memory.get("turns", 0) + 1
                if view.memory["turns"] != view.turn:
                    raise AssertionError("The memory is shared.")
                return super().choose_box(view)

    bot = write("bot.py", counts_its_turns)
    rows = stored_rows(match([bot, bot], games=50).path)
    assert rows["total"][:2].tolist() == replay([bot, bot]).totals


@pytest.mark.parametrize("batch", [1, 50])
def test_a_view_that_is_read_later_has_not_changed(batch):
    kept = []

    def facts(view):
        names = "dice rolls_left turn open options bonus_needed upper_room card upper_total total"
        return [getattr(view, name) for name in names.split()] + [view.opponents[0].total]

    class Keeper(KeepHigh):
        def choose_hold(self, view):
            kept.append(facts(view) if self.reads_at_once else view)
            return super().choose_hold(view)

    for reads_at_once in (True, False):
        Keeper.reads_at_once = reads_at_once
        totals(Keeper(), KeepHighBatch(), games=batch)
    half = len(kept) // 2
    assert kept[:half] == list(map(facts, kept[half:]))


def test_a_bot_that_keeps_a_view_plays_like_one_that_keeps_its_total():
    class Keeper(KeepHigh):
        keep_view: bool = True

        def choose_hold(self, view):
            before = view.memory.get("before", view.total)
            gain = view.total - getattr(before, "total", before)
            return [die for die in view.dice if die >= (5 if gain < 15 else 1)]

        def choose_box(self, view):
            view.memory["before"] = view if self.keep_view else view.total
            return super().choose_box(view)

    both = [totals(Keeper(keep_view=keep), games=2_000) for keep in (True, False)]
    assert both[0] == both[1] and round(np.mean(both[0]), 1) == 138.0


def test_an_opponent_who_has_not_moved_is_not_falsy():
    assert all(View.of("12345", opponents=[{}]).opponents)
