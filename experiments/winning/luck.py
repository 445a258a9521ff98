"""How many games `--luck-adjust` saves in a match."""

from experiments.findings import KEEP_HIGH, save, section, table
from yatzy_sim import compare, match

MATCHES = [
    (["to-win", "optimal"], 200_000),
    (["optimal", "bonus-pace"], 200_000),
    ([str(KEEP_HIGH), "greedy"], 20_000),
    (["greedy", "optimal"], 200_000),
    (["to-win", *["optimal"] * 3, "bonus-pace", "greedy"], 20_000),
]


def row(bots: list[str], games: int) -> list[object]:
    players = match(bots, games=games, luck_adjust=True).as_dict()["players"]
    bot = players[0]
    return [
        ", ".join(f"`{player['name']}`" for player in players),
        f"{games:,}",
        f"{bot['win_share']:.2%} ± {bot['ci95']:.2%}",
        f"{bot['adjusted_win_share']:.2%} ± {bot['adjusted_ci95']:.2%}",
        f"{(bot['ci95'] / bot['adjusted_ci95']) ** 2:.1f}",
    ]


if __name__ == "__main__":
    header = ["Match", "Games", "Wins of the first", "Luck-adjusted", "Times fewer games"]
    verdicts = [compare("to-win", "optimal", against=["optimal"], seed=seed) for seed in range(20)]
    parts = (
        "The rules are Scandinavian, with seed 0. "
        "[The benchmark](benchmark.md#a-luck-adjusted-match) has the cost in time.",
        table(header, [row(*one) for one in MATCHES]),
        "`compare to-win optimal --against optimal` finds `to-win` stronger with "
        f"{sum(one.verdict == 'a' for one in verdicts)} of {len(verdicts)} seeds, after at most "
        f"{max(one.games for one in verdicts):,} games.",
    )
    save("winning", section("Taking the luck out", "winning.luck", *parts))
