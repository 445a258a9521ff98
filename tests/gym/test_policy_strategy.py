import gymnasium
import numpy as np
import pytest
from helpers import SMALL_RULES
from policies import YATZY, Linear, episodes_of

from yatzy_sim import StrategyError, compare, evaluate, exact, review, solve
from yatzy_sim.gym import PolicyStrategy


@pytest.mark.slow
def test_every_tool_judges_a_policy(write):
    rules = write("small.toml", SMALL_RULES)
    mean, played = exact(Linear(), rules=rules).mean, evaluate(Linear(), 50_000, rules=rules)
    assert played.mean == pytest.approx(mean, abs=2 * played.ci95)
    gap = solve(rules).expected_score - mean
    assert review(Linear(), games=2000, rules=rules).as_dict()["loss"] == pytest.approx(gap, abs=1)
    comparison = compare("optimal", Linear(), rules=rules)
    assert comparison.verdict == "a"
    assert comparison.difference == pytest.approx(gap, abs=comparison.ci95)


def test_a_policy_that_samples_scores_as_in_the_environment(write):
    random = np.random.default_rng(0)

    class Sampler(PolicyStrategy):
        def choose_actions(self, observations, masks):
            wish = np.hstack([np.ones((len(masks), 8)), 4 * observations[:, 24:28]])
            return np.where(masks, wish + random.gumbel(size=masks.shape), -np.inf).argmax(axis=1)

    rules = write("small.toml", SMALL_RULES)
    envs = gymnasium.make_vec(YATZY, 4000, rules=rules, strict=True)
    totals, _ = zip(*episodes_of(envs, Sampler().choose_actions, 0, 40_000), strict=True)
    played = evaluate(Sampler(), 40_000, rules=rules)
    assert played.mean == pytest.approx(np.mean(totals), abs=2 * played.ci95)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda masks: np.full(len(masks), 31), "turn 1: .* returned 31, .* keep every die"),
        (lambda masks: np.full(len(masks), 32), "turn 2: .* ones, which is filled"),
        (lambda masks: np.zeros(len(masks), int), "no roll is left"),
        (lambda masks: np.full(len(masks), -1), "the actions are 0 to 46"),
        (lambda masks: masks * 1.0, r"returned float64 of shape \(1, 47\), but must"),
        (lambda masks: masks.argmax(), "must return an integer array"),
    ],
)
def test_a_wrong_action_is_an_illegal_move(answer, complaint):
    class Wrong(PolicyStrategy):
        def choose_actions(self, observations, masks):
            return answer(masks)

    with pytest.raises(StrategyError, match=complaint) as caught:
        evaluate(Wrong(), 10)
    assert (caught.value.kind, caught.value.game) == ("illegal", 0)
