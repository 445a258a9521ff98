"""The tournament that `make run` plays, and its chart for the README."""

from experiments.findings import RESULTS, save, section, table
from yatzy_sim import Run, plot_distributions, tournament

GAMES = 1_000_000


def findings(run: Run | None = None) -> str:
    result = (run or tournament(games=GAMES)).as_dict()
    bots = [
        [
            f"`{bot['name']}`",
            f"{bot['mean']:.2f} ± {bot['ci95']:.2f}",
            f"{bot['sd']:.1f}",
            f"{bot['median']:g}",
            f"{bot['bonus_rate']:.1%}",
            f"{bot['yatzy_rate']:.1%}",
        ]
        for bot in reversed(result["strategies"])
    ]
    pairs = [
        [
            f"`{pair['b']}`",
            f"`{pair['a']}`",
            f"{-pair['difference']:.2f} ± {pair['ci95']:.2f}",
            f"{1 - pair['win'] - pair['tie']:.1%}",
        ]
        for pair in reversed(result["pairs"])
    ]
    return section(
        "The headline tournament",
        "headline",
        f"{GAMES:,} Scandinavian games each, with seed 0. ± is a 95% interval.",
        table(["Bot", "Mean", "SD", "Median", "Bonus", "Yatzy"], bots),
        table(["Bot", "Against", "Paired difference", "Chance to win"], pairs),
        "![The three bots' score distributions](headline.png)",
    )


if __name__ == "__main__":
    headline = tournament(games=GAMES)
    save("built_in_bots", findings(headline))
    plot_distributions(headline).savefig(RESULTS / "headline.png", dpi=130)
