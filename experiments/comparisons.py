"""How often `compare` is wrong, and how many games it needs, against the means from `exact`."""

from statistics import median

from experiments.findings import save, section, table
from yatzy_sim import compare, exact

SEEDS = 300

# The rules, the bot that is compared with `par`, and options.
CASES: list[tuple[str, str, dict[str, float]]] = [
    ("yacht", "par:patience=0.235", {}),
    ("yacht", "par:patience=0.232", {"margin": 0.001, "games": 3_000}),
    ("scandinavian", "par:spread=1.75", {}),
    ("yacht", "par", {"margin": 0.001}),
]


def row(rules: str, other: str, options: dict[str, float]) -> list[str]:
    truth = exact("par", rules=rules).mean - exact(other, rules=rules).mean
    results = [
        compare("par", other, rules=rules, seed=seed, **options)  # type: ignore[arg-type]
        for seed in range(SEEDS)
    ]
    better, worse = ("a", "b") if truth >= 0 else ("b", "a")
    verdicts, games = [str(one.verdict) for one in results], [one.games for one in results]
    covered = sum(abs(one.difference - truth) <= (one.ci95 or 0) for one in results)
    counts = [*map(verdicts.count, (better, worse, "equal", "undecided")), covered]
    words = " ".join([other, "--rules", rules, *(f"--{key} {one}" for key, one in options.items())])
    shares = (f"{count / SEEDS:.1%}" for count in counts)
    return [f"`{words}`", f"{truth:+.3f}", *shares, f"{median(games):,.0f}", f"{max(games):,}"]


if __name__ == "__main__":
    header = [
        "`compare par` with",
        "Exact difference",
        "Names the better",
        "Names the worse",
        "Equal",
        "Undecided",
        "Covers the exact difference",
        "Median games",
        "Most games",
    ]
    text = (
        f"{SEEDS} seeds are used for each pair. The worse bot may be named in at most 5% of them, "
        "and the interval must cover the exact difference in at least 95%."
    )
    rows = [row(*case) for case in CASES]
    save("intervals", section("The errors of `compare`", "comparisons", text, table(header, rows)))
