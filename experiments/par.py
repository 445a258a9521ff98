"""What `par` scores on each five-dice card, exactly."""

from experiments.findings import page, save, table
from experiments.optimum import CARDS
from yatzy_sim import exact, solve

if __name__ == "__main__":
    rows = []
    for card in CARDS:
        mean, optimum = exact("par", rules=card).mean, solve(card).expected_score
        rows.append([f"`{card}`", f"{mean:.2f}", f"{optimum:.2f}", f"{mean / optimum:.1%}"])
    save("par", page("`par`, exactly", "par", table(["Rules", "`par`", "Optimum", "Share"], rows)))
