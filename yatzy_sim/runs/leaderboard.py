"""A run's standings, laid out for people."""

from yatzy_sim.runs.figures import Figures
from yatzy_sim.runs.manifest import Manifest
from yatzy_sim.runs.standings import Standings
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import NO_FIGURE, Section, TextTable, decimals, interval, percent


def player_names(manifest: Manifest) -> list[str]:
    """A name each, also for a bot that takes several seats."""
    names = [record.name for record in manifest.strategies]
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def leaderboard(manifest: Manifest, standings: Standings) -> list[Section]:
    games = max(figures.games for figures in standings.entrants)
    each = "" if manifest.kind == "match" or len(standings.entrants) == 1 else " each"
    title = f"{manifest.rules.name}, {counted(games, 'game')}{each}, seed {manifest.seed}"
    if manifest.kind == "match":
        return [
            title,
            _match_table(manifest, standings),
            "± is a 95% interval. A tie splits the win." + _footnote(standings),
        ]

    order = [standings.entrants[place] for place in standings.ranking]
    sections: list[Section] = [title, _entrant_table(order, manifest.luck_adjust)]
    legend = "± is a 95% interval. Speed is games a second on one core."
    if standings.pairs:
        sections.append(
            _pair_table(manifest, standings, [figures.name for figures in order], games)
        )
        legend += "\nDifferences are on the same dice; wins are with dice of one's own."
    if manifest.sweep and (winner := manifest.sweep.winner):
        values = ", ".join(map("=".join, winner.values.items()))
        sections.append(
            f"Winner: {winner.name} ({values})\nOn {counted(winner.games, 'fresh game')} "
            f"(seed {winner.seed}) it scores "
            f"{interval(*winner.sharpest_mean)}. "
            "Quote this figure:\nthe one above is flattered by having been picked."
        )
    return [*sections, legend + _footnote(standings)]


def _marked(name: str, figures: Figures) -> str:
    return f"{name} *" if figures.repeatable is False else name


def _footnote(standings: Standings) -> str:
    if all(figures.repeatable is not False for figures in standings.entrants):
        return ""
    return (
        "\n* It does not repeat: games that it played again went otherwise, so its figures can\n"
        "change from run to run. `yatzy-sim check` says more."
    )


def _entrant_table(order: list[Figures], adjusted: bool) -> TextTable:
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
        speed = row.games_per_second
        rows.append(
            [
                _marked(row.name, row),
                interval(row.mean, row.ci95),
                *([interval(row.adjusted_mean, row.adjusted_ci95)] if adjusted else []),
                NO_FIGURE if row.sd is None else f"{row.sd:.{min(1, decimals(row.ci95))}f}",
                NO_FIGURE if row.median is None else f"{row.median:g}",
                percent(row.bonus_rate, row.games),
                percent(row.yatzy_rate, row.games),
                NO_FIGURE if speed is None else f"{float(f'{speed:.2g}'):,.10g}",
            ]
        )
    return TextTable(header, rows)


def _pair_table(
    manifest: Manifest, standings: Standings, order: list[str], games: int
) -> TextTable:
    """The table of pairs, the better of each first. A sweep compares with its best alone."""
    rows = []
    for pair in standings.pairs:
        a, b = sorted((pair.a, pair.b), key=order.index)
        sign = 1 if a == pair.a else -1
        win = pair.win if sign > 0 else max(0.0, 1 - pair.win - pair.tie)
        differences = [interval(sign * pair.difference, pair.ci95, sign="+")]
        if pair.adjusted_difference is not None:
            adjusted = sign * pair.adjusted_difference
            differences.append(interval(adjusted, pair.adjusted_ci95, sign="+"))
        if not manifest.sweep or a == order[0]:
            rows.append([a, b, *differences, percent(win, games), percent(pair.tie, games)])
    rows.sort(key=lambda row: (order.index(row[0]), order.index(row[1])))
    header = [
        "strategy",
        "against",
        "difference",
        *["luck-adjusted"] * manifest.luck_adjust,
        "wins",
        "ties",
    ]
    return TextTable(header, rows, text_columns=2)


def _match_table(manifest: Manifest, standings: Standings) -> TextTable:
    names, rows = player_names(manifest), []
    for place in standings.ranking:
        figures, wins = standings.entrants[place], standings.wins[place]
        share, *by_seat = (interval(*own.in_percent, unit="%") for own in (wins, *wins.by_seat))
        rows.append(
            [_marked(names[place], figures), share, interval(figures.mean, figures.ci95), *by_seat]
        )
    seats = [f"in seat {seat}" for seat in range(len(standings.wins[0].by_seat))]
    return TextTable(["player", "wins", "mean", *seats], rows)
