"""The jobs of `exact`: `play_turns` finds how a bot's turns end, and `forecast` times that."""

import time
from dataclasses import replace
from math import comb, inf
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.exact.kernels import Situations, add_endings, add_holds, roll_forward
from yatzy_sim.bots.errors import InconsistentMoveError
from yatzy_sim.bots.strategy import end_play
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game import engine
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, DecisionKind, take_rows
from yatzy_sim.players.adapters import PlainPlayer
from yatzy_sim.players.move_cache import CachedPlayer, allow_stand_ins
from yatzy_sim.solver.layout import lay_out, reachable_states, value_count
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.workers.context import Group, JobContext, TrialGames, trial_games
from yatzy_sim.workers.repeatability import Repeats, play_again

_ASKED_AGAIN = 50  # a batch bot is asked one question in this many twice, to see if it is random
_TRIAL_SECONDS = 0.2
_STEP_SECONDS = 0.5
_MOST_SETS = 256  # of filled boxes, on which the bot is timed
_GAMES_PER_NEAR_TIE = 100  # rounding changes fewer than one game in this many
_SECONDS_PER_SCORE = 1e-8  # to carry the chance of one score in one state through a turn


class Endings(NamedTuple):
    """The ways in which turns can end, sorted by the state that they start from."""

    state: Ints
    box: Ints
    written: Ints  # the points in the box
    gain: Ints  # the same, plus those of an extra Yatzy
    live: Ints
    saved: Ints  # rolls
    chance: Floats


def refusal(name: str, reason: str) -> InputError:
    return InputError(f"{name} has no exact distribution: {reason}. Use `tournament` for it.")


def _check_reads(name: str, reads: set[str]) -> None:
    if random := reads & {"rng", "random()"}:
        raise refusal(name, f"it is random, because it uses the view's {min(random)}")
    if others := sorted(reads.difference(POSITION)):
        fields = " and ".join(others)
        raise refusal(name, f"it reads the view's {fields}, which is more than the position")


def play_turns(
    context: JobContext, group: Group, states: Positions, stand_ins: bool
) -> tuple[Endings, bool]:
    """Return how the turns from these states end, and whether the bot read the upper total."""
    bot, rules = _Questioner(context, group[0], stand_ins), context.rules
    hands, entries = hands_of(rules.dice), lay_out(rules)
    size, most_rolls = len(states.hand), int(states.rolls_left.max()) + rules.rolls
    held = np.zeros((size, len(hands.holds)))
    saved_counts = most_rolls if rules.saved_rolls else 1
    ended = np.zeros((saved_counts, size, entries.lives, len(entries.entry_points)))

    # A turn with fewer saved rolls joins later, so that all turns have the same rolls left.
    for rolls_left in reversed(range(most_rolls)):
        held[states.rolls_left + rules.rolls == rolls_left + 1, hands.number[()]] = 1
        rolled = _roll(rules, states, rolls_left, held)
        stopping = everyone = np.arange(len(rolled.state))
        if rolls_left and len(everyone):
            holds = bot.ask("hold", rolled.at, everyone)
            add_holds(hands.lattice, rolled, holds, held)
            stopping = np.flatnonzero(holds < len(hands.hands))
        if len(stopping):
            boxes = bot.ask("box", rolled.at, stopping)
            saved = rolls_left if rules.saved_rolls else 0
            add_endings(rules.scoring, entries.entry_of, rolled, stopping, boxes, ended[saved])
    return _list_endings(rules, states, ended), "upper" in bot.reads


def _roll(rules: Rules, states: Positions, rolls_left: int, held: Floats) -> Situations:
    """The situations after one roll from the chances in `held`, which is emptied."""
    most = len(held) * len(rules.hands) + 1
    at = Positions.blank(most)
    room = Situations(at, np.empty(most, np.uint32), np.empty(most))
    states = states._replace(rolls_left=np.full_like(states.rolls_left, rolls_left))
    count = roll_forward(hands_of(rules.dice).lattice, states, held, room)
    at = Positions._make(column[:count] for column in at)
    return Situations(at, room.state[:count], room.chance[:count])


def _list_endings(rules: Rules, states: Positions, ended: Floats) -> Endings:
    """List the nonzero chances in `ended[saved rolls, state, extra Yatzy paid, entry]`."""
    entries, by_state = lay_out(rules), ended.swapaxes(0, 1)
    state, saved, paid, entry = found = np.nonzero(by_state)
    box = np.searchsorted(entries.first_entry, entry, "right") - 1
    written = entries.entry_points[entry]
    return Endings(
        state=state.astype(np.int32),
        box=box.astype(np.int8),
        written=written,
        gain=(written + paid * rules.extra_yatzy).astype(np.int32),
        live=states.live[state] | (1 << box == rules.scoring.extra_box) & (written > 0),
        saved=saved.astype(np.uint8),
        chance=by_state[found],
    )


