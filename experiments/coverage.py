"""Do the 95% intervals cover the exact value 95% of the time?"""

from collections import Counter

from experiments.findings import page, save, table, verdict
from yatzy_sim import exact, tournament

SEEDS = 600
GAMES = 1_000
BOTS = ["bonus-pace", "greedy"]

if __name__ == "__main__":
    first, second = (exact(bot).mean for bot in BOTS)
    covered: Counter[str] = Counter()
    widths: dict[str, float] = {}
    for seed in range(SEEDS):
        result = tournament(BOTS, games=GAMES, seed=seed, luck_adjust=True).as_dict()
        (pace, greedy), (pair,) = result["strategies"], result["pairs"]
        for label, prefix in (("raw", ""), ("luck-adjusted", "adjusted_")):
            for name, figures, key, truth in (
                ("`bonus-pace`", pace, "mean", first),
                ("`greedy`", greedy, "mean", second),
                ("their paired difference", pair, "difference", first - second),
            ):
                row, half = f"{name}, {label}", figures[f"{prefix}ci95"]
                covered[row] += abs(figures[prefix + key] - truth) <= half
                widths[row] = widths.get(row, 0) + half / SEEDS

    allowed = 3 * (0.95 * 0.05 / SEEDS) ** 0.5
    rows = [
        [
            row,
            f"± {widths[row]:.2f}",
            f"{hits / SEEDS:.1%}",
            verdict(abs(hits / SEEDS - 0.95) < allowed),
        ]
        for row, hits in covered.items()
    ]
    narrower = widths["`bonus-pace`, raw"] / widths["`bonus-pace`, luck-adjusted"]
    text = (
        f"{SEEDS} seeds of {GAMES:,} games each, against the means from `exact`. Taking the luck "
        f"out makes the interval of `bonus-pace` {narrower:.1f} times narrower."
    )
    header = ["Interval", "Mean width", "Covers the exact value", f"Within {allowed:.1%} of 95%"]
    save("coverage", page("Coverage of the intervals", "coverage", text, table(header, rows)))
