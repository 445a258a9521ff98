"""Simulation against exact evaluation, at ten million games."""

from experiments.findings import GREEDY_READINGS, KEEP_HIGH, save, section, table, verdict
from yatzy_sim import exact, tournament

SEED = 2026  # bonus-pace was tuned on seed 1000
GAMES = dict.fromkeys(["optimal", "bonus-pace", *GREEDY_READINGS], 10_000_000) | {
    str(KEEP_HIGH): 500_000
}

if __name__ == "__main__":
    rows = []
    for bot, games in GAMES.items():
        result = exact(bot)
        (played,) = tournament(bot, games=games, seed=SEED).as_dict()["strategies"]
        errors = (played["mean"] - result.mean) / (result.sd / games**0.5)
        figures = (
            f"{result.mean:.4f}",
            f"{result.sd:.4f}",
            f"{result.median:g}",
            f"{result.bonus_rate:.2%}",
        )
        simulated = (
            f"{games:,}",
            f"{played['mean']:.3f}",
            f"{errors:+.1f}",
            verdict(abs(errors) < 4),
        )
        rows.append([f"`{result.name}`", *figures, *simulated])
    header = [
        "Bot",
        "Exact mean",
        "SD",
        "Median",
        "Bonus",
        "Games",
        "Simulated mean",
        "Standard errors off",
        "Within 4",
    ]
    text = f"The games use the Scandinavian rules and seed {SEED}, which no bot was tuned on."
    save(
        "optimum",
        section("Simulation against exact evaluation", "agreement", text, table(header, rows)),
    )
