"""Which of a run's entrants the charts show, and the figures that the standings have for them."""

from dataclasses import dataclass

import numpy as np

from yatzy_sim.analysis.leaderboard import player_names, ranked
from yatzy_sim.analysis.run import Run
from yatzy_sim.analysis.standings import Figures
from yatzy_sim.analysis.statistics import win_and_tie
from yatzy_sim.solver.tables import prices_if_any
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import counted

MOST_SHOWN = 12


@dataclass(frozen=True)
class Contender:
    name: str
    place: int  # in the run
    look: int  # the number of its colour, marker and dashes
    figures: Figures
    score_counts: Ints


def places_by_rank(run: Run) -> list[int]:
    """The places of the entrants that have games, best first."""
    entrants = [row | {"place": place} for place, row in enumerate(run.standings.entrants)]
    places = [row["place"] for row in ranked(entrants) if row["games"]]
    if not places:
        raise InputError(f"{run.path} has no games to draw. {run.shortfall()}")
    return places


def contenders(run: Run) -> list[Contender]:
    """The best dozen, best first. Looks go by order of entry, so a new seed does not swap them."""
    names, places = player_names(run.manifest), places_by_rank(run)[:MOST_SHOWN]
    return [
        Contender(
            names[place],
            place,
            sorted(places).index(place),
            run.standings.entrants[place],
            run.standings.score_counts[run.reader.present.index(place)],
        )
        for place in places
    ]


def games_played(run: Run) -> int:
    """How many games each figure rests on."""
    return sum(map(len, run.reader.common))


def setting(run: Run) -> str:
    each = " each" if run.manifest.kind != "match" and len(run.reader.present) > 1 else ""
    unfinished = "" if run.finished else ", unfinished"
    games = counted(games_played(run), "game")
    return f"{run.rules.name}, {games}{each}, seed {run.seed}{unfinished}."


def setting_and_selection(run: Run) -> str:
    """The setting, and who is left out of a chart of the contenders."""
    played, entered = len(run.reader.present), len(run.manifest.strategies)
    notes = [setting(run)]
    if played > MOST_SHOWN:
        notes.append(f"The best {MOST_SHOWN} of {played} entrants.")
    if played < entered:
        notes.append(f"Not shown: {counted(entered - played, 'entrant')} with no games.")
    return " ".join(notes)


def sharpest_mean(figures: Figures) -> tuple[float, float | None]:
    """A mean and its interval, luck-adjusted where the run has that."""
    if "adjusted_mean" in figures:
        return figures["adjusted_mean"], figures["adjusted_ci95"]
    return figures["mean"], figures.get("mean_ci95", figures["ci95"])


def mean_label(run: Run) -> str:
    return f"{'Luck-adjusted mean' if run.manifest.luck_adjust else 'Mean'} score (points)"


def optimum(run: Run) -> float | None:
    if run.manifest.optimum is not None:
        return run.manifest.optimum
    prices = prices_if_any(run.rules)
    return None if prices is None else prices.expected_score


def win_chances(bots: list[Contender]) -> Floats:
    """[a, b]: the chance that a outscores b, and NaN where they are the same."""
    chances = np.array(
        [[win_and_tie(a.score_counts, b.score_counts)[0] for b in bots] for a in bots]
    )
    np.fill_diagonal(chances, np.nan)
    return chances
