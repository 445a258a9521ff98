"""Rules to put in front of a bot's own: finding them, and measuring them in fresh games."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.views import Views
from yatzy_sim.cheat_sheets.rule_search import Found, RuleSearch, Sample, affordable
from yatzy_sim.cheat_sheets.rules_of_thumb import (
    NO_FIT,
    Pattern,
    RuleOfThumb,
    facts_of,
    hold_patterns,
    literal,
    thresholds,
)
from yatzy_sim.game import engine
from yatzy_sim.game.limits import later_seed
from yatzy_sim.game.moves import action_answer, first_box_action
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.game.state import Answer, Decision, DecisionKind
from yatzy_sim.solver.values import Regrets
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.support.statistics import RunningSums
from yatzy_sim.support.text_tables import interval
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.jobs import Chunk, Work, Workers

_MOST_SUGGESTIONS, _MOST_TRIES = 3, 6
_FEWEST_GAMES, _MOST_FRESH_GAMES = 100, 10_000
_LEAST_GAIN = 0.05  # points a game
_CHOOSING, _MEASURING = 1, 2  # how many seeds after the review's those games are


@dataclass(frozen=True)
class Suggestion:
    """A rule to put in front of a bot's own, from `review`.

    Attributes:
        rule: The rule in words.
        gain: The points a game that it gained in fresh games, on top of the suggestions before it.
        ci95: Half the width of the gain's 95% interval.
        method: Where it goes in a `Strategy`: "choose_hold" or "choose_box". For the bot `sheet`,
            it is "the sheet".
        code: The lines to paste at the top of that method, below any earlier suggestion.
    """

    rule: str
    gain: float
    ci95: float
    method: str
    code: str

    def lines(self) -> list[str]:
        """Lines to print. The code is indented as it is in a method."""
        gain = f"   gains {interval(self.gain, self.ci95)} points a game. In {self.method}:"
        return [self.rule, gain, "", textwrap.indent(self.code, " " * 8)]


def most_trial_games(rules: Rules, reviewed: int) -> int:
    """The most games that `suggest` plays after a review of so many."""
    return (_MOST_TRIES + _MOST_SUGGESTIONS + 2) * _games_a_trial(rules, reviewed)


def _games_a_trial(rules: Rules, reviewed: int) -> int:
    return min(reviewed, affordable(rules, _MOST_FRESH_GAMES)) * (reviewed >= _FEWEST_GAMES)


def suggest(workers: Workers, samples: Sequence[Sample], reviewed: int) -> list[Suggestion] | None:
    """The rules that gain most in fresh games, or None if they cannot be tried."""
    if not (games := _games_a_trial(workers.setup.rules, reviewed)):
        return None
    try:
        return _search(workers, samples, games)
    except StrategyError as error:
        log.warning(f"There are no suggestions, because the bot failed in a trial. {error}")
        return None


def _search(workers: Workers, samples: Sequence[Sample], games: int) -> list[Suggestion]:
    """Try the rules that promise most in the samples, and keep those that gain in fresh games."""
    rules = workers.setup.rules
    is_cheat_sheet = bool(workers.setup.entrants[0].sheet_file)  # which has no rules for boxes
    samples = [one for one in samples if one.kind == "hold" or not is_cheat_sheet]
    searches = [
        RuleSearch(one, (hold_patterns if one.kind == "hold" else box_patterns)(rules), True)
        for one in samples
    ]
    kept: list[RuleOfThumb] = []
    tried: list[RuleOfThumb] = []
    before = None
    while len(kept) < _MOST_SUGGESTIONS and len(tried) < _MOST_TRIES:
        found: list[Found] = []
        for search, sample in zip(searches, samples, strict=True):
            found += search.best([rule for rule in kept if rule.pattern.kind == sample.kind])
        new = [one for one in found if one.rule not in tried and one.gain > _LEAST_GAIN]
        if not new:
            break
        tried.append(rule := max(new, key=lambda one: one.gain).rule)
        before = _regrets(workers, games, [], _CHOOSING) if before is None else before
        after = _regrets(workers, games, [*kept, rule], _CHOOSING)
        gain, ci95 = _gain(before, after)
        if gain > max(ci95, _LEAST_GAIN):
            kept, before = [*kept, rule], after
    return list(_measured(workers, games, kept, is_cheat_sheet))


def _measured(
    workers: Workers, games: int, kept: list[RuleOfThumb], is_cheat_sheet: bool
) -> Iterator[Suggestion]:
    """The rules with their gains in yet other games, since those that chose them flatter them."""
    rules = workers.setup.rules
    regrets = (_regrets(workers, games, kept[:count], _MEASURING) for count in range(len(kept) + 1))
    for rule, (before, after) in zip(kept, pairwise(regrets), strict=False):
        words, method = rule.sentence(rules), f"choose_{rule.pattern.kind}"
        paste = ("the sheet", words) if is_cheat_sheet else (method, rule.code(rules))
        yield Suggestion(words, *_gain(before, after), *paste)


def _gain(before: Floats, after: Floats) -> tuple[float, float]:
    (sums := RunningSums(1)).add((before - after)[None])
    return sums.mean(0), sums.ci95(0) or 0


def _regrets(workers: Workers, games: int, in_front: list[RuleOfThumb], step: int) -> Floats:
    """[game]: what the bot loses with these rules in front, on dice that the review did not see."""
    regrets = np.empty(games)

    def keep(chunk: Chunk[Floats]) -> None:
        regrets[chunk.games] = chunk.result

    work = [Work((0,), [range(games)], (in_front, later_seed(workers.setup.seed, step)))]
    workers.map_games(_play_with_rules, work, keep, title="Trying a rule")
    return regrets


def _play_with_rules(
    context: JobContext, group: Group, games: range, rules: list[RuleOfThumb], seed: int
) -> Floats:
    regrets = Regrets(context.setup.values, games)
    player = _RulesFirst(rules, context.player(group[0]))
    engine.play(context.rules, [player], seed, np.array(games, np.int64), [regrets])
    return regrets.values.expected_score - regrets.adjusted


class _RulesFirst(NamedTuple):
    """A player who asks a bot only where none of the rules fits, as pasted code would."""

    rules: Sequence[RuleOfThumb]
    bot: engine.Player

    def choose(self, decision: Decision) -> Answer:
        views, actions = Views(replace(decision, reads=set())), np.full(len(decision), NO_FIT)
        for rule in self._of_kind(decision.kind):
            actions = np.where(actions == NO_FIT, rule.actions(views, facts_of(views)), actions)
        answer = action_answer(decision, actions.clip(0))
        if len(rest := np.flatnonzero(actions == NO_FIT)):
            answer[rest] = self.bot.choose(replace(decision, rows=decision.rows[rest]))
        return answer

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self.bot.reject_box(decision, row, box)

    def _of_kind(self, kind: DecisionKind) -> list[RuleOfThumb]:
        return [rule for rule in self.rules if rule.pattern.kind == kind]


@dataclass(frozen=True)
class Take(Pattern):
    """Use a box if it gives at least `least` points."""

    box: str
    least: int

    def words(self, rules: Rules) -> str:
        return f"use {box_label(rules, self.box)} when it gives {self.least} or more"

    def actions(self, views: Views, facts: Ints) -> Ints:
        box = views.rules.boxes.index(self.box)
        return np.where(
            views.points[:, box] >= self.least, first_box_action(views.rules) + box, NO_FIT
        )

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        return [], f"view.options.get({literal(self.box)}, 0) >= {self.least}", literal(self.box)


@dataclass(frozen=True)
class Sacrifice(Pattern):
    """Use a box if no box gives more than `most`, apart from those that take any dice."""

    box: str
    most: int

    def words(self, rules: Rules) -> str:
        spare = " or ".join(box_label(rules, box) for box in _spare_boxes(rules))
        others = f"no box but {spare}" if spare else "no box"
        return f"use {box_label(rules, self.box)} when {others} gives more than {self.most}"

    def actions(self, views: Views, facts: Ints) -> Ints:
        rules, box = views.rules, views.rules.boxes.index(self.box)
        is_poor = ((views.points <= self.most) | rules.points.all(axis=0)).all(axis=1)
        return np.where(views.legal[:, box] & is_poor, first_box_action(rules) + box, NO_FIT)

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        spare, box = ", ".join(map(literal, _spare_boxes(rules))), literal(self.box)
        others = f" if box not in [{spare}]" if spare else ""
        lines = [f"points = [view.options[box] for box in view.options{others}]"]
        return lines, f"{box} in view.options and max(points, default=0) <= {self.most}", box


def _spare_boxes(rules: Rules) -> list[str]:
    return [box for box, points in zip(rules.boxes, rules.points.T, strict=True) if points.all()]


@dataclass(frozen=True)
class TakeUpper(Pattern):
    """Use the highest upper box whose face shows on at least `least` dice."""

    least: int

    def words(self, rules: Rules) -> str:
        return f"use the highest upper box whose face is on {self.least} or more dice"

    def actions(self, views: Views, facts: Ints) -> Ints:
        faces = views.rules.upper_faces
        fitting = faces * (views.points >= faces * self.least)
        boxes = first_box_action(views.rules) + fitting.argmax(axis=1)
        return np.where(fitting.any(axis=1), boxes, NO_FIT)

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        upper = sorted((box.face, box.name) for box in rules.definitions if box.face)
        listed = ", ".join(f"{literal(box)}: {face}" for face, box in reversed(upper))
        fits = f"view.options.get(box, 0) >= {self.least} * face"
        lines = [f"upper = {{{listed}}}", f"boxes = [box for box, face in upper.items() if {fits}]"]
        return lines, "boxes", "boxes[0]"


def box_patterns(rules: Rules) -> list[Pattern]:
    """Patterns that pick a box. A cheat sheet has pars instead."""
    patterns: list[Pattern] = [
        TakeUpper(n) for n in range(2, rules.dice) if rules.upper_faces.any()
    ]
    limits = thresholds((rules.points * ~rules.points.all(axis=0)).max(axis=1))[1:5]
    for box, points in zip(rules.boxes, rules.points.T, strict=True):
        patterns += [Take(box, least) for least in thresholds(points[points > 0])]
        patterns += [Sacrifice(box, most) for most in [0, *limits]]
    return patterns
