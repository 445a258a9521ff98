"""What `par` scores under each five-dice rule set, exactly."""

from experiments.findings import save, section, table
from experiments.optimum import RULE_SETS
from yatzy_sim import exact, solve

if __name__ == "__main__":
    rows = []
    for rules in RULE_SETS:
        mean, optimum = exact("par", rules=rules).mean, solve(rules).expected_score
        rows.append([f"`{rules}`", f"{mean:.2f}", f"{optimum:.2f}", f"{mean / optimum:.1%}"])
    save(
        "built_in_bots",
        section(
            "The exact means of `par`", "par", table(["Rules", "`par`", "Optimum", "Share"], rows)
        ),
    )
