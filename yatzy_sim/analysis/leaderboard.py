"""A run's standings, laid out for people."""

from yatzy_sim.analysis.standings import Figures, Standings
from yatzy_sim.analysis.tables import NO_FIGURE, Section, Table, decimals, interval, percent
from yatzy_sim.harness.manifest import Manifest
from yatzy_sim.support.text import counted


def ranked(entrants: list[Figures]) -> list[Figures]:
    """Best first, by the sharpest estimate that the run has."""

    def score(figures: Figures) -> float:
        best: float | None = figures.get("win_share", figures.get("adjusted_mean", figures["mean"]))
        return -1e9 if best is None else best

    return sorted(entrants, key=score, reverse=True)


def player_names(manifest: Manifest) -> list[str]:
    """A name each, also for a bot that takes several seats."""
    names = [record.name for record in manifest.strategies]
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def leaderboard(manifest: Manifest, standings: Standings) -> list[Section]:
    games = max(figures["games"] for figures in standings.entrants)
    each = "" if manifest.kind == "match" or len(standings.entrants) == 1 else " each"
    title = f"{manifest.rules.name}, {counted(games, 'game')}{each}, seed {manifest.seed}"
    if manifest.kind == "match":
        return [
            title,
            _match_table(manifest, standings),
            "± is a 95% interval. A tie splits the win.",
        ]

    order = ranked(standings.entrants)
    sections: list[Section] = [title, _entrant_table(order, manifest.luck_adjust)]
    legend = "± is a 95% interval. Speed is games a second on one core."
    if standings.pairs:
        sections.append(
            _pair_table(manifest, standings, [figures["name"] for figures in order], games)
        )
        legend += "\nDifferences are on the same dice; wins are with dice of one's own."
    if manifest.sweep and (winner := manifest.sweep.get("winner")):
        key = "adjusted_" if manifest.luck_adjust else ""
        values = ", ".join(map("=".join, winner["values"].items()))
        sections.append(
            f"Winner: {winner['name']} ({values})\nOn {counted(winner['games'], 'fresh game')} "
            f"(seed {winner['seed']}) it scores "
            f"{interval(winner[f'{key}mean'], winner[f'{key}ci95'])}. "
            "Quote this figure:\nthe one above is flattered by having been picked."
        )
    return [*sections, legend]


def _entrant_table(order: list[Figures], adjusted: bool) -> Table:
    header = [
        "strategy",
        "mean",
        *["luck-adjusted"] * adjusted,
        "SD",
        "median",
        "bonus",
        "Yatzy",
        "speed",
    ]
    rows = []
    for row in order:
        speed = row["games_per_second"]
        rows.append(
            [
                row["name"],
                interval(row["mean"], row["ci95"]),
                *([interval(row["adjusted_mean"], row["adjusted_ci95"])] if adjusted else []),
                NO_FIGURE
                if row["sd"] is None
                else f"{row['sd']:.{min(1, decimals(row['ci95']))}f}",
                NO_FIGURE if row["median"] is None else f"{row['median']:g}",
                percent(row["bonus_rate"], row["games"]),
                percent(row["yatzy_rate"], row["games"]),
                NO_FIGURE if speed is None else f"{float(f'{speed:.2g}'):,.10g}",
            ]
        )
    return Table(header, rows)


def _pair_table(manifest: Manifest, standings: Standings, order: list[str], games: int) -> Table:
    """The better of each pair stands first. A sweep compares with its best alone."""
    rows = []
    for pair in standings.pairs:
        a, b = sorted((pair["a"], pair["b"]), key=order.index)
        sign = 1 if a == pair["a"] else -1
        win = pair["win"] if sign > 0 else max(0.0, 1 - pair["win"] - pair["tie"])
        differences = [
            interval(sign * pair[f"{key}difference"], pair[f"{key}ci95"], sign="+")
            for key in ["", *["adjusted_"] * manifest.luck_adjust]
        ]
        if not manifest.sweep or a == order[0]:
            rows.append([a, b, *differences, percent(win, games), percent(pair["tie"], games)])
    rows.sort(key=lambda row: (order.index(row[0]), order.index(row[1])))
    header = [
        "strategy",
        "against",
        "difference",
        *["luck-adjusted"] * manifest.luck_adjust,
        "wins",
        "ties",
    ]
    return Table(header, rows, text_columns=2)


def _match_table(manifest: Manifest, standings: Standings) -> Table:
    def share(figures: Figures) -> str:
        value, ci95 = (
            None if figures[key] is None else 100 * figures[key] for key in ("win_share", "ci95")
        )
        return interval(value, ci95, unit="%")

    names = player_names(manifest)
    seats = [f"in seat {seat['seat']}" for seat in standings.entrants[0]["by_seat"]]
    rows = [
        [
            names[row["player"]],
            share(row),
            interval(row["mean"], row["mean_ci95"]),
            *map(share, row["by_seat"]),
        ]
        for row in ranked(standings.entrants)
    ]
    return Table(["player", "wins", "mean", *seats], rows)
