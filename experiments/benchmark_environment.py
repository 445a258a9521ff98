"""The steps a second of the environment, beside Gymnasium's CartPole in one run."""

import time
from statistics import median
from typing import Any

import gymnasium
import numpy as np

from experiments.benchmark import hardware
from experiments.findings import page, save, table

GAMES, STEPS, SINGLE_STEPS, ROUNDS = 4_096, 1_000, 10_000, 5
TARGET = 0.2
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
    work = {
        f"`CartPole-v1`, {GAMES:,} at once": (
            gymnasium.make_vec("CartPole-v1", GAMES, "vector_entry_point"),
            STEPS,
        ),
        f"Yatzy, {GAMES:,} at once": (gymnasium.make_vec(YATZY, GAMES, strict=True), STEPS),
        'The same with `reward="regret"`': (
            gymnasium.make_vec(YATZY, GAMES, reward="regret"),
            STEPS // 10,
        ),
        "Yatzy, one game": (gymnasium.make(YATZY, strict=True), SINGLE_STEPS),
    }
    rates = np.array([[rate(*one) for one in work.values()] for _ in range(ROUNDS)])
    shares = np.median(rates / rates[:, :1], axis=0)
    goal = [f"at least {TARGET}", "yes" if shares[1] >= TARGET else "**no**"]
    rows = [
        [
            what,
            f"{median(own):,.0f} ({own.min():,.0f} to {own.max():,.0f})",
            f"{share:.2g}",
            *(goal if place == 1 else ["", ""]),
        ]
        for place, (what, own, share) in enumerate(zip(work, rates.T, shares, strict=True))
    ]
    method = (
        f"{hardware()}, Gymnasium {gymnasium.__version__}. Medians of {ROUNDS} rounds on one core, "
        "with observations and masks. The actions are random legal ones, drawn beforehand."
    )
    figures = table(["Environment", "Steps a second", "Of CartPole's", "Target", "Met"], rows)
    title = "The benchmark of the environment"
    save("benchmark_environment", page(title, "benchmark_environment", method, figures))
