"""Is the distance from greedy to optimal almost all the bonus and the choice of boxes?"""

from experiments.findings import save, section, table, verdict
from yatzy_sim import BatchStrategy, Bools, Ints, Review, Views, load_rules, review, tournament
from yatzy_sim.strategies import Greedy, Optimal

GAMES = 200_000


class Hybrid(BatchStrategy):
    """One kind of decision from optimal, and the other from greedy."""

    optimal_boxes: bool = True

    batch_size = GAMES
    needs_table = True

    def choose_holds(self, views: Views) -> Bools:
        holder: BatchStrategy = Greedy() if self.optimal_boxes else Optimal()
        return holder.choose_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        scorer: BatchStrategy = Optimal() if self.optimal_boxes else Greedy()
        return scorer.choose_boxes(views)


def findings() -> str:
    lineup = {
        "greedy": Greedy(),
        "optimal": Optimal(),
        "boxes": Hybrid(),
        "holds": Hybrid(optimal_boxes=False),
    }
    parts = ["bonus", *load_rules().boxes]
    means = tournament(lineup, games=GAMES).games().groupby("strategy")[["total", *parts]].mean().T
    gains = means.sub(means["greedy"], axis="index")
    gap = gains["optimal"]["total"]
    losses = review("greedy", games=GAMES)
    assert isinstance(losses, Review)

    by_box = [
        [
            f"`{part}`",
            *(f"{means[bot][str(part)]:.1f}" for bot in ("greedy", "optimal")),
            f"{gain:+.1f}",
            f"{gain / gap:z.0%}",
        ]
        for part, gain in gains["optimal"][parts].sort_values(ascending=False).items()
    ]
    by_decision = [
        [kind.replace("_", " "), f"{loss:.1f}", f"{loss / losses.loss:.0%}"]
        for kind, loss in losses.by_decision.items()
    ]
    hybrids = [
        [
            f"Optimal {bot}, and greedy otherwise",
            f"{means[bot]['total']:.1f}",
            f"{gains[bot]['total'] / gap:.0%}",
        ]
        for bot in ("boxes", "holds")
    ]
    closed = gains["boxes"]["total"] / gap
    return section(
        "The gap from greedy to optimal",
        "claims.gap",
        f"The gap is {gap:.1f} points over {GAMES:,} games. The Dice.now guide puts it almost "
        "entirely down to the bonus and box discipline. Read as 90% or more, that "
        f"{verdict(closed >= 0.9)}: optimal's choice of boxes, with all that it knows about the "
        f"bonus, closes {closed:.0%} of it.",
        table(["Bot", "Mean", "Share of the gap closed"], hybrids),
        "### By kind of decision",
        "Each of greedy's moves, priced as if optimal play followed it.",
        table(["Decision", "Points that greedy loses", "Share"], by_decision),
        "### By box",
        table(["Box", "`greedy`", "`optimal`", "Difference", "Share of the gap"], by_box),
    )


if __name__ == "__main__":
    save("advice", findings())
