"""Paired differences between entrants, as the standings have them."""

from collections.abc import Iterable
from typing import NamedTuple

from yatzy_sim.runs.standings import Standings

TOO_CLOSE = "too close to call"


class Difference(NamedTuple):
    """One entrant's mean less another's on the same dice, luck-adjusted where the run has that."""

    points: float
    ci95: float | None  # None after a single game

    @property
    def is_too_close(self) -> bool:
        """Whether the games leave open which of the two is better."""
        return self.ci95 is None or abs(self.points) <= self.ci95


def paired_differences(standings: Standings, names: Iterable[tuple[str, str]]) -> list[Difference]:
    """The first entrant less the second, for each pair of different names."""
    known = {}
    for pair in standings.pairs:
        points, ci95 = pair.difference, pair.ci95
        if pair.adjusted_difference is not None:
            points, ci95 = pair.adjusted_difference, pair.adjusted_ci95
        known[pair.a, pair.b] = Difference(points, ci95)
        known[pair.b, pair.a] = Difference(-points, ci95)
    return [known[pair] for pair in names]
