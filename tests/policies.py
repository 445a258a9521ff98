"""A policy, and a way to play one in the vector environment."""

import numpy as np

from yatzy_sim.gym import PolicyStrategy

YATZY = "yatzy_sim.gym:Yatzy-v0"


class Linear(PolicyStrategy):
    """Pick a legal action from a checksum of the observation, in integers to avoid rounding."""

    def choose_actions(self, observations, masks):
        sums = (observations * 64).astype(int) @ np.arange(1, observations.shape[1] + 1)
        return (masks.cumsum(axis=1) > (sums % masks.sum(axis=1))[:, None]).argmax(axis=1)


def episodes_of(envs, policy, seed, games):
    """The total and the sum of the rewards in each of the first games."""
    observations, info = envs.reset(seed=seed)
    sums, found = np.zeros(envs.num_envs), {}
    while not found.keys() >= set(range(games)):
        observations, rewards, ended, _, info = envs.step(policy(observations, envs.action_masks()))
        sums += rewards
        for row in np.flatnonzero(ended):
            found[info["game"][row]], sums[row] = (info["total"][row], sums[row]), 0
    return [found[game] for game in range(games)]