class _Questioner:
    """Asks a bot about positions outside of any game. A plain bot's moves are cached."""

    def __init__(self, context: JobContext, index: int, stand_ins: bool) -> None:
        self.reads: set[str] = set()
        self._rules, self._name = context.rules, context.setup.entrants[index].name
        self._player = player = context.player(index)
        if isinstance(player, PlainPlayer):
            self._player = CachedPlayer(player.bot, player.errors, player.heartbeat)
            allow_stand_ins(player.bot, self._rules, stand_ins)

    def ask(self, kind: DecisionKind, at: Positions, rows: Ints) -> Ints:
        """The numbers of the bot's moves in some rows of `at`."""
        moves = self._moves(kind, at, rows)
        if not isinstance(self._player, CachedPlayer):  # the cache does its own spot checks
            # Neighbouring rows share a state, so they are cheap for a bot that plans by state.
            again = np.arange(len(rows) // _ASKED_AGAIN + 1)[::-1]
            some = take_rows(at, rows[again])
            if not np.array_equal(self._moves(kind, some, np.arange(len(again))), moves[again]):
                raise InconsistentMoveError
        return moves

    def _moves(self, kind: DecisionKind, at: Positions, rows: Ints) -> Ints:
        decision = Decision(self._rules, kind, at, rows, reads=self.reads)
        try:
            chosen = self._player.choose(decision)
            return engine.legal_moves(decision, chosen, self._player.reject_box).copy()
        finally:
            _check_reads(self._name, self.reads)  # clearer than the bot's error from such a read


class Forecast(NamedTuple):
    """What a bot was seen to read, and how fast it answers."""

    reads_upper: bool
    seconds_per_class: float  # on one core
    games: int
    changed_games: int  # those of the games that changed in a batch of another size


def forecast(context: JobContext, group: Group, stand_ins: bool) -> Forecast:
    """Play a few games to see what the bot reads and whether it repeats, then time some turns."""
    reached: dict[int, None] = {}  # the sets of filled boxes, in the order in which they occur

    def watch(decision: Decision, moves: Ints) -> None:
        _check_reads(context.setup.entrants[group[0]].name, decision.reads)
        reached.update(dict.fromkeys(decision.positions.filled[:_MOST_SETS].tolist()))

    allow_stand_ins(context.bot(group[0]), context.rules, stand_ins)
    trial = trial_games(context, group, _TRIAL_SECONDS, None, [watch])
    reads_upper = "upper" in context.reads
    found = _check_repeats(context, group, trial, stand_ins)

    # Each step uses new states, so that the bot's caches help no more than in the real run.
    middle = len(context.rules.boxes) // 2
    sets = np.array(sorted(reached, key=lambda filled: abs(filled.bit_count() - middle)))
    quickest = inf
    for step, some in enumerate(filter(len, np.split(sets[:_MOST_SETS], 2 ** np.arange(8)))):
        states = _class_states(context.rules, reads_upper, some)
        states = take_rows(
            states, np.flatnonzero(states.rolls_left == states.rolls_left.max() // 2)
        )
        started = time.perf_counter()
        play_turns(context, group, states, stand_ins)
        seconds = time.perf_counter() - started
        quickest = min(quickest, seconds / len(states.hand))  # a slower step may have compiled
        if step and seconds > _STEP_SECONDS * (1 if step > 2 else 10):
            break
    return Forecast(reads_upper, quickest, len(trial.games), len(found.games))


def _check_repeats(
    context: JobContext, group: Group, trial: TrialGames, stand_ins: bool
) -> Repeats:
    """Play the trial games again in one batch, and refuse changes that rounding cannot explain."""
    name, games = context.setup.entrants[group[0]].name, len(trial.games)
    _drop_answers(context, group, stand_ins)
    found = play_again(context, group, trial.games, trial.points)
    if found.generators:
        raise refusal(name, f"it is random, because it uses {found.generators[0]}")
    if not found.games:
        return found
    # A network's rounding depends on the size of the batch, so it repeats in the same batches.
    if len(found.games) <= 1 + games // _GAMES_PER_NEAR_TIE:
        _drop_answers(context, group, stand_ins)
        if np.array_equal(trial_games(context, group, inf, games).points, trial.points):
            return found
    raise refusal(name, "it played the same dice differently, so it is random or keeps state")


def _drop_answers(context: JobContext, group: Group, stand_ins: bool) -> None:
    """Drop the bot's cached moves and values, so that it is really asked again."""
    end_play(bot := context.bot(group[0]))
    allow_stand_ins(bot, context.rules, stand_ins)


def class_count(rules: Rules, reads_upper: bool) -> int:
    """How many classes of states the bot can tell apart at the start of a turn."""
    return len(_class_states(rules, reads_upper).hand)


def _class_states(rules: Rules, reads_upper: bool, sets: Ints | None = None) -> Positions:
    """One state of each class. With `sets`, only those that have these sets of boxes filled."""
    return reachable_states(rules if reads_upper else replace(rules, bonus=()), sets)


def distribution_cost(rules: Rules) -> tuple[float, float]:
    """Estimate the seconds and the bytes that the score distributions take for any bot."""
    boxes = len(rules.boxes)
    highest = int(rules.points.max(axis=0).sum()) + boxes * rules.extra_yatzy / 4
    scores = value_count(rules) * highest / 2
    widest_share = 1 / boxes if rules.forced_order else comb(boxes, boxes // 2) / 2**boxes
    return scores * _SECONDS_PER_SCORE, 2 * 8 * scores * widest_share
