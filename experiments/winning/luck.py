"""How many games `--luck-adjust` saves in a match, and what it costs."""

import time
from typing import Any

from experiments.findings import KEEP_HIGH, hardware, save, section, table
from yatzy_sim import compare, match

MATCHES = [
    (["to-win", "optimal"], 200_000),
    (["optimal", "bonus-pace"], 200_000),
    ([str(KEEP_HIGH), "greedy"], 20_000),
    (["greedy", "optimal"], 200_000),
    (["to-win", *["optimal"] * 3, "bonus-pace", "greedy"], 20_000),
]


def first_player(bots: list[str], games: int, luck_adjust: bool) -> tuple[dict[str, Any], float]:
    """The first bot's figures, and the seconds that the match took."""
    match(bots, games=10, luck_adjust=luck_adjust)  # this builds and loads the tables
    started = time.perf_counter()
    players = match(bots, games=games, luck_adjust=luck_adjust).as_dict()["players"]
    names = ", ".join(f"`{player['name']}`" for player in players)
    return players[0] | {"name": names}, time.perf_counter() - started


def row(bots: list[str], games: int) -> list[object]:
    (_, plain_time), (bot, time_taken) = (first_player(bots, games, one) for one in (False, True))
    return [
        bot["name"],
        f"{games:,}",
        f"{bot['win_share']:.2%} ± {bot['ci95']:.2%}",
        f"{bot['adjusted_win_share']:.2%} ± {bot['adjusted_ci95']:.2%}",
        f"{(bot['ci95'] / bot['adjusted_ci95']) ** 2:.1f}",
        f"{plain_time:.1f} s",
        f"{time_taken:.1f} s",
    ]


if __name__ == "__main__":
    header = ["Match", "Games", "Wins of the first", "Luck-adjusted", "Times fewer games"]
    verdicts = [compare("to-win", "optimal", against=["optimal"], seed=seed) for seed in range(20)]
    parts = (
        f"The rules are Scandinavian, with seed 0. The times are from {hardware()}.",
        table([*header, "Plain time", "Adjusted time"], [row(*one) for one in MATCHES]),
        "`compare to-win optimal --against optimal` finds `to-win` stronger with "
        f"{sum(one.verdict == 'a' for one in verdicts)} of {len(verdicts)} seeds, after at most "
        f"{max(one.games for one in verdicts):,} games.",
    )
    save("winning", section("Taking the luck out", "winning.luck", *parts))
