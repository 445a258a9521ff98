"""What playing for the win gains against playing for the mean."""

from experiments.findings import save, section, table, verdict
from yatzy_sim import Run, match

GAMES_BY_OPPONENTS = {1: 4_000_000, 3: 200_000}
PUBLISHED = 0.509


def shares(run: Run) -> list[object]:
    bold, *others = run.as_dict()["players"]
    even = 1 / (len(others) + 1)
    return [
        len(others),
        f"{bold['games']:,}",
        f"{bold['win_share']:.2%} ± {bold['ci95']:.2%}",
        f"{bold['adjusted_win_share']:.3%} ± {bold['adjusted_ci95']:.3%}",
        f"{even:.0%}",
        verdict(bold["win_share"] - bold["ci95"] > even),
        f"{bold['mean']:.1f}",
        f"{others[0]['mean']:.1f}",
    ]


def second_seat(run: Run) -> str:
    rows = run.games(["game", "player", "seat", "total"]).set_index("game")
    bold, plain = (rows[rows["player"] == player] for player in (0, 1))
    margins = (bold["total"] - plain["total"])[bold["seat"] == 1]
    wins = margins[margins != 0].to_numpy() > 0
    ci95 = 1.96 * wins.std() / len(wins) ** 0.5
    return (
        f"From the second seat against one opponent, with ties left out, it wins {wins.mean():.2%} "
        f"± {ci95:.2%} of {len(margins):,} games. The best bot of dlangk/yatzy is reported to win "
        f"{PUBLISHED:.1%}."
    )


if __name__ == "__main__":
    runs = [
        match(["to-win", *["optimal"] * opponents], games=games, luck_adjust=True)
        for opponents, games in GAMES_BY_OPPONENTS.items()
    ]
    header = [
        "Opponents",
        "Games",
        "Wins of `to-win`",
        "Luck-adjusted",
        "Even share",
        "Clearly above it",
        "Its mean",
        "An opponent's",
    ]
    text = "`to-win` plays `optimal` under the Scandinavian rules, with seed 0 and rotating seats."
    parts = text, table(header, map(shares, runs)), second_seat(runs[0])
    save("winning", section("Playing for the win", "winning.to_win", *parts))
