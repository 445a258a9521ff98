"""What a cheat sheet scores, by its number of hold rules. It also saves the one that has 12."""

import shutil
import time

from experiments.findings import RESULTS, hardware, save, section, table
from yatzy_sim import guide, load_rules

FREE_JOKER = load_rules(
    {"name": "yahtzee with the free joker", "extends": "yahtzee", "joker": "free"}
)
USUAL = load_rules("scandinavian")
SHEETS = [*((USUAL, size) for size in (1, 2, 4, 8, 12, 20)), (FREE_JOKER, 8)]
SAVED = USUAL, 12

if __name__ == "__main__":
    rows, file = [], RESULTS / "cheat_sheet.txt"
    for rules, size in SHEETS:
        started = time.perf_counter()
        made = guide(rules, size=size)
        figures = f"{made.sheet_mean:.2f}", f"{made.optimum:.2f}"
        rows.append(
            [made.rules.name, str(size), *figures, f"{time.perf_counter() - started:.0f} s"]
        )
        if (rules, size) == SAVED:
            shutil.copyfile(made.sheet, file)
    parts = [
        f"Each row is `yatzy-sim guide --size N` with seed 0. The means are exact. {hardware()}.",
        table(["Rule set", "Hold rules", "Mean", "Optimum", "The whole guide took"], rows),
        "For comparison, the best published list of 8 hold rules for Yahtzee, in the repository "
        "arclabs561/games, averages 243.18.",
        f"### The Scandinavian cheat sheet of {SAVED[1]} hold rules",
        f"To play it, run `yatzy-sim tournament sheet:file=results/{file.name}`.",
        f"```text\n{file.read_text('utf-8')}```",
    ]
    save("cheat_sheet", section("What a cheat sheet scores", "cheat_sheet", *parts))
