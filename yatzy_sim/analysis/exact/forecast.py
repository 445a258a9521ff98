"""A short trial of a bot: whether it can be evaluated exactly, and what that would take."""

import time
from dataclasses import replace
from math import comb
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.exact.turn import Reads, check_reads, play_turns, refusal
from yatzy_sim.analysis.trial import play_watching_generators, trial_games
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.solver.layout import value_count
from yatzy_sim.support.arrays import Ints

_TRIAL_SECONDS = 0.2
_SECONDS_A_SCORE = 3e-8  # to push the chance of one score in one state through a turn


class Forecast(NamedTuple):
    """What a bot was seen to read, and how fast it answers."""

    reads: Reads
    seconds_a_group: float  # on one core


class _ReadsWatcher:
    """Notes what a bot reads, and keeps some positions from the middle of its games."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.reads = Reads()
        self.midgame: list[Positions] = []

    def __call__(self, decision: Decision, moves: Ints) -> None:
        check_reads(self.name, decision.reads)
        self.reads.of(decision.kind).update(decision.reads)
        is_midgame = decision.turns[0] == len(decision.rules.boxes) // 2 + 1
        if is_midgame and decision.kind == "hold" and decision.rolls_made[0] == 1:
            self.midgame.append(decision.positions)


def forecast(context: JobContext, party: Party) -> Forecast:
    watcher = _ReadsWatcher(context.setup.entrants[party[0]].name)
    cards = trial_games(context, party, _TRIAL_SECONDS, [watcher]).cards
    again, used = play_watching_generators(context, party, range(cards.shape[1]))
    if used:
        raise refusal(watcher.name, f"it is random, for it uses {used[0]}")
    if not np.array_equal(again, cards):
        raise refusal(
            watcher.name, "it played the same dice differently, so it is random or keeps state"
        )

    midgame = Positions._make(map(np.concatenate, zip(*watcher.midgame, strict=True)))
    rows = np.unique(midgame.filled, return_index=True)[1]
    for step, size in enumerate((1, 1, 8, 64)):
        states = _with_every_total(
            context.rules, take_rows(midgame, rows[:size]), watcher.reads.upper
        )
        started = time.perf_counter()
        play_turns(context, party, states, watcher.reads)
        seconds = time.perf_counter() - started
        if step and seconds > _TRIAL_SECONDS:  # the first is never counted, since it may compile
            break
    return Forecast(watcher.reads, seconds / len(states.hand))


def group_count(rules: Rules, reads: Reads) -> int:
    """About how many kinds of state the bot can tell apart at the start of a turn."""
    return value_count(rules if reads.upper else replace(rules, bonus_threshold=0))


def pushing_cost(rules: Rules) -> tuple[float, float]:
    """About how many seconds and bytes the score distributions take, whatever the bot."""
    boxes = len(rules.boxes)
    scores = (
        value_count(rules)
        * (int(rules.points.max(axis=0).sum()) + boxes * rules.extra_yatzy / 4)
        / 2
    )
    widest_share = 1 / boxes if rules.forced_order else comb(boxes, boxes // 2) / 2**boxes
    return scores * _SECONDS_A_SCORE, 2 * 8 * scores * widest_share


def _with_every_total(rules: Rules, states: Positions, wanted: bool) -> Positions:
    """The states with every upper total that their boxes allow, which some bots plan at once."""
    rows, uppers = [], []
    for row, filled in enumerate(states.filled.tolist()):
        totals = {0} if wanted else {int(states.upper[row])}
        for box, face in enumerate(rules.upper_faces.tolist()):
            if wanted and filled >> box & 1:
                gains = range(0, face * rules.dice + 1, face or 1)
                totals = {
                    min(total + gain, rules.bonus_threshold) for total in totals for gain in gains
                }
        rows += [row] * len(totals)
        uppers += sorted(totals)
    return take_rows(states, np.array(rows))._replace(
        upper=np.array(uppers, np.int16), rolls_left=np.zeros(len(rows), np.int16)
    )
