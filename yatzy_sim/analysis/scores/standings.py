"""`ScoreReview`: who is best in a log of scores, and in which boxes each player falls short."""

import math
from dataclasses import asdict, dataclass, field
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yatzy_sim.analysis.scores.checking import Checked, check_log
from yatzy_sim.analysis.scores.shapes import NO_GAME, Log, Problem, read_log, refuse
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, upper_totals
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import values_if_any
from yatzy_sim.solver.planner import Planner
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.statistics import mean_ci95
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import NO_FIGURE, Printable, Section, TextTable, interval

_TABLE_GAMES, _PLANNED_GAMES = 100_000, 2_000  # of best play, for its mean in each box
_BOXES_SHOWN, _PROBLEMS_SHOWN = 3, 20


@dataclass(frozen=True)
class PlayerScores:
    """One player of a log of scores. A figure that the log cannot give is None.

    Attributes:
        name: The player's name, as it is first written.
        games: How many of the player's cards count. `mean` is their mean score, and `ci95` is half
            the width of its 95% interval.
        wins: The games won, of `contests` against others. A tie splits the win.
        bonus_rate: How often the bonus was earned, on the cards whose boxes are known.
        by_box: For each box or term that adds points, how far the player's mean falls short of that
            of best play. `by_box_ci95` has the intervals.
    """

    name: str
    games: int
    mean: float | None
    ci95: float | None
    wins: float | None
    contests: int
    bonus_rate: float | None = None
    by_box: dict[str, float] | None = None
    by_box_ci95: dict[str, float | None] | None = None


@dataclass(frozen=True)
class Lead:
    """The mean of player `a` less that of `b`, with its 95% interval."""

    a: str
    b: str
    difference: float
    ci95: float | None
    more_than_luck: bool


@dataclass(frozen=True, repr=False)
class ScoreReview(Printable):
    """The players of a log of scores, from `review` of a CSV file.

    Attributes:
        file: The log. Its games were played under `rules`.
        players: Each player's figures, the highest mean first.
        pairs: For each two players: `a`, `b`, the `difference` of their means with its `ci95`, and
            whether it is `more_than_luck`.
        errors: What is wrong, each with its `row`, `player`, `message` and `kind`: "impossible",
            "unreadable", "unfinished" or "sum". After 1,000 of a kind, `more_errors` counts on.
        best_mean: The mean of best play, or None if the rules have no values.
        best_bonus_rate: How often that earns the bonus, if the log has boxes.
        values: "exact" if best play is optimal play, or "learned".
    """

    file: str
    rules: Rules
    players: list[PlayerScores]
    pairs: list[Lead]
    errors: list[Problem] = field(default_factory=list)
    more_errors: int = 0
    best_mean: float | None = None
    best_bonus_rate: float | None = None
    values: ValuesKind | None = None

    @property
    def best_play(self) -> str:
        return "learned play" if self.values == "learned" else "optimal play"

    @property
    def setting(self) -> str:
        cards = counted(sum(player.games for player in self.players), "card")
        return f"{self.rules.name}, {cards} from {self.file}"

    def label(self, source: str) -> str:
        """What to call a key of a player's `by_box`."""
        return self.rules.label(source, source.replace("_", " "))

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {
            "rules": self.rules.name,
            "players": list(map(asdict, self.players)),
            "pairs": list(map(asdict, self.pairs)),
            "errors": [problem._asdict() for problem in self.errors],
        }

    def sections(self) -> list[Section]:
        legend = "± is a 95% interval."
        if self.best_mean is not None:
            legend += f" {self.best_play.capitalize()} averages {self.best_mean:.1f}."
        legend += "\nA log has no dice, so it cannot tell how much of a score was luck."
        parts = [self._leads(), self._shortfalls(), self._problems(), legend]
        return [self.setting, self._table(), *filter(None, parts)]

    def _table(self) -> TextTable:
        has_bonus = any(player.bonus_rate is not None for player in self.players)
        rows = [
            [
                *(one.name, f"{one.games:,}", interval(one.mean, one.ci95)),
                f"{round(one.wins or 0, 1):,.10g} of {one.contests:,}"
                if one.contests
                else NO_FIGURE,
                NO_FIGURE if one.bonus_rate is None else f"{one.bonus_rate:.0%}",
            ][: 4 + has_bonus]
            for one in self.players
        ]
        return TextTable(["player", "games", "mean", "wins", "bonus"][: 4 + has_bonus], rows)

    def _leads(self) -> str:
        pairs = {(pair.a, pair.b): pair for pair in self.pairs}
        ranked = [player.name for player in self.players if player.games]
        lines = []
        for lead in map(pairs.__getitem__, pairwise(ranked)):
            verdict = "That is more than luck" if lead.more_than_luck else "That may be luck"
            verdict = "There are too few games to judge that" if lead.ci95 is None else verdict
            by = interval(lead.difference, lead.ci95)
            lines.append(f"{lead.a} leads {lead.b} by {by} points a game. {verdict}.")
        return "\n".join(lines)

    def _shortfalls(self) -> str:
        lines = []
        for one in self.players:
            if one.by_box and one.by_box_ci95:
                worst = sorted(one.by_box.items(), key=lambda entry: -entry[1])[:_BOXES_SHOWN]
                texts = [
                    f"{self.label(source)} {interval(points, one.by_box_ci95[source])}"
                    for source, points in worst
                    if points > 0
                ]
                lines.append(f"  {one.name}: {', '.join(texts) or 'nowhere'}")
        if lines and self.best_bonus_rate is not None:
            play = self.best_play.capitalize()
            lines.append(f"{play} earns the bonus {self.best_bonus_rate:.0%} of the time.")
        title = f"Where each player falls furthest short of {self.best_play}, in points a game:"
        return "\n".join([title, *lines]) if lines else ""

    def _problems(self) -> str:
        shown = self.errors[:_PROBLEMS_SHOWN]
        lines = [f"  Row {one.row}, {one.player}: {one.message}" for one in shown]
        if rest := len(self.errors) - len(shown) + self.more_errors:
            lines.append(f"  There are {rest:,} more. If the rules are wrong, give --rules.")
        title = "A wrong sum is put right. A card with any of the other problems is left out:"
        return "\n".join([title, *lines]) if lines else ""


