"""The optima of rules with steps or columns, and what the bots score where there is no table."""

import json
from pathlib import Path

from experiments.findings import save, section, table
from experiments.optimum import optima_table
from yatzy_sim import tournament
from yatzy_sim.support.text_tables import interval

GAMES = 20_000
BOTS = ["bonus-pace", "greedy", "random"]

FREE_COLUMN = json.dumps(
    {
        "name": "yamb with only its free column",
        "extends": "yamb",
        "columns": dict.fromkeys(["down", "up", "announced"], False),
    }
)
NO_AWARDS = json.dumps({"name": "balut without awards", "extends": "balut", "awards": False})
EXPECTED: dict[str | Path, tuple[float, str]] = {
    "kismet": (315.1800, "a separate solver"),
    NO_AWARDS: (433.3471, "a separate solver"),
    FREE_COLUMN: (292.5062, "a separate solver"),
}


def means(rules: str) -> list[str]:
    played = tournament(BOTS, games=GAMES, rules=rules).as_dict()["strategies"]
    return [interval(bot["mean"], bot["ci95"]) for bot in played]


if __name__ == "__main__":
    rows = [[f"`{rules}`", *means(rules)] for rules in ("kismet", "triple", "yamb", "balut")]
    parts = (
        optima_table(EXPECTED, 0.001),
        f"The whole games with columns are too large to solve. These are means of {GAMES:,} games "
        "with seed 0, with their 95% intervals.",
        table(["Rules", *(f"`{bot}`" for bot in BOTS)], rows),
    )
    save("optimum", section("Steps and columns", "columns", *parts))
