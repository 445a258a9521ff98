"""The optimum of every five-dice rule set, and how much of it each built-in bot reaches."""

from collections.abc import Mapping
from pathlib import Path

from experiments.findings import GREEDY_READINGS, HOUSE_RULES, save, section, table, verdict
from yatzy_sim import load_rules, solve, tournament

GAMES = 100_000
RANDOM_GAMES = 2_000

RULE_SETS = ["scandinavian", "forced", "classic", "yahtzee", "yacht"]
EXPECTED: dict[str | Path, tuple[float, str]] = {
    "scandinavian": (248.4400, "yatzy-solver 1.0.0"),
    HOUSE_RULES / "single-pair.toml": (248.6329, "the documentation of yatzy-solver"),
    HOUSE_RULES / "either-straight.toml": (247.6294, "a separate solver"),
    HOUSE_RULES / "flat-full-house.toml": (251.9139, "a separate solver"),
    "forced": (150.2168, "a separate solver"),
    "classic": (245.8708, "Verhoeff and Glenn (245.87)"),
    HOUSE_RULES / "free-joker.toml": (254.5896, "Verhoeff"),
    "yahtzee": (254.5877, "yatzy-solver 1.0.0"),
    "yacht": (166.9551, "a separate solver"),
}


def optima_table(expected: Mapping[str | Path, tuple[float, str]], tolerance: float) -> str:
    rows = []
    for rules, (value, source) in expected.items():
        ours = solve(rules, allow_large=True).expected_score
        agrees = verdict(abs(ours - value) < tolerance)
        rows.append([f"`{load_rules(rules).name}`", f"{ours:.4f}", value, source, agrees])
    return table(
        ["Rules", "Our optimum", "Known value", "Known from", f"Agreement to {tolerance}"], rows
    )


def bots_table(rule_sets: list[str | Path] | list[str], games: int) -> str:
    rows = []
    for rules in rule_sets:
        optimum = solve(rules).expected_score
        lineup = ["optimal", "bonus-pace", *GREEDY_READINGS]
        optimal, pace, *greedy = tournament(lineup, games=games, rules=rules).as_dict()[
            "strategies"
        ]
        (floor,) = tournament("random", games=RANDOM_GAMES, rules=rules).as_dict()["strategies"]
        best_greedy = max(greedy, key=lambda bot: bot["mean"])
        errors = (optimal["mean"] - optimum) / (optimal["sd"] / games**0.5)
        cells = [
            f"{bot['mean']:.1f} ({bot['mean'] / optimum:.0%})"
            for bot in (pace, best_greedy, greedy[0], floor)
        ]
        played = f"{optimal['mean']:.1f} ({errors:+.1f} SE)"
        rows.append([f"`{load_rules(rules).name}`", f"{optimum:.2f}", played, *cells])
    header = [
        "Rules",
        "Optimum",
        "`optimal`",
        "`bonus-pace`",
        "Best `greedy`",
        "`greedy`",
        "`random`",
    ]
    return (
        f"{table(header, rows)}\n\nMeans of {games:,} games ({RANDOM_GAMES:,} for `random`) with "
        "seed 0. In brackets: the share of the optimum, or for `optimal` its distance from it in "
        "standard errors. Alone, `to-win` plays like `optimal`."
    )


def findings() -> str:
    stated, quirk = solve().expected_score, solve(HOUSE_RULES / "single-pair.toml").expected_score
    claims = [
        [
            "248.63 by the rules that the guide states",
            f"{stated:.2f}",
            verdict(round(stated, 2) == 248.63),
        ],
        [
            "248.63 if Two Pairs also pays a single pair",
            f"{quirk:.2f}",
            verdict(round(quirk, 2) == 248.63),
        ],
    ]
    return section(
        "Five dice",
        "optimum",
        "The Dice.now guide quotes 248.63 from Larsson and Sjöberg (KTH, 2012). The authors of "
        "yatzy-solver traced that figure to a quirk of the 2012 program.",
        table(["Claim", "Ours", "Verdict"], claims),
        "### Built-in rule sets and house rules",
        "The house rules are files in `experiments/rules/`.",
        optima_table(EXPECTED, 0.001),
        "### What the built-in bots reach with five dice",
        bots_table(RULE_SETS, GAMES),
    )


if __name__ == "__main__":
    save("optimum", findings())
