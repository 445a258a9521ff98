"""The Dice.now guide's greedy bot: "about 134", with the bonus in under 1% of games."""

from experiments.findings import GREEDY_READINGS, save, section, table, verdict
from yatzy_sim import exact, tournament

GAMES = 1_000_000


def findings() -> str:
    simulated = tournament(GREEDY_READINGS, games=GAMES).as_dict()["strategies"]
    exacts = [exact(reading) for reading in GREEDY_READINGS]
    rows = [
        [
            f"`{reading}`",
            f"{played['mean']:.2f} ± {played['ci95']:.2f}",
            f"{result.mean:.4f}",
            f"{result.sd:.4f}",
            f"{result.bonus_rate:.2%}",
        ]
        for reading, played, result in zip(GREEDY_READINGS, simulated, exacts, strict=True)
    ]
    default, rarest = exacts[0], min(result.bonus_rate or 0 for result in exacts)
    claims = [
        ["It averages about 134", f"{default.mean:.2f}", verdict(abs(default.mean - 134) < 1)],
        [
            "It earns the bonus in under 1% of games",
            f"{rarest:.2%} at least",
            verdict(rarest < 0.01),
        ],
    ]
    spread = max(result.mean for result in exacts) - min(result.mean for result in exacts)
    return section(
        "The greedy baseline",
        "claims.greedy_baseline",
        "The Dice.now guide's bot holds the most common face, uses every roll and takes the most "
        "points. The guide does not say how it breaks ties, and that moves the mean by "
        f"{spread:.0f}.",
        table(
            ["Reading", f"Mean of {GAMES:,} games", "Exact mean", "Exact SD", "Exact bonus rate"],
            rows,
        ),
        table(["The guide's claim", "Ours", "Verdict"], claims),
        "The first reading gives the published mean, so it is the default of `greedy`. None gives "
        "the published bonus rate.",
    )


if __name__ == "__main__":
    save("built_in_bots", findings())
