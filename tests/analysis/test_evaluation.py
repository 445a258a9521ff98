import os
from pathlib import Path

import pytest
from bot_files import MEAN_FROM, HighDice

from yatzy_sim import InputError, Strategy, StrategyError, evaluate, tournament
from yatzy_sim.strategies import BonusPace


class KeepHigh(HighDice):
    cache_moves = True

    def choose_hold(self, view):
        assert self.threshold
        return super().choose_hold(view)


def test_the_figures_match_those_of_a_tournament():
    run = tournament("bonus-pace", games=2_000, seed=5, rules="yacht", luck_adjust=True)
    result = evaluate(BonusPace(), games=2_000, seed=5, rules="yacht", luck_adjust=True)
    assert result.totals.tolist() == run.games()["total"].tolist()
    (figures,) = run.as_dict()["strategies"]
    for key in ("mean", "ci95", "sd", "adjusted_mean", "adjusted_ci95"):
        assert getattr(result, key) == pytest.approx(figures[key])
    assert str(result).startswith(f"bonus-pace averages {result.mean:.1f} ± ")


def test_it_plays_the_object_as_it_is_now_and_leaves_it_free_to_change():
    bot = KeepHigh()
    for threshold, mean in MEAN_FROM.items():
        bot.threshold = threshold
        assert evaluate(bot, games=500).mean == mean
    bot.threshold = 0
    with pytest.raises(StrategyError, match=r"(?s)keep-high raised.*replay\(bot, seed=0, game=0\)"):
        evaluate(bot, games=500)
    assert vars(bot) == {"threshold": 0} and not list(Path().iterdir())


def test_a_file_plays_in_this_process_too(write):
    pid = os.getpid()

    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                if os.getpid() != pid:
                    raise AssertionError
                return super().choose_hold(view)

    assert evaluate(write("bot.py", bot) + ":threshold=6", games=500).mean == MEAN_FROM[6]


def test_the_batch_size_does_not_change_the_games():
    class Small(KeepHigh):
        batch_size, cache_moves = 7, False

    assert evaluate(Small, games=20).totals.tolist() == evaluate(KeepHigh, games=20).totals.tolist()
    assert evaluate(Small, games=1).ci95 is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((KeepHigh, 0), "The number of games"),
        ((KeepHigh, 10**9), "from 1 to 100,000,000"),
        ((len,), "is not a bot"),
        ((Strategy,), "must define choose_box and choose_hold"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(*arguments)


def test_a_built_in_bot_plays_with_the_values_that_it_has_now():
    bot = BonusPace()
    before = evaluate(bot, games=200).mean
    bot.pace = 0
    assert evaluate(bot, games=200).mean == evaluate(BonusPace(pace=0), games=200).mean != before


def test_a_default_that_is_changed_on_the_class_is_played():
    class Mine(BonusPace):
        pace: float = 2.8

    before = evaluate(Mine, games=200).mean
    Mine.pace = 0.0
    assert evaluate(Mine, games=200).mean == evaluate(BonusPace(pace=0), games=200).mean != before
