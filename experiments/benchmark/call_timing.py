"""The part of the benchmark that is timed inside a process: calls, steps and rollouts."""

import json
import random
import time
from functools import partial
from statistics import median
from timeit import repeat
from typing import Any

import gymnasium
import numpy as np

from experiments.bots.keep_high_batch import KeepHighBatch
from yatzy_sim import Game, View, evaluate, rollouts, tournament

CALL_GAMES = 1_000
GAMES, STEPS, SINGLE_STEPS, ROUNDS = 4_096, 1_000, 10_000, 5
YATZY = "yatzy_sim.gym:Yatzy-v0"
POLICIES = [
    ("greedy", "scandinavian"),
    ("bonus-pace", "scandinavian"),
    ("optimal", "scandinavian"),
    ("bonus-pace", "yamb"),
]


def call_seconds() -> dict[str, float]:
    """How long a call takes that plays a batch bot, once an earlier call has loaded everything."""
    bot, seconds = KeepHighBatch(), {}
    for play, calls in ((evaluate, 100), (tournament, 5)):
        call = partial(play, bot, games=CALL_GAMES)
        seconds[play.__name__] = median(repeat(call, number=1, repeat=1 + calls)[1:])
    means = (
        evaluate(bot, games=CALL_GAMES).mean,
        tournament(bot, games=CALL_GAMES).summary()["mean"][0],
    )
    if means[0] != means[1]:
        raise RuntimeError(f"evaluate and tournament gave different means: {means}.")
    return seconds


def drawn_actions(env: Any, steps: int) -> tuple[list[Any], float]:
    """Random legal actions for the games of seed 0, and the sum of their rewards."""
    draws, actions, rewards = np.random.default_rng(0), [], 0.0
    _, info = env.reset(seed=0)
    for _ in range(steps):
        mask = info.get("action_mask", np.ones((GAMES, 2) if hasattr(env, "num_envs") else 2))
        actions.append((draws.random(mask.shape) * mask).argmax(axis=-1))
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


def play_rate() -> float:
    """Calls of `Game.play` a second, with random moves that were drawn beforehand."""
    pick, games = random.Random(0), []
    for seed in range(300):
        game, moves = Game(seed=seed), []
        while not game.is_over:
            moves.append(pick.choice(game.moves))
            game.play(moves[-1])
        games.append((Game(seed=seed), moves))
    started = time.perf_counter()
    for game, moves in games:
        for move in moves:
            game.play(move)
    return sum(len(moves) for _, moves in games) / (time.perf_counter() - started)


def step_rates() -> dict[str, float]:
    """The median steps a second of each environment. They take turns, so that noise hits all."""
    many = partial(gymnasium.make_vec, YATZY, GAMES)
    work = {
        f"Yatzy, {GAMES:,} games at once": (many(strict=True), STEPS),
        'The same with `reward="regret"`': (many(reward="regret"), STEPS // 10),
        "Yatzy, one game": (gymnasium.make(YATZY, strict=True), SINGLE_STEPS),
        "Gymnasium's `CartPole-v1`, one game": (gymnasium.make("CartPole-v1"), SINGLE_STEPS),
        f"Gymnasium's `CartPole-v1`, {GAMES:,} at once": (
            gymnasium.make_vec("CartPole-v1", GAMES, "vector_entry_point"),
            STEPS,
        ),
    }
    rates = [[*(rate(*one) for one in work.values()), play_rate()] for _ in range(ROUNDS)]
    return dict(zip([*work, "`Game.play`"], np.median(rates, axis=0).tolist(), strict=True))


def rollout_rates(policy: str, rules: str) -> list[float]:
    """The games a second of rollouts from a first roll, and that as a share of `evaluate`'s."""
    view, rounds = View.of("12356", rules=rules), []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        games = CALL_GAMES * len(rollouts(view, policy, CALL_GAMES))
        middle = time.perf_counter()
        evaluate(policy, games, rules=rules)
        seconds = middle - started
        rounds.append([games / seconds, (time.perf_counter() - middle) / seconds])
    return list(np.median(rounds, axis=0))


if __name__ == "__main__":
    searched = [[*one, *rollout_rates(*one)] for one in POLICIES]
    print(json.dumps({"calls": call_seconds(), "steps": step_rates(), "rollouts": searched}))
