import gymnasium
import numpy as np
import pytest
from helpers import ROOT

from yatzy_sim import evaluate, gym, load_rules, moves, solve

TINY = str(ROOT / "tests" / "column_rules" / "tiny_three.toml")


class Hashing(gym.PolicyStrategy):
    """Its move depends on every number that it sees."""

    def choose_actions(self, observations, masks):
        mixed = np.sin(observations.astype(float) @ np.arange(observations.shape[1]) * 99)
        return np.where(
            masks, np.sin(mixed[:, None] * 99 * np.arange(1, masks.shape[1] + 1)), -2
        ).argmax(axis=1)


def first_games(rules, **options):
    """The rewards and the last info of the first eight games."""
    envs = gymnasium.make_vec("yatzy_sim.gym:Yatzy-v0", 8, rules=rules, strict=True, **options)
    observations, info = envs.reset(seed=0)
    rewards, totals, is_over = np.zeros(8), np.zeros(8), np.zeros(8, bool)
    while not is_over.all():
        assert envs.observation_space.contains(observations)
        observations, reward, ended, _, info = envs.step(
            Hashing().choose_actions(observations, info["action_mask"])
        )
        rewards += reward * ~is_over
        totals[~is_over], is_over = info["total"][~is_over], is_over | ended
    envs.close()
    return rewards, totals


@pytest.mark.parametrize("rules", ["yamb", "triple", "balut", "kismet"])
def test_a_policy_plays_the_same_games_as_a_bot_and_its_rewards_add_up(rules):
    rewards, totals = first_games(rules)
    assert totals.tolist() == evaluate(Hashing(), games=8, rules=rules).totals.tolist()
    assert rewards.tolist() == totals.tolist()


def test_with_opponents_who_announce():
    rewards, _ = first_games("yamb", opponents=["bonus-pace", "greedy"], reward="win")
    assert rewards.tolist() == [-1] * 8


def test_the_regrets_are_those_of_moves():
    rewards, _ = first_games(TINY, reward="regret")
    rows = moves(Hashing(), games=8, rules=TINY)
    assert -rewards == pytest.approx(rows.groupby("game").loss.sum().to_numpy(), abs=1e-3)
    assert solve(TINY).expected_score + rewards.mean() == pytest.approx(
        evaluate(Hashing(), games=8, rules=TINY, luck_adjust=True).adjusted_mean, abs=1e-3
    )
    observations, masks = gym.observe_moves(rows, TINY)
    again = Hashing().choose_actions(observations, masks)
    # Either of two equal dice may be kept, and the rows name the first.
    assert (
        np.where((again == 2) & (rows.die_1 == rows.die_2), 1, again).tolist()
        == rows.action.tolist()
    )
    assert rows.move.str.startswith("announce").sum() == 2 * 8


@pytest.mark.parametrize(("card", "legal"), [("", 31 + 28), ("announced=full_announced", 31 + 1)])
def test_starting_within_a_turn(card, legal):
    env = gymnasium.make("yatzy_sim.gym:Yatzy-v0", rules="yamb", render_mode="ansi")
    _, info = env.reset(seed=0, options={"card": card, "dice": "22333"})
    assert info["action_mask"].sum() == legal and "Difference" in env.render()
    full = 32 + load_rules("yamb").box_number("full_announced")
    assert [env.step(full)[1] for _ in range(1 if card else 2)][-1] == 43
