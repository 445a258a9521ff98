"""The league table, which stands for the table of pairs where there are many entrants."""

from itertools import pairwise, zip_longest

from yatzy_sim.runs.differences import TOO_CLOSE, paired_differences
from yatzy_sim.runs.standings import Standings
from yatzy_sim.support.text_tables import TextTable, interval, percent

LEAGUE_LEGEND = (
    "± is a 95% interval. Wins are against one of the others, with dice of one's own.\n"
    "The lead is on the same dice."
)


def league_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    rows, ranks = [], standings.ranks
    played = [one.name for place in ranks if (one := standings.entrants[place]).games]
    leads = paired_differences(standings, pairwise(played))
    for place, lead in zip_longest(ranks, leads):
        row = standings.entrants[place]
        rows.append(
            [
                str(ranks[place]),
                names[place],
                interval(row.mean, row.ci95),
                *[interval(row.adjusted_mean, row.adjusted_ci95)] * adjusted,
                percent(row.field_win, row.games),
                interval(*lead, sign="+") if lead else "",
                TOO_CLOSE if lead and lead.is_too_close else "",
            ]
        )
    header = ["", "strategy", "mean", *["luck-adjusted"] * adjusted, "wins", "lead on the next", ""]
    return TextTable(header, rows, text_columns=2)
