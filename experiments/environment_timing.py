"""Prints the steps a second of the environment and of CartPole, as JSON."""

import json
import time
from typing import Any

import gymnasium
import numpy as np

GAMES, STEPS, SINGLE_STEPS = 4_096, 1_000, 10_000
YATZY = "yatzy_sim.gym:Yatzy-v0"


def drawn_actions(env: Any, steps: int) -> tuple[list[Any], float]:
    """Random legal actions for the games of seed 0, and the sum of their rewards."""
    random, actions, rewards = np.random.default_rng(0), [], 0.0
    _, info = env.reset(seed=0)
    for _ in range(steps):
        mask = info.get("action_mask", np.ones((GAMES, 2)))
        actions.append((random.random(mask.shape) * mask).argmax(axis=-1))
        _, reward, ended, _, info = env.step(actions[-1])
        rewards += np.sum(reward)
        if isinstance(ended, bool) and ended:
            _, info = env.reset()
    return actions, rewards


def rate(env: Any, steps: int) -> float:
    """Steps a second, with actions that were drawn beforehand."""
    actions, expected = drawn_actions(env, steps)
    env.reset(seed=0)
    started, rewards = time.perf_counter(), []
    for action in actions:
        _, reward, ended, _, _ = env.step(action)
        rewards.append(reward)
        if isinstance(ended, bool) and ended:
            env.reset()
    seconds = time.perf_counter() - started
    if not np.isclose(np.sum(rewards), expected):
        raise RuntimeError(f"The same actions gave {np.sum(rewards)}, and before {expected}.")
    return np.size(actions) / seconds


if __name__ == "__main__":
    rates = {
        "cartpole": rate(gymnasium.make_vec("CartPole-v1", GAMES, "vector_entry_point"), STEPS),
        "vector": rate(gymnasium.make_vec(YATZY, GAMES, strict=True), STEPS),
        "regret": rate(gymnasium.make_vec(YATZY, GAMES, reward="regret"), STEPS // 10),
        "single": rate(gymnasium.make(YATZY, strict=True), SINGLE_STEPS),
    }
    print(json.dumps(rates))
