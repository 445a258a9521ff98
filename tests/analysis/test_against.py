"""`compare`, `evaluate`, `review` and `tune` with opponents, and their refusals without."""

import json
import shlex

import pytest
from bot_files import HighDice, before_each_hold, holding_from, keep_high
from helpers import NO_VALUES, SMALL_RULES
from pytest import approx

from yatzy_sim import InputError, StrategyError, compare, evaluate, match, review, sweep, tune


@pytest.fixture
def rules(write):
    return write("small.toml", SMALL_RULES)


def watchful():
    class Watchful(HighDice):
        risk: int = 0

        def choose_hold(self, view):
            is_behind = any(other.total > view.total for other in view.opponents)
            return [die for die in view.dice if die >= self.threshold + self.risk * is_behind]


@pytest.mark.parametrize(
    "words",
    ["compare greedy bot.py", "review bot.py", "tune bot.py --param risk --trials 2",
     "sweep bot.py --param risk=0,1"],
)  # fmt: skip
def test_a_bot_that_reads_opponents_is_refused_with_a_command_that_works(cli, write, rules, words):
    write("bot.py", watchful)
    refused = cli(*words.split(), "--rules", rules, "-n", 40, status=2)
    assert not refused.stdout and "watchful reads its opponents' cards" in refused.stderr
    command = shlex.split(refused.stderr.split("run: yatzy-sim ")[1].splitlines()[0])
    printed = json.loads(
        cli(*command, "-n", 40, "--json", *["--trials", 2] * ("tune" in words)).stdout
    )
    assert (printed["measure"], printed["against"]) == ("win", ["optimal"])


def test_an_object_is_refused_even_if_it_looks_only_now_and_then(rules):
    class Rare(HighDice):
        def choose_hold(self, view):
            if view.dice == (6, 6, 6) and view.turn == 4:
                assert not view.opponents
            return super().choose_hold(view)

    for refused in (evaluate, review, lambda bot, **more: sweep(bot, {"threshold": [5]}, **more)):
        with pytest.raises(InputError, match=r'argument against=\["optimal"\]'):
            refused(Rare(), games=2000, rules=rules)


def test_printing_a_view_is_not_reading_opponents(write, rules):
    def show(view):
        repr(view)

    bot = write("bot.py", before_each_hold(show))
    assert evaluate(bot, 10, rules=rules).measure == "points"


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.slow
def test_evaluate_and_review_give_the_share_of_a_match(write, rules, count):
    bot, against = (
        write("bot.py", watchful),
        [write("other.py", keep_high), *["to-win"] * 4][:count],
    )
    options = {"games": 300, "rules": rules}
    player = match([bot, *against], luck_adjust=True, **options).summary().iloc[0]
    found, reviewed = (tool(bot, against=against, **options) for tool in (evaluate, review))
    share = approx((player.adjusted_win_share, player.adjusted_ci95))
    assert (found.mean, found.ci95) == share and (reviewed.mean, reviewed.mean_ci95) == share
    assert found.totals.mean() == approx(player["mean"]) and "wins" in str(found)


@pytest.mark.slow
def test_compare_finds_the_bot_that_wins_more_with_fewer_points(cli, rules):
    result = compare("to-win", "optimal", against=["optimal"], rules=rules)
    true = evaluate("to-win", 20_000, rules=rules, against="optimal").mean - 0.5
    assert (result.verdict, result.margin) == ("a", 0.001) and result.games <= 2000
    assert result.difference == approx(true, abs=result.ci95)
    assert sum(kind.points for kind in result.disagreements) == approx(true, rel=0.5)
    fork = result.disagreements[0].example
    advice = json.loads(cli(*shlex.split(fork.command)[1:], "--json").stdout)["options"]
    assert "--opponent" in fork.command and advice[0]["loss"] > 0 < fork.points < 1
    assert compare("greedy", "greedy", against=["to-win"], rules=rules).verdict == "equal"


def test_a_review_says_what_is_given_away_and_at_which_lead(cli, rules):
    result = review("optimal", against=["optimal"], games=6000, rules=rules)
    gain = evaluate("to-win", 20_000, rules=rules, against="optimal").mean - result.mean
    assert result.loss == approx(gain, rel=0.25) and result.optimum is None
    assert sum(result.by_turn) == approx(result.loss) == sum(result.by_decision.values())
    assert sum(habit.loss for habit in result.worst) == approx(result.loss, rel=0.01)
    for habit in result.worst[:6]:
        is_behind = habit.habit.startswith("When behind")
        assert (habit.lead < 0) == is_behind == ("to lose by" in habit.when)
        assert habit.when_share >= 0.7
    example = result.worst[0].examples[0]
    options = json.loads(cli(*shlex.split(example.command)[1:], "--json").stdout)["options"]
    shares = {one["words"]: one["win"] for one in options}
    assert shares[example.better] - shares[example.move] == approx(example.loss, abs=0.01)
    assert review("to-win", against=["optimal"], games=500, rules=rules).loss < result.loss / 20


@pytest.mark.slow
def test_tune_gains_wins_and_continues_only_against_the_same_opponent(write, rules):
    bot, other = write("bot.py", watchful) + ":threshold=1", write("other.py", holding_from(5))
    options = {"params": ["threshold=1..6"], "games": 100, "rules": rules}
    tune(bot, against=[other], trials=8, out="here", **options)
    result = tune(bot, against=[other], trials=16, out="here", **options)
    assert result.as_dict() == tune(bot, against=[other], trials=16, **options).as_dict()
    assert result.gain_ci95 < result.gain < result.mean < 1 and "% of the win" in str(result)
    write("other.py", holding_from(4))
    for against in ([other], []):
        with pytest.raises(InputError, match="different tuning: it has `against` keep-high"):
            tune(bot, against=against, out="here", **options)


def test_an_opponents_failure_is_no_failed_trial(write, rules):
    def picky():
        class Picky(HighDice):
            def choose_hold(self, view):
                assert view.turn < 4 or view.opponents[0].total < 25
                return []

    with pytest.raises(StrategyError, match="picky"):
        tune(HighDice, against=[write("x.py", picky)], games=300, trials=8, rules=rules)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("compare greedy random" + " --against greedy" * 6, "at most 5 opponents, not 6"),
        ("compare greedy random --against greedy --margin 2", "such as 0.01 for 1%"),
        ("review game.txt --against greedy", "--against is for a bot"),
        (f"match greedy random --rules {NO_VALUES} --luck-adjust", "yatzy-sim solve"),
    ],
)
def test_bad_input(cli, write, words, reason):
    write("game.txt", "12345 chance")
    assert reason in cli(*words.split(), status=2).stderr


def test_a_bot_that_fails_for_want_of_an_opponent_is_told_so(write, rules):
    def look(view):
        return view.opponents[0]

    with pytest.raises(StrategyError, match="Use `match`, or give --against"):
        compare(write("bot.py", before_each_hold(look)), "greedy", rules=rules)
