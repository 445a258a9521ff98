"""Do the 95% intervals cover the true value, also with few games and with one-sided matches?"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, zip_longest

import numpy as np

from experiments.findings import save, section, table, verdict
from yatzy_sim import exact, match, solve, tournament
from yatzy_sim.runs.ratings import GROUPS, Results, elo_ratings, with_less_luck
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.statistics import (
    RunningSums,
    adjusted_share_ci95,
    count_scores,
    difference_ci95,
    loss_ci95,
    mean_ci95,
    share_ci95,
    win_and_tie,
)

ALL_GAMES, MOST_SAMPLES = 1_000_000, 5_000
MOST_GAMES = 1_000
LEAST_COVERAGE = 0.93

BOTS = ["par", "bonus-pace", "greedy"]
MATCHES = [
    ("optimal", "par"),
    ("greedy", "greedy"),
    ("optimal", "greedy"),
    ("greedy", "random"),
    ("par", "random"),
]
LEAGUES = {
    "three close bots": ["optimal", "par", "bonus-pace"],
    "the same and a hopeless one": ["optimal", "par", "bonus-pace", "random"],
    "a bot that seldom wins": ["optimal", "bonus-pace", "greedy", "random"],
    "two groups, far apart": ["optimal", "par", "random", "random"],
    "two groups, less far apart": ["optimal", "par", "greedy", "greedy"],
}


def samples(games: int) -> Iterator[slice]:
    """Stretches of a long run. Games are independent, so each is like a run of another seed."""
    starts = range(0, ALL_GAMES, games)[:MOST_SAMPLES]
    return (slice(start, start + games) for start in starts)


def cells(*hits: list[bool]) -> list[str]:
    rates = [float(np.mean(one)) for one in hits]
    return [*(f"{rate:.1%}" for rate in rates), verdict(min(rates) >= LEAST_COVERAGE)]


def means() -> str:
    run = tournament(BOTS, games=ALL_GAMES, luck_adjust=True)
    played, optimum = run.games(), solve().expected_score
    totals, regrets = (
        np.array([played[column][played["strategy"] == bot] for bot in BOTS])
        for column in ("total", "regret")
    )
    true = np.array([exact(bot).mean for bot in BOTS])
    rows = []
    for kind, series, truths, method in (
        ("raw", totals, true, mean_ci95),
        ("luck-adjusted", regrets, optimum - true, loss_ci95),
    ):
        for games in (3, 10, 30, 1_000):
            hits = defaultdict(list)
            for sample in samples(games):
                (sums := RunningSums(len(BOTS))).add(series[:, sample])
                for a, bot in enumerate(BOTS):
                    error = sums.mean(a) - truths[a]
                    hits[bot].append(abs(error) <= (sums.ci95(a, method) or 0))
                unseen = totals[:2, sample].std(axis=1, ddof=1).max()
                error = sums.mean(0, 1) - (truths[0] - truths[1])
                hits[""].append(abs(error) <= difference_ci95(games, sums.sd(0, 1) or 0, unseen))
            rows.append([kind, games, *cells(*hits.values())])
    names = [*(f"`{bot}`" for bot in BOTS), f"`{BOTS[0]}` minus `{BOTS[1]}`"]
    return table(["Mean score", "Games", *names, "At least 93%"], rows)


@cache
def scores_of(bot: str, seat: int) -> Ints:
    """A bot's scores with one seat's dice. None of these bots looks at its opponent."""
    return tournament(bot, games=ALL_GAMES, seed=seat).games()["total"].to_numpy()


@cache
def long_match(a: str, b: str) -> tuple[Floats, float]:
    """The first bot's share of each game's win, and its true share."""
    totals = np.array([scores_of(a, 0), scores_of(b, 1)])
    win, tie = win_and_tie(*count_scores(np.zeros((2, 1), np.int64), totals))
    return (np.sign(totals[0] - totals[1]) + 1) / 2, win + tie / 2


@cache
def adjusted_match(a: str, b: str) -> Floats:
    """The first bot's share of each game's win, with the luck taken out."""
    rows = match([a, b], games=ALL_GAMES, luck_adjust=True).games(["adjusted_win_share"])
    return rows["adjusted_win_share"].to_numpy()[::2]


def shares() -> str:
    rows = []
    for a, b in MATCHES:
        wins, truth = long_match(a, b)
        kinds = (wins, share_ci95), (adjusted_match(a, b), adjusted_share_ci95)
        for games in (10, 30, 1_000):
            hits: list[list[bool]] = [[], []]
            for (series, method), own in zip(kinds, hits, strict=True):
                for sample in samples(games):
                    (sums := RunningSums(1)).add(series[None, sample])
                    own.append(abs(sums.mean(0) - truth) <= (sums.ci95(0, method) or 0))
            rows.append([f"`{a}` against `{b}`", f"{truth:.4%}", games, *cells(*hits)])
    header = ["Share of the wins of", "True share", "Games", "Plain", "Luck-adjusted"]
    return table([*header, "At least 93%"], rows)


def results(bots: list[str], sample: slice | None, is_adjusted: bool = False) -> Results:
    """The results of a league in these games, or else the true shares of very many games."""
    games, wins = np.zeros((2, len(bots), len(bots), GROUPS))
    for a, b in combinations(range(len(bots)), 2):
        won, share = long_match(bots[a], bots[b])
        won = adjusted_match(bots[a], bots[b]) if is_adjusted else won
        if sample:
            groups = np.arange(len(won[sample])) % GROUPS
            games[a, b] = np.bincount(groups, minlength=GROUPS)
            wins[a, b] = np.bincount(groups, won[sample], GROUPS)
        else:
            games[a, b], wins[a, b] = 1e9, 1e9 * share
        games[b, a], wins[b, a] = games[a, b], games[a, b] - wins[a, b]
    return Results(games, wins)


def league_hits(bots: list[str], games: int, is_adjusted: bool) -> dict[str, list[bool]]:
    """For each kind of figure, whether each that the leagues have shown was right."""
    names, hits = list(map(str, range(len(bots)))), defaultdict(list)
    true = {one.name: one.rating for one in elo_ratings(names, results(bots, None))}
    for sample in samples(games):
        played = results(bots, sample)
        if is_adjusted:
            played = with_less_luck(played, results(bots, sample, is_adjusted).wins)
        rated = elo_ratings(names, played)
        middle = np.mean([true[one.name] for one in rated if not one.bound])
        for one, below in zip_longest(rated, rated[1:]):
            error = float(true[one.name] - middle - one.rating)
            if one.bound:
                hits["ratings"].append((error >= 0) == (one.bound == "at least"))
            elif one.ci95:  # a bot that is alone in its tier is 0 by definition
                hits["ratings"].append(abs(error) <= one.ci95)
            if one.lead is not None:
                error = true[one.name] - true[below.name] - one.lead
                hits["leads"].append(abs(error) <= one.lead_ci95 if one.lead_ci95 else error >= 0)
    return hits


def leagues() -> str:
    rows = []
    for name, bots in LEAGUES.items():
        for games in (10, 100, MOST_GAMES):
            both = (league_hits(bots, games, is_adjusted) for is_adjusted in (False, True))
            shown = cells(*(hits[kind] for hits in both for kind in ("ratings", "leads")))
            rows.append([f"{name}: {', '.join(bots)}", games, *shown])
    figures = ["Ratings and bounds", "Leads", "Luck-adjusted ratings", "Luck-adjusted leads"]
    return table(["League of", "Games", *figures, "At least 93%"], rows)


if __name__ == "__main__":
    text = (
        f"Each figure is from {MOST_SAMPLES:,} samples of games, or from "
        f"{ALL_GAMES // MOST_GAMES:,} where a sample has {MOST_GAMES:,} games. Chance moves it by "
        "about 0.3 or 0.7 of a percentage point. True means are from `exact`. True shares are from "
        f"the score distributions of {ALL_GAMES:,} games, and true ratings are fitted to those."
    )
    parts = text, means(), shares(), leagues()
    save("intervals", section("Coverage of the intervals", "coverage", *parts))
