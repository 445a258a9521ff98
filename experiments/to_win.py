"""What playing for the win gains against playing for the mean."""

from experiments.findings import page, save, table, verdict
from yatzy_sim import match

GAMES_BY_OPPONENTS = {1: 2_000_000, 3: 200_000}

if __name__ == "__main__":
    rows = []
    for opponents, games in GAMES_BY_OPPONENTS.items():
        bold, plain, *_ = match(["to-win", *["optimal"] * opponents], games=games).as_dict()[
            "players"
        ]
        even = 1 / (opponents + 1)
        share = f"{bold['win_share']:.2%} ± {bold['ci95']:.2%}"
        clear = verdict(bold["win_share"] - bold["ci95"] > even)
        rows.append(
            [
                opponents,
                f"{games:,}",
                share,
                f"{even:.0%}",
                clear,
                f"{bold['mean']:.1f}",
                f"{plain['mean']:.1f}",
            ]
        )
    header = [
        "Opponents",
        "Games",
        "Wins of `to-win`",
        "Even share",
        "Clearly above it",
        "Its mean",
        "An opponent's",
    ]
    text = "`to-win` against `optimal` on the Scandinavian card, with seed 0 and rotating seats."
    save("to_win", page("Playing for the win", "to_win", text, table(header, rows)))
