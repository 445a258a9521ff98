import json

import pytest

from yatzy_sim import advise, replay, review, tournament
from yatzy_sim.analysis.advice import spoken


@pytest.mark.parametrize("bot", ["random", "bonus-pace", "optimal"])
def test_a_replay_gives_the_stored_game(bot):
    rows = tournament(bot, games=300, seed=9, luck_adjust=True).games()
    for game in (0, 299):
        again = replay(bot, game=game, seed=9)
        assert (again.total, again.loss()) == pytest.approx(
            (rows["total"][game], rows["regret"][game])
        )


def test_a_replay_shows_each_mistake_at_the_price_that_advise_gives(cli):
    first = next(step for step in replay("greedy").steps if step.is_mistake)
    assert first.turn == 1
    moves = advise(first.dice, rolls_left=first.rolls_left)
    assert first.best == str(moves[0])
    assert first.loss == pytest.approx(next(move.loss for move in moves if move.move == first.move))
    assert f"{first.best} {first.loss:.2f}" in " ".join(cli("replay", "greedy").stdout.split())


def test_a_replay_does_without_a_large_table(cli):
    result = cli("replay", "greedy", "--rules", "maxi", "--json")
    assert json.loads(result.stdout)["total"] > 0 and "not priced" in result.stderr


@pytest.mark.parametrize("card", ["scandinavian", "yahtzee"])
def test_optimal_loses_nothing(card):
    result = review("optimal", games=5_000, rules=card)
    assert (result.loss, result.worst) == (0, [])


@pytest.mark.parametrize(("bot", "card"), [("greedy", "yahtzee"), ("bonus-pace", "scandinavian")])
def test_the_parts_add_up(bot, card):
    result = review(bot, games=30_000, rules=card)
    for parts in (
        result.by_decision.values(),
        result.by_turn,
        [habit.loss for habit in result.worst],
    ):
        assert sum(parts) == pytest.approx(result.loss, abs=0.001)
    assert sum(result.by_box.values()) == pytest.approx(result.by_decision["box"])
    (played,) = tournament(bot, games=30_000, rules=card).summary().itertuples()
    assert (
        result.mean
        == played.mean
        == pytest.approx(result.optimum - result.loss, abs=2 * played.ci95)
    )


def test_each_example_is_a_real_position_with_a_better_move():
    result = review("greedy", games=3_000, jobs=2)
    for habit in result.worst[:8]:
        case = habit.example
        moves = advise(case.dice, rolls_left=case.rolls_left, card=case.card)
        assert {str(move): move.loss for move in moves}[case.better] == pytest.approx(0, abs=1e-4)
        made = [
            (step.turn, step.dice, spoken(step.move, step.points))
            for step in replay("greedy", game=case.game).steps
        ]
        assert (case.turn, case.dice, case.move) in made
    alone = review("greedy", games=3_000, jobs=1)
    assert [habit.example for habit in alone.worst] == [habit.example for habit in result.worst]


def test_the_command_prints_json_and_draws_a_chart(cli, tmp_path):
    result = json.loads(cli("review", "greedy", "-n", 500, "--json", "--out", "here").stdout)
    assert {"loss", "by_decision", "by_turn", "worst"} <= result.keys()
    assert {path.suffix for path in (tmp_path / "here" / "charts").iterdir()} == {".png", ".svg"}
