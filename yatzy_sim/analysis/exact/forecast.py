"""A short trial of a bot: whether it can be evaluated exactly, and what that would take."""

import time
from dataclasses import replace
from math import comb, inf
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.exact.turn import check_reads, play_turns, refusal
from yatzy_sim.bots.players.cached import allow_stand_ins
from yatzy_sim.bots.strategy import end_play
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.harness.trial import play_watching_generators, trial_games
from yatzy_sim.solver.layout import value_count
from yatzy_sim.solver.state_lists import reachable_states
from yatzy_sim.support.arrays import Ints

_TRIAL_SECONDS = 0.2
_STEP_SECONDS = 0.5
_MOST_SETS = 256
_GAMES_A_NEAR_TIE = 100  # rounding changes fewer games than one in this many
_SECONDS_A_SCORE = 1e-8  # to push the chance of one score in one state through a turn


class Forecast(NamedTuple):
    """What a bot was seen to read, and how fast it answers."""

    reads_upper: bool
    seconds_a_group: float  # on one core
    games: int
    changed_games: int  # by batches of another size


class _ReadsWatcher:
    """Notes what a bot reads, and the sets of boxes that it fills."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.reads: set[str] = set()
        self.sets: dict[int, None] = {}

    def __call__(self, decision: Decision, moves: Ints) -> None:
        check_reads(self.name, decision.reads)
        self.reads |= decision.reads
        self.sets |= dict.fromkeys(decision.positions.filled[:_MOST_SETS].tolist())


def forecast(context: JobContext, party: Party, stand_ins: bool) -> Forecast:
    watcher = _ReadsWatcher(context.setup.entrants[party[0]].name)
    allow_stand_ins(context.bot(party[0]), context.rules, stand_ins)
    cards = trial_games(context, party, _TRIAL_SECONDS, [watcher]).cards
    changed_games = _play_again(context, party, cards, stand_ins)

    # Each step takes new states, so that only what is cached for all of them is reused.
    reads_upper, middle = "upper" in watcher.reads, len(context.rules.boxes) // 2
    sets = np.array(sorted(watcher.sets, key=lambda filled: abs(filled.bit_count() - middle)))
    quickest = inf
    for step, some in enumerate(filter(len, np.split(sets[:_MOST_SETS], 2 ** np.arange(8)))):
        states = _groups(context.rules, reads_upper, some)
        started = time.perf_counter()
        play_turns(context, party, states, stand_ins)
        seconds = time.perf_counter() - started
        quickest = min(quickest, seconds / len(states.hand))  # the others may compile, or warm up
        if step and seconds > _STEP_SECONDS * (1 if step > 2 else 10):
            break
    return Forecast(reads_upper, quickest, cards.shape[1], changed_games)


def _play_again(context: JobContext, party: Party, cards: Ints, stand_ins: bool) -> int:
    """How many trial games go otherwise in one batch. More than rounding explains is refused."""
    name, games = context.setup.entrants[party[0]].name, cards.shape[1]
    _drop_answers(context, party, stand_ins)
    again, used = play_watching_generators(context, party, range(games))
    if used:
        raise refusal(name, f"it is random, for it uses {used[0]}")
    if not (changed := int((again != cards).any(axis=0).sum())):
        return 0
    # A network's last bits depend on the size of the batch, but are the same in the same batches.
    if changed <= 1 + games // _GAMES_A_NEAR_TIE:
        _drop_answers(context, party, stand_ins)
        if np.array_equal(trial_games(context, party, inf, most=games).cards, cards):
            return changed
    raise refusal(name, "it played the same dice differently, so it is random or keeps state")


def _drop_answers(context: JobContext, party: Party, stand_ins: bool) -> None:
    """Drop the bot's cached moves and values, so that it is really asked again."""
    end_play(bot := context.bot(party[0]))
    allow_stand_ins(bot, context.rules, stand_ins)


def group_count(rules: Rules, reads_upper: bool) -> int:
    """How many kinds of state the bot can tell apart at the start of a turn."""
    return len(reachable_states(rules if reads_upper else replace(rules, bonus_threshold=0)).hand)


def _groups(rules: Rules, reads_upper: bool, sets: Ints) -> Positions:
    """A state of each kind with these boxes filled, and with a middling stock of saved rolls."""
    states = reachable_states(rules if reads_upper else replace(rules, bonus_threshold=0), sets)
    return take_rows(states, np.flatnonzero(states.rolls_left == states.rolls_left.max() // 2))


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