def review_scores(path: Path, rules: Rules) -> ScoreReview:
    if path.suffix.lower() not in (".csv", ".tsv"):
        refuse(path, "A workbook cannot be read. Save its sheet as CSV.")
    log = read_log(path, rules)
    checked = check_log(log, rules)
    values = values_if_any(rules, "The scores are not compared with best play.")
    best = None
    if values and checked.has_boxes.any():
        games = _PLANNED_GAMES if isinstance(values, Planner) else _TABLE_GAMES
        (best,) = engine.play(rules, [values], 0, np.arange(games))
    players = sorted(
        _players(log, checked, best), key=lambda one: (not one.games, -(one.mean or 0))
    )
    pairs = [_lead(a, b) for a, b in combinations(players, 2) if b.games]
    return ScoreReview(
        *(str(path), rules, players, pairs, checked.problems, checked.unlisted),
        best_mean=values.expected_score if values else None,
        best_bonus_rate=float(_bonuses(best).mean()) if best and rules.bonus_threshold else None,
        values=values.kind if values else None,
    )


def _players(log: Log, checked: Checked, best: Cards | None) -> list[PlayerScores]:
    wins, bonuses = _wins(log, checked), _bonuses(checked.cards)
    sources = _sources(checked.cards) if checked.has_boxes.any() else {}
    best_means = {name: points.mean() for name, points in _sources(best).items()} if best else {}
    players = []
    for index, name in enumerate(log.names):
        is_own = log.players == index
        totals, won = (one[is_own & ~np.isnan(one)] for one in (checked.totals, wins))
        own_wins = float(won.sum()) if (log.games != NO_GAME).any() else None
        more: dict[str, Any] = {}
        if (with_boxes := is_own[checked.has_boxes]).any():
            if checked.cards.rules.bonus_threshold:
                more["bonus_rate"] = float(bonuses[with_boxes].mean())
            short = {
                key: _mean(mean - sources[key][with_boxes]) for key, mean in best_means.items()
            }
            if short:
                more["by_box"] = {key: mean for key, (mean, _) in short.items()}
                more["by_box_ci95"] = {key: ci95 for key, (_, ci95) in short.items()}
        players.append(PlayerScores(name, len(totals), *_mean(totals), own_wins, len(won), **more))
    return players


def _mean(figures: Floats) -> tuple[float | None, float | None]:
    """The mean and its interval. Figures that are all alike say nothing of their spread."""
    if not len(figures):
        return None, None
    sums = len(figures), figures.sum(), np.square(figures).sum()
    return float(figures.mean()), float(mean_ci95(*sums)) if np.ptp(figures) else None


def _wins(log: Log, checked: Checked) -> Floats:
    """[card]: its share of its game's win. NaN if there was no rival, or a card is left out."""
    totals = pd.Series(checked.totals)[checked.has_played & (log.games != NO_GAME)]
    games = log.games[totals.index]
    by_game = totals.groupby(games)
    is_best, counted_cards = totals == by_game.transform("max"), by_game.transform("count")
    is_decided = (counted_cards == by_game.transform("size")) & (counted_cards > 1)
    shares = (is_best / is_best.groupby(games).transform("sum")).where(is_decided)
    return np.asarray(shares.reindex(range(len(log.games))), float)


def _lead(a: PlayerScores, b: PlayerScores) -> Lead:
    """Each player rolls dice of their own, so their means are independent."""
    difference = (a.mean or 0) - (b.mean or 0)
    ci95 = math.hypot(a.ci95, b.ci95) if a.ci95 and b.ci95 else None
    return Lead(a.name, b.name, difference, ci95, ci95 is not None and difference > ci95)


def _bonuses(cards: Cards) -> Floats:
    """[card]: 1 if it has earned the bonus. With columns, the share of them that have."""
    has_earned = upper_totals(cards.rules, cards.positions) >= cards.rules.bonus_threshold
    return np.asarray(has_earned.mean(axis=1) if cards.rules.grid else has_earned, float)


def _sources(cards: Cards) -> dict[str, Floats]:
    """[card]: what each box and each term adds to the score, with its column's multiplier."""
    rules, grid = cards.rules, cards.rules.as_grid
    boxes = zip(rules.boxes, cards.written, grid.scoring.weight.tolist(), strict=True)
    found = {box: times * points.astype(float) for box, points, times in boxes if times}
    paid = cards.terms() if rules.grid else {"bonus": cards.bonus()}
    for term in grid.terms:
        found[term.name] = grid.columns[term.column].times * paid[term.name].astype(float)
    return found | (
        {"extra_yatzy": cards.extra_yatzys().astype(float)} if rules.extra_yatzy else {}
    )
