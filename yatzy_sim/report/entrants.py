"""Which of a run's entrants the charts show, and the figures that the standings have for them."""

from dataclasses import dataclass

import numpy as np

from yatzy_sim.runs.figures import Figures
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.run import Run
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.statistics import win_and_tie
from yatzy_sim.support.text import counted

MOST_SHOWN = 12


@dataclass(frozen=True)
class ShownEntrant:
    """An entrant as the charts draw it."""

    name: str
    place: int  # in the run
    look: int  # the number of its colour, marker and dashes
    figures: Figures
    score_counts: Ints


def check_run(run: Run) -> None:
    check_type(run, Run, "run", "a Run, as `tournament` and `load_run` return it")


def places_by_rank(run: Run) -> list[int]:
    """The places of the entrants that have games, best first."""
    places = [place for place in run.standings.ranking if run.standings.entrants[place].games]
    if not places:
        raise InputError(f"{run.path} has no games to draw. {run.shortfall()}")
    return places


def shown_entrants(run: Run) -> list[ShownEntrant]:
    """The best dozen, best first. Looks go by order of entry, so a new seed does not swap them."""
    check_run(run)
    names, places = player_names(run.manifest), places_by_rank(run)[:MOST_SHOWN]
    return [
        ShownEntrant(
            names[place],
            place,
            sorted(places).index(place),
            run.standings.entrants[place],
            run.standings.score_counts[run.reader.present.index(place)],
        )
        for place in places
    ]


def setting(run: Run) -> str:
    each = " each" if run.manifest.kind != "match" and len(run.reader.present) > 1 else ""
    unfinished = "" if run.finished else ", unfinished"
    games = counted(run.reader.games, "game")
    return f"{run.rules.name}, {games}{each}, seed {run.seed}{unfinished}."


def setting_and_selection(run: Run) -> str:
    """The setting, and who is left out of a chart of the entrants."""
    played, entered = len(run.reader.present), len(run.manifest.strategies)
    notes = [setting(run)]
    if played > MOST_SHOWN:
        notes.append(f"The best {MOST_SHOWN} of {played} entrants.")
    if played < entered:
        or_failure = ", failed or withdrawn" * bool(run.standings.unranked)
        notes.append(
            f"Not shown: {counted(entered - played, 'entrant')} with no games{or_failure}."
        )
    return " ".join(notes)


def mean_label(run: Run) -> str:
    return f"{'Luck-adjusted mean' if run.manifest.luck_adjust else 'Mean'} score (points)"


def optimum(run: Run) -> float | None:
    if run.manifest.optimum is not None:
        return run.manifest.optimum
    table = table_if_any(run.rules)
    return None if table is None else table.expected_score


def win_chances(bots: list[ShownEntrant]) -> Floats:
    """[a, b]: the chance that a outscores b, and NaN where they are the same."""
    chances = np.array(
        [[win_and_tie(a.score_counts, b.score_counts)[0] for b in bots] for a in bots]
    )
    np.fill_diagonal(chances, np.nan)
    return chances
