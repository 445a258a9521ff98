"""The six-dice rule sets, whose tables take minutes and gigabytes."""

from pathlib import Path

from experiments.findings import HOUSE_RULES, save, section
from experiments.optimum import bots_table, optima_table

GAMES = 40_000

EXPECTED: dict[str | Path, tuple[float, str]] = {
    HOUSE_RULES / "maxi-finnish.toml": (383.3054, "jokkebk/maxiyatzy"),
    HOUSE_RULES / "maxi-unsaved.toml": (394.5575, "a separate solver"),
    "maxi": (496.633, "a separate solver"),
}

if __name__ == "__main__":
    parts = (
        optima_table(EXPECTED, 0.005),
        "### What the built-in bots reach with six dice",
        bots_table(list(EXPECTED), GAMES),
    )
    save("optimum", section("Six dice", "six_dice", *parts))
