"""The scores of the bots on the manual's page on search."""

import tempfile
from pathlib import Path

from experiments.findings import save, section, table, verdict
from yatzy_sim import exact, tournament
from yatzy_sim.cli.starter import write_starter
from yatzy_sim.support.text_tables import interval

BOTS = Path(__file__).with_name("bots")
GAMES = 100


def scores(folder: str) -> list[str]:
    starter = write_starter(str(Path(folder, "searcher")), "search")
    bots = [starter, BOTS / "expectimax.py", BOTS / "tree_search.py"]
    played = tournament(bots, games=GAMES, luck_adjust=True).as_dict()["strategies"]
    rows = [
        [
            f"`{bot['name']}`",
            interval(bot["adjusted_mean"], bot["adjusted_ci95"]),
            f"{1 / bot['games_per_second']:.2g}",
        ]
        for bot in played
    ]
    greedy = exact("greedy").mean
    is_better = played[0]["adjusted_mean"] - played[0]["adjusted_ci95"] > greedy
    return [
        f"These are the bots of [the page on search](../docs/search.md), in {GAMES} Scandinavian "
        "games with seed 0. The means are luck-adjusted.",
        table(["Bot", "Mean", "Seconds a game"], rows),
        f"`searcher` plays 100 rollouts of `greedy` after each move. That it beats `greedy`, whose "
        f"exact mean is {greedy:.2f}, {verdict(is_better)}.",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        save("built_in_bots", section("Bots that search", "search", *scores(temporary)))
