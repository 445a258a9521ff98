"""One turn from each of many states, with every roll weighed by its chance and none drawn."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.analysis.exact.kernels import roll_forward
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game import engine
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import ROLLS_A_TURN
from yatzy_sim.game.state import Decision, DecisionKind, take_rows
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError

_ASKED_AGAIN = 50  # one question in this many, to catch a bot that is only now and then random


@dataclass
class Reads:
    """The parts of the position that a bot has been seen to look at."""

    holds: set[str] = field(default_factory=set)
    boxes: set[str] = field(default_factory=lambda: {"filled"})  # legality depends on it

    @property
    def upper(self) -> bool:
        return "upper" in self.holds | self.boxes

    def of(self, kind: DecisionKind) -> set[str]:
        return self.holds if kind == "hold" else self.boxes

    def add(self, other: "Reads") -> None:
        self.holds |= other.holds
        self.boxes |= other.boxes


class Endings(NamedTuple):
    """The ways in which turns can end, in the order of their states."""

    state: Ints
    box: Ints
    written: Ints
    gain: Ints  # with any extra Yatzy
    live: Ints
    saved: Ints
    chance: Floats


def refusal(name: str, reason: str) -> InputError:
    return InputError(f"{name} has no exact distribution: {reason}. Use `tournament` for it.")


def check_reads(name: str, reads: set[str]) -> None:
    if random := reads & {"rng", "random()"}:
        raise refusal(name, f"it is random, for it uses the view's {min(random)}")
    if others := sorted(reads.difference(POSITION)):
        raise refusal(
            name, f"it reads the view's {' and '.join(others)}, which is more than the position"
        )


def play_turns(
    context: JobContext, party: Party, states: Positions, reads: Reads
) -> tuple[Endings, Reads]:
    turn = _Turn(context, party[0], states, reads)
    hands = hands_of(context.rules.dice)
    hand_count, hold_count = len(hands.hands), len(hands.holds)
    rolls_left = states.rolls_left + np.int16(ROLLS_A_TURN)
    held: NDArray[Any] = np.zeros((len(rolls_left), hold_count))
    held[:, hands.number[()]] = 1
    stops = []
    while held.any():
        roll_forward(hands.lattice, held)
        rolls_left = rolls_left - np.int16(1)
        state, hand = np.nonzero(held[:, :hand_count])
        chance, holds = held[state, hand], hand.copy()
        if (asked := np.flatnonzero(rolls_left[state] > 0)).size:
            holds[asked] = turn.ask("hold", rolls_left, state[asked], hand[asked])[0]
        if (done := np.flatnonzero(holds < hand_count)).size:
            stops.append(turn.write(rolls_left, state[done], hand[done], chance[done]))
        held = np.bincount(state * hold_count + holds, chance, held.size).reshape(held.shape)
        held[:, :hand_count] = 0
    columns = [np.concatenate(column) for column in zip(*stops, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return Endings._make(column[order] for column in columns), reads


class _Turn:
    """Asks a bot about one turn from each of many states."""

    def __init__(self, context: JobContext, player: int, states: Positions, reads: Reads) -> None:
        self.rules = context.rules
        self.name = context.setup.entrants[player].name
        self.player = context.player(player)
        self.states = states
        self.reads = reads

    def ask(
        self, kind: DecisionKind, rolls_left: Ints, state: Ints, hand: Ints
    ) -> tuple[Ints, Positions]:
        """The answer in each situation, asking once for all that the bot cannot tell apart.

        If the bot reads nothing but `known` in the situations that stand for the others, it would
        do the same in those. If it reads more, `known` grows and the situations are split anew.
        """
        known, states = self.reads.of(kind), self.states._replace(rolls_left=rolls_left)
        situations = take_rows(states, state)._replace(hand=hand.astype(np.uint16))
        while True:
            facts = np.column_stack([getattr(states, name) for name in known] or [0 * rolls_left])
            groups, group = np.unique(facts, axis=0, return_inverse=True)
            if len(groups) == len(facts):
                answers, read = self._answers(kind, situations)
            else:
                slots = group.ravel()[state] * len(self.rules.hands) + hand
                stand_in = np.full(len(groups) * len(self.rules.hands), -1)
                stand_in[slots] = np.arange(len(slots))
                used = stand_in >= 0
                answers, read = self._answers(kind, take_rows(situations, stand_in[used]))
                answers = answers[(np.cumsum(used) - 1)[slots]]
            settled = read <= known or len(groups) == len(facts)
            known |= read
            if settled:
                return answers, situations

    def write(self, rolls_left: Ints, state: Ints, hand: Ints, chance: Floats) -> Endings:
        """End these situations' turns, and add up the chances of those that end alike."""
        boxes, at = self.ask("box", rolls_left, state, hand)
        at, written, gain = engine.end_turns(self.rules, at, boxes)
        # With one state and one number of rolls left, the box and the points settle all the rest.
        moves = (boxes * (int(written.max()) + 1) + written) * 2 + (gain > written)
        move_numbers = np.cumsum(np.bincount(moves) > 0) - 1
        slots = state * (move_numbers[-1] + 1) + move_numbers[moves]
        chances = np.bincount(slots, chance)
        example = np.empty(len(chances), np.intp)
        example[slots] = np.arange(len(slots))
        used = np.flatnonzero(chances)
        columns = (
            state.astype(np.int32),
            boxes.astype(np.int8),
            written,
            gain,
            at.live,
            at.rolls_left,
        )
        return Endings._make([*(column[example[used]] for column in columns), chances[used]])

    def _answers(self, kind: DecisionKind, situations: Positions) -> tuple[Ints, set[str]]:
        read: set[str] = set()

        def answer(at: Positions) -> Ints:
            decision = Decision(self.rules, kind, at, np.arange(len(at.hand)), reads=read)
            try:
                chosen = self.player.choose(decision)
                return engine.legal_moves(decision, chosen, self.player.reject_box).copy()
            finally:
                check_reads(self.name, read)  # this says more than the bot's failure to read it

        answers = answer(situations)
        # A run of neighbours, which a bot that plans by the state answers cheaply.
        again = np.arange(len(answers) // _ASKED_AGAIN + 1)[::-1].copy()
        if not np.array_equal(answer(take_rows(situations, again)), answers[again]):
            raise refusal(
                self.name, "it gave two answers in one position, so it is random or keeps state"
            )
        return answers, read
