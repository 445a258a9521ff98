"""The figures of a run. The fields are the keys of `--json`, and None is a missing figure."""

from dataclasses import dataclass, field
from typing import Any

_FEWEST_GAMES = 1_000
_FEWEST_SLOW_GAMES, _FEWEST_SECONDS = 10, 1.0


@dataclass(kw_only=True)
class Figures:
    """How one bot scored."""

    name: str
    games: int = 0
    mean: float | None = None
    ci95: float | None = None
    sd: float | None = None
    median: float | None = None
    bonus_rate: float | None = None
    yatzy_rate: float | None = None
    adjusted_mean: float | None = None
    adjusted_ci95: float | None = None
    games_per_second: float | None = None
    repeatable: bool | None = None
    used_solver: bool | None = None
    field_win: float | None = None  # its chance to outscore one of the others, chosen at random

    @property
    def measured_speed(self) -> float | None:
        """`games_per_second`, or None if the run was too short for that to mean anything."""
        speed = self.games_per_second
        took_long = speed and self.games >= max(_FEWEST_SLOW_GAMES, speed * _FEWEST_SECONDS)
        return speed if took_long or self.games >= _FEWEST_GAMES else None

    @property
    def sharpest_mean(self) -> tuple[float | None, float | None]:
        """The mean and its interval. They are the luck-adjusted ones if the run has those."""
        if self.adjusted_mean is None:
            return self.mean, self.ci95
        return self.adjusted_mean, self.adjusted_ci95


@dataclass(kw_only=True)
class Winner(Figures):
    """The best point of a sweep, and how it scored in fresh games."""

    seed: int
    values: dict[str, str]


@dataclass
class Pair:
    """Two bots of a tournament: `a` minus `b`, and the chance that `a` wins."""

    a: str
    b: str
    difference: float
    ci95: float | None
    win: float
    tie: float
    adjusted_difference: float | None = None
    adjusted_ci95: float | None = None


@dataclass
class Wins:
    """A player's share of the wins in a match, or in one of its seats."""

    games: int
    win_share: float | None
    ci95: float | None
    adjusted_win_share: float | None = None
    adjusted_ci95: float | None = None
    by_seat: list["Wins"] = field(default_factory=list)

    @property
    def sharpest_share(self) -> tuple[float | None, float | None]:
        """The share and its interval. They are the luck-adjusted ones if the run has those."""
        if self.adjusted_win_share is None:
            return self.win_share, self.ci95
        return self.adjusted_win_share, self.adjusted_ci95


def figures_json(figures: Figures | Pair | Wins, luck_adjust: bool) -> dict[str, Any]:
    """The figures as JSON. The luck-adjusted ones are left out unless the run has them."""
    fields = vars(figures).items()
    return {key: value for key, value in fields if luck_adjust or not key.startswith("adjusted_")}


def player_json(player: int, figures: Figures, wins: Wins, luck_adjust: bool) -> dict[str, Any]:
    """A match's player as JSON. Here `ci95` is the interval of its share of the wins."""
    share, *seats = (figures_json(one, luck_adjust) for one in (wins, *wins.by_seat))
    for one in (share, *seats):
        del one["by_seat"]
    del share["games"]
    scores = figures_json(figures, luck_adjust=False).items()
    rest = {
        "mean_ci95" if key == "ci95" else key: value for key, value in scores if key != "field_win"
    }
    by_seat = [{"seat": seat, **own} for seat, own in enumerate(seats)]
    return {"name": figures.name, "player": player, **share, **rest, "by_seat": by_seat}
