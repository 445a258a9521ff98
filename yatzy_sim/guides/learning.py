"""Learning a cheat sheet: play some games, remove as much regret as possible, and play again."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from yatzy_sim.bots.toolkit import best_boxes, plan_turn
from yatzy_sim.bots.views import Views
from yatzy_sim.cheat_sheets.cheat_sheet import CheatSheet, premium_rows
from yatzy_sim.cheat_sheets.rule_search import Found, Recorder, RuleSearch, Sample, affordable
from yatzy_sim.cheat_sheets.rules_of_thumb import RuleOfThumb, hold_patterns
from yatzy_sim.game import engine
from yatzy_sim.game.limits import later_seed
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import progress_bar

# The games of each round. The first round's are those of optimal play.
_ROUNDS = (2_000, 2_000, 3_000, 6_000)
_ROUND_STEPS = 5  # of the progress bar

_TRIAL_GAMES, _BATCH = 100_000, 25_000
_RULES_TRIED = 4  # in place of each rule, by their real scores

RuleList = tuple[RuleOfThumb, ...]

_LEAST_GAIN = 0.02  # points a game: a rule that gains less is left out
_STEPS = (1, -1, 2, -2, 4, -4, 8, -8, 16, -16)  # large ones too, because the loss has flat parts


class Follower(NamedTuple):
    """A player for the engine who follows a cheat sheet."""

    sheet: CheatSheet

    def choose(self, decision: Decision) -> Answer:
        return (self.sheet.holds if decision.kind == "hold" else self.sheet.boxes)(Views(decision))

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        engine.reject_box(decision, row, box)


def scores_of(sheet: CheatSheet, seed: int, games: int) -> Ints:
    """[game]: the final scores of someone who follows the cheat sheet."""
    batches = np.split(np.arange(games), range(_BATCH, games, _BATCH))
    played = (engine.play(sheet.rules, [Follower(sheet)], seed, batch) for batch in batches)
    return np.concatenate([cards.total() for (cards,) in played])


def learn_sheet(rules: Rules, table: Values, size: int, seed: int, jobs: int) -> CheatSheet:
    """Learn a cheat sheet of at most `size` hold rules."""
    pars = tuple(round(plan_turn(points, rules).expected) for points in rules.points.T)
    sheet, patterns, search = CheatSheet(rules, (), pars), hold_patterns(rules), None
    changes = list(_changes(rules))
    steps = len(_ROUNDS) * _ROUND_STEPS + size + len(changes)
    with progress_bar("Learning the cheat sheet", steps, "steps") as advance:
        for number, games in enumerate(_ROUNDS):
            recorder, guide = Recorder(affordable(rules, games)), sheet if number else table
            numbers = np.arange(recorder.games)
            player = Follower(guide) if isinstance(guide, CheatSheet) else guide
            engine.play(rules, [player], later_seed(seed, number), numbers, [recorder])
            *holds, boxes = recorder.samples(table, rules)
            if holds and patterns:
                search = RuleSearch(holds[0], patterns)
                sheet = replace(sheet, hold_rules=_better_rules(search, sheet.hold_rules, size))
            sheet = _better_pars(sheet, boxes)
            advance(_ROUND_STEPS)

        # Regret assumes perfect play afterwards, so it overrates the boxes that the cheat sheet is
        # bad at filling. Real scores have no such bias, but they are too slow for the whole search.
        with ThreadPoolExecutor(jobs) as threads:
            trials = _Trials(sheet, later_seed(seed, len(_ROUNDS)), threads)
            for rule in sheet.hold_rules:
                assert search
                rest = _without(trials.best.hold_rules, rule)
                others = [_with(rest, found) for found in search.best(rest)[:_RULES_TRIED]]
                trials.play(replace(trials.best, hold_rules=one) for one in others)
                advance(1)
            for change in changes:
                while trials.play(change(trials.best, step) for step in (-2, 2)):
                    pass
                advance(1)
    return trials.best


class _Trials:
    """Keeps the cheat sheet that scores most, of several that play the same dice."""

    def __init__(self, first: CheatSheet, seed: int, threads: Executor) -> None:
        self._play, self._threads = partial(scores_of, seed=seed, games=_TRIAL_GAMES), threads
        self.best, self._scores = first, self._play(first)

    def play(self, sheets: Iterable[CheatSheet]) -> bool:
        """Try some cheat sheets. Return true if one leads by more than its standard error."""
        before, others = self.best, [sheet for sheet in sheets if sheet != self.best]
        for sheet, scores in zip(others, self._threads.map(self._play, others), strict=True):
            gains = scores - self._scores
            if gains.mean() > gains.std() / len(gains) ** 0.5:
                self.best, self._scores = sheet, scores
        return self.best is not before


def _without(rules: RuleList, rule: RuleOfThumb) -> RuleList:
    return tuple(one for one in rules if one != rule)


def _with(rules: RuleList, found: Found) -> RuleList:
    return (*rules[: found.rank], found.rule, *rules[found.rank :])


def _better_rules(search: RuleSearch, rules: RuleList, size: int) -> RuleList:
    """Add rules until there are enough, and then replace each by the best that can be found."""

    def filled(rules: RuleList) -> RuleList:
        while len(rules) < size and (found := search.best(rules)[0]).gain > _LEAST_GAIN:
            rules = _with(rules, found)
        return rules

    for rule in (rules := filled(rules)):
        rules = filled(_without(rules, rule))
    return rules


def _better_pars(sheet: CheatSheet, sample: Sample) -> CheatSheet:
    """Change one number at a time, for as long as that lowers the regret."""
    rows, first_box = premium_rows(sample.views), first_box_action(sheet.rules)

    def loss(sheet: CheatSheet) -> int:
        return int(sample.regrets(first_box + best_boxes(sample.views, sheet.premiums, rows)).sum())

    least, before = loss(sheet), None
    while sheet is not before:
        before = sheet
        for change in _changes(sheet.rules):
            for step in _STEPS:
                if (found := loss(changed := change(sheet, step))) < least:
                    sheet, least = changed, found
    return sheet


def _changes(rules: Rules) -> Iterator[Callable[[CheatSheet, int], CheatSheet]]:
    """The ways to change a cheat sheet's numbers by a step."""

    def of_pars(boxes: Ints) -> Callable[[CheatSheet, int], CheatSheet]:
        return lambda sheet, step: replace(
            sheet, pars=tuple(np.maximum(sheet.pars + step * boxes, 0).tolist())
        )

    if rules.bonus_points:
        yield lambda sheet, step: replace(sheet, upper_weight=max(sheet.upper_weight + step / 2, 1))
        yield lambda sheet, step: replace(sheet, bonus_weight=max(sheet.bonus_weight + 5 * step, 0))
    yield from map(of_pars, np.eye(len(rules.boxes), dtype=int))
    yield of_pars(1 * (rules.upper_faces == 0))
