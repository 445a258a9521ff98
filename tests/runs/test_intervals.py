"""Every 95% interval holds with few games, with shares near 0 and 1, and with hopeless bots."""

import math
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from yatzy_sim import evaluate, league, match, tournament
from yatzy_sim.runs.ratings import GROUPS, Results, elo_ratings, with_less_luck
from yatzy_sim.support.statistics import loss_ci95, mean_ci95, share_ci95, students_t
from yatzy_sim.support.text_tables import interval, rough_chance


def test_students_t_agrees_with_the_printed_tables():
    printed = {2: 12.706, 3: 4.303, 4: 3.182, 6: 2.571, 11: 2.228, 31: 2.042, 10**9: 1.960}
    assert students_t(list(printed)) == approx(list(printed.values()), rel=1.5e-3)


def test_a_mean_of_five_games_has_students_interval():
    played = evaluate("greedy", 5)
    expected = approx(2.776 * played.totals.std(ddof=1) / math.sqrt(5), rel=1e-3)
    assert played.ci95 == expected
    assert tournament("greedy", games=5).summary()["ci95"].item() == expected


@pytest.mark.parametrize("games", [2, 5, 10, 30, 100, 500])
def test_the_interval_of_a_share_covers_every_true_share(games):
    wins, true = np.arange(games + 1), np.linspace(0.0001, 0.9999, 3000)[:, None]
    ways = np.array([float(math.comb(games, one)) for one in wins])
    chances = ways * true**wins * (1 - true) ** (games - wins)
    covers = np.abs(wins / games - true) <= share_ci95(games, wins)
    assert (chances * covers).sum(axis=1).min() > 0.93


def test_a_player_who_wins_every_game_is_not_certain_to():
    winner, _ = match(["optimal", "random"], games=30, rules="yacht").as_dict()["players"]
    assert winner["win_share"] == 1 and 0.1 < winner["ci95"] < 0.15


def rated(true, games, random):
    """The ratings from a league of players with these true ones. Its pairs share their luck."""
    luck, groups = random.random(games), np.arange(games) % GROUPS
    played, wins = np.zeros((2, len(true), len(true), GROUPS))
    for a, b in combinations(range(len(true)), 2):
        played[a, b] = played[b, a] = np.bincount(groups, minlength=GROUPS)
        wins[a, b] = np.bincount(groups, luck < 1 / (1 + 10 ** ((true[b] - true[a]) / 400)), GROUPS)
        wins[b, a] = played[a, b] - wins[a, b]
    return elo_ratings(list(range(len(true))), Results(played, wins))


@pytest.mark.parametrize(
    ("true", "games"),
    [
        ([120, 50, -20, -150], 2000),
        ([120, 50, -20, -150], 10),
        ([40, 0, -60, -2500], 2000),
        ([40, 0, -60, -1300], 2000),
        ([40, 0, -900, -950], 200),
        ([1500, 0, -1500], 500),
    ],
)
def test_ratings_bounds_and_leads_cover_the_true_ones(true, games):
    true, random, hits = np.array(true), np.random.default_rng(0), {"ratings": [], "leads": []}
    for _ in range(250):
        bots = rated(true, games, random)
        centred = true - np.mean([true[bot.name] for bot in bots if not bot.bound])
        for bot, below in zip(bots, [*bots[1:], None], strict=True):
            error = centred[bot.name] - bot.rating
            is_in = {"at least": error >= 0, "at most": error <= 0}
            hits["ratings"].append(is_in[bot.bound] if bot.bound else abs(error) <= bot.ci95)
            if below:
                error = true[bot.name] - true[below.name] - bot.lead
                hits["leads"].append(abs(error) <= bot.lead_ci95 if bot.lead_ci95 else error >= 0)
    for covered in hits.values():
        assert np.mean(covered) > 0.93
        assert np.mean(covered) < 0.98 or games < 2000 or true[-1] < -1000


@pytest.mark.slow
def test_a_hopeless_bot_gets_a_bound_and_moves_no_rating():
    bots, options = ["optimal", "bonus-pace", "par"], {"games": 200, "out": "club"}
    before = league(bots, **options).strategies
    after = league([*bots, "random"], **options)
    assert [(one.rating, one.ci95) for one in after.strategies[:3]] == [
        (one.rating, one.ci95) for one in before
    ]
    *others, last = after.as_dict()["strategies"]
    assert (last["bound"], last["ci95"]) == ("at most", None) and "lead" not in last
    assert [one["bound"] for one in others] == [None] * 3
    assert others[0]["lead"] == approx(others[0]["rating"] - others[1]["rating"])
    assert others[2]["lead"] > 400 and others[2]["lead_ci95"] is None
    assert "at most -" in str(after) and "too close to call" in str(after)


def test_both_bots_of_a_one_sided_pair_get_a_bound():
    first, second = rated([0, -3000], 100, np.random.default_rng(0))
    assert (first.bound, second.bound) == ("at least", "at most")
    assert first.rating == approx(-second.rating) and first.lead > 400


@pytest.mark.parametrize("games", [5, 10, 30])
def test_the_interval_of_a_few_skewed_losses_covers_their_mean(games):
    losses = np.random.default_rng(0).gamma(0.7, 1 / 0.7, (5000, games))
    sums = games, losses.sum(axis=1), (losses**2).sum(axis=1)
    errors = np.abs(losses.mean(axis=1) - 1)
    assert (errors <= mean_ci95(*sums)).mean() < 0.93 < (errors <= loss_ci95(*sums)).mean()


def test_bots_that_have_not_differed_yet_may_still_differ():
    run = tournament({"greedy": "greedy", "same": "greedy"}, games=100, rules="yacht")
    (pair,) = run.as_dict()["pairs"]
    assert pair["difference"] == 0 and 0.3 < pair["ci95"] < 1


def test_a_narrow_interval_and_a_small_chance_are_not_shown_as_zero():
    assert interval(0.008, 0.0004) == "0.0080 ± 0.0004"
    assert list(map(rough_chance, [0.002, 0.5, 0.998, 1])) == ["<1%", "50%", ">99%", "100%"]


@pytest.mark.parametrize("share", [-0.02, 1e-12, 0.03])
def test_a_trace_of_a_luck_adjusted_win_gives_a_bound(share):
    games = np.zeros((3, 3, GROUPS))
    games[:, :, :5] = 1 - np.eye(3)[:, :, None]
    shares = np.array([[0, 0.6, 1 - share], [0.4, 0, 1 - share], [share, share, 0]])
    ratings = elo_ratings(
        "abc", with_less_luck(Results(games, games / 2), games * shares[:, :, None])
    )
    assert [one.bound for one in ratings] == [None, None, "at most"]
    assert ratings[0].lead == approx(400 * math.log10(0.6 / 0.4))


def test_a_one_sided_pair_is_rated_by_its_plain_wins():
    games = np.ones((2, 2, GROUPS)) * (1 - np.eye(2))[:, :, None]
    for share, used in ((0.002, 0.002), (0.3, 0.008)):
        plain, adjusted = (
            games * np.array([[0, 1 - one], [one, 0]])[:, :, None] for one in (share, 0.008)
        )
        assert with_less_luck(Results(games, plain), adjusted).shares[1, 0] == approx(used)
