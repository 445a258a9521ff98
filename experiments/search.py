"""The bots of the manual's page on search: their scores, and the speed of what they use."""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

import gymnasium

from experiments.benchmark.call_timing import ROUNDS, SINGLE_STEPS, YATZY, rate
from experiments.findings import hardware, save, section, table, verdict
from yatzy_sim import Game, View, evaluate, exact, rollouts, tournament
from yatzy_sim.cli.starter import write_starter
from yatzy_sim.support.text_tables import interval

BOTS = Path(__file__).with_name("bots")
GAMES, ROLLOUT_GAMES = 100, 1_000
POLICIES = [
    ("greedy", "scandinavian"),
    ("bonus-pace", "scandinavian"),
    ("optimal", "scandinavian"),
    ("bonus-pace", "yamb"),
]


def scores(folder: str) -> list[str]:
    starter = write_starter(str(Path(folder, "searcher")), "search")
    bots = [starter, BOTS / "expectimax.py", BOTS / "tree_search.py"]
    played = tournament(bots, games=GAMES, luck_adjust=True).as_dict()["strategies"]
    rows = [
        [
            f"`{bot['name']}`",
            interval(bot["adjusted_mean"], bot["adjusted_ci95"]),
            f"{1 / bot['games_per_second']:.2g}",
        ]
        for bot in played
    ]
    greedy = exact("greedy").mean
    is_better = played[0]["adjusted_mean"] - played[0]["adjusted_ci95"] > greedy
    return [
        f"These are the bots of [the page on search](../docs/search.md), in {GAMES} Scandinavian "
        "games with seed 0. The means are luck-adjusted.",
        table(["Bot", "Mean", "Seconds a game"], rows),
        f"`searcher` plays 100 rollouts of `greedy` after each move. That it beats `greedy`, whose "
        f"exact mean is {greedy:.2f}, {verdict(is_better)}.",
    ]


def rollout_share(policy: str, rules: str) -> float:
    """The games a second of rollouts from the first roll, as a share of those of `evaluate`."""
    view, started = View.of("12356", rules=rules), time.perf_counter()
    games = ROLLOUT_GAMES * len(rollouts(view, policy, ROLLOUT_GAMES))
    middle = time.perf_counter()
    evaluate(policy, games, rules=rules)
    return (time.perf_counter() - middle) / (middle - started)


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


def speeds() -> list[str]:
    shares = [
        [
            f"`{policy}`",
            f"`{rules}`",
            f"{median(rollout_share(policy, rules) for _ in range(ROUNDS)):.2f}",
        ]
        for policy, rules in POLICIES
    ]
    envs = gymnasium.make(YATZY, strict=True), gymnasium.make("CartPole-v1")
    rounds = [[play_rate(), *(rate(env, SINGLE_STEPS) for env in envs)] for _ in range(ROUNDS)]
    play, step, cart_pole = map(median, zip(*rounds, strict=True))
    return [
        f"`rollouts` plays {ROLLOUT_GAMES:,} games after each move of a first roll. This is "
        f"its speed as a share of the policy's own on one core, in the median of {ROUNDS} rounds.",
        table(["Policy", "Rules", "Share of its speed"], shares),
        f"Gymnasium's `CartPole-v1` takes {cart_pole:,.0f} steps a second. The single environment "
        f"takes {step / cart_pole:.2f} as many, and `Game.play` {play / cart_pole:.2f}. "
        f"{hardware()}.",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        save("built_in_bots", section("Bots that search", "search", *scores(temporary), *speeds()))
