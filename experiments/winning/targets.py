"""The best chance of each score, beside the chance that playing for the mean has."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from experiments.findings import RESULTS, save, section, table, verdict
from yatzy_sim import Floats, States, evaluate, exact, solve

TARGETS, GAMES = (150, 201, 250, 301, 330, 350), 200_000
SHOWN = slice(120, 361)


def draw(best: Floats, plain: Floats) -> None:
    scores = np.arange(len(best))[SHOWN]
    with sns.axes_style("whitegrid"), sns.color_palette("colorblind"):
        figure = Figure(figsize=(8, 6), layout="constrained")
        chances, gains = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        sns.lineplot(x=scores, y=100 * best[SHOWN], label="reach, with that target", ax=chances)
        sns.lineplot(x=scores, y=100 * plain[SHOWN], label="optimal", linestyle="--", ax=chances)
        chances.set(title="The chance of at least a score", ylabel="Percent")
        sns.lineplot(x=scores, y=100 * (best - plain)[SHOWN], color="C2", ax=gains)
        gains.set(title="What playing for it adds", xlabel="Score", ylabel="Percentage points")
        figure.savefig(RESULTS / "targets.png", dpi=110)


if __name__ == "__main__":
    (best,) = solve(target=0, allow_large=True).state_chances(States.of())
    exactly = np.zeros(len(best))
    for score, chance in exact("optimal").distribution.items():
        exactly[score] = chance
    plain = exactly[::-1].cumsum()[::-1]
    draw(best, plain)
    rows = []
    for target in TARGETS:
        played = evaluate(f"reach:target={target}", GAMES)
        share, chance = np.mean(played.totals >= target), best[target]
        ci95 = 1.96 * (chance * (1 - chance) / GAMES) ** 0.5
        agrees = verdict(abs(share - chance) < 2 * ci95)
        figures = f"{plain[target]:.3%}", f"{chance:.3%}", f"{share:.3%} ± {ci95:.3%}"
        rows.append([target, *figures, agrees, f"{played.mean:.1f}"])
    header = ["Target", "`optimal`", "Best chance", "`reach`, played", "They agree", "Its mean"]
    method = (
        "The rules are Scandinavian. The best chance is from the target table, and `optimal`'s "
        f"from `exact`. `reach` plays {GAMES:,} games of seed 0 for each target, and agrees if it "
        "is within two intervals of the best chance."
    )
    chart = "![The best chance of each score, beside optimal's](targets.png)"
    save(
        "winning",
        section("Playing for a target", "winning.targets", method, chart, table(header, rows)),
    )
