"""The games behind every environment: their seats, their opponents and their rewards."""

import copy
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Literal, Self, get_args

import click
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from yatzy_sim.game.boards import Boards, Start, positions_in
from yatzy_sim.game.engine import Player
from yatzy_sim.game.kernel_types import STEPS_PER_TURN, TOTAL, UNDECIDED, Positions
from yatzy_sim.game.limits import check_player_count
from yatzy_sim.game.moves import (
    action_count,
    why_illegal,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, blank_positions, take_rows
from yatzy_sim.game.typed_positions import (
    check_same_round,
    decision_at,
    read_opponents,
    read_unfinished,
    turns_played,
)
from yatzy_sim.gym.kernels import mark_ended, screen_actions
from yatzy_sim.gym.observations import Observations, observer
from yatzy_sim.lineup.entering import Lineup, labelled
from yatzy_sim.play.screens import all_cards, turn_screen
from yatzy_sim.support.arrays import Bools, Floats, Ints, array_text
from yatzy_sim.support.errors import InputError, check_type, quote, unknown
from yatzy_sim.support.text import counted

Info = dict[str, Any]

Reward = Literal["points", "regret", "win"]

RENDER_MODES = ["ansi", "human"]
START_OPTIONS = ("card", "opponents", "dice", "rolls_left")


class Bots:
    """The bots that sit at the table. An object plays as it is, and a file in its own process."""

    def __init__(self, strategies: Lineup, rules: Rules) -> None:
        from yatzy_sim.analysis.evaluation import context_for
        from yatzy_sim.workers.context import Setup

        bots, exits = [bot for _, bot in labelled(strategies)], ExitStack()
        check_player_count(1 + len(bots))
        self.players: list[Player] = []
        self._exits, self._users = exits, {id(self)}
        self.close = weakref.finalize(self, _leave, exits, self._users, id(self))
        self._contexts = [
            exits.enter_context(context_for(bot, Setup(rules, 0, ()), is_lasting=True))
            for bot in bots
        ]

    def __len__(self) -> int:
        return len(self._contexts)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy with players of its own. It shares the bots, which stop when every copy has."""
        twin = copy.copy(self)
        twin.players = copy.deepcopy(self.players)
        self._users.add(id(twin))
        twin.close = weakref.finalize(twin, _leave, self._exits, self._users, id(twin))
        return twin

    def begin(self) -> None:
        """Make the players for a new batch of games."""
        self.players = [context.player(0) for context in self._contexts]


def _leave(exits: ExitStack, users: set[int], user: int) -> None:
    users.remove(user)
    if not users:
        exits.close()


class Episodes:
    """A batch of games, numbered in the order that they start. An ended game restarts on a step.

    The learner is player 0. The other players are `bots`, and then the seats rotate as in a match.
    Without bots, the caller moves for every player.
    """

    def __init__(
        self,
        rules: Rules,
        shape: tuple[int, ...],
        reward: Reward,
        strict: bool,
        opponents: Lineup = (),
        players: int = 1,
    ) -> None:
        """`shape` is the shape of the actions: () for a single game."""
        if reward not in get_args(Reward):
            raise InputError(unknown("reward", str(reward), get_args(Reward)))
        if reward == "regret":
            from yatzy_sim.solver.tables import table_for

            table_for(rules)  # fail now if there is no table, and not at the first step
        self._bots = Bots(opponents, rules) if opponents else None
        self.players = players + len(self._bots or ())
        if reward == "win" and self.players == 1:
            raise InputError('reward="win" needs opponents, as in opponents=["optimal"].')
        self.rules, self._shape, self._reward, self._strict = rules, shape, reward, strict
        self._rows = np.arange(np.prod(shape, dtype=int))
        self.seats = np.zeros((self.players, len(self._rows)), np.int64)  # [player, row]
        self._rewarded = np.zeros(len(self._rows))  # the part of each score that has been paid
        self._boards: Boards | None = None
        self._has_warned = False

    @property
    def boards(self) -> Boards:
        if self._boards is None:
            raise ResetNeeded("No game has begun: call reset() first.")
        return self._boards

    def close(self) -> None:
        if self._bots:
            self._bots.close()

    def reset(
        self,
        seed: int | None,
        random: np.random.Generator,
        options: Info | None,
        first_options: Sequence[Info] = (),
    ) -> None:
        """Start the first games of `seed`. If it is None, keep the last seed or draw one.

        `first_options` gives each row options of its own, for its first game only.
        """
        self._start = _read_start(self.rules, self.players, options)
        firsts = [_read_start(self.rules, self.players, one) for one in first_options]
        if seed is None and self._boards:
            self._reseed_if_changed(random)
        else:
            self._boards, self._begun = Boards(self.rules, len(self._rows), self.players), 0
            self._boards.seed(int(random.integers(2**63)) if seed is None else seed)
            self._random = random
            if self._bots:
                self._bots.begin()
        for row, start in enumerate(firsts):
            self._begin(np.array([row]), *start)
        self.over = self._rows >= len(firsts)
        self.restart_ended()

    def step(self, given: ArrayLike, random: np.random.Generator) -> Floats:
        """Make the moves, and return the learner's rewards. If one is refused, none is made."""
        boards, actions, was_over = self.boards, self._checked(given), self.over
        taken, illegal = actions.astype(np.int64), np.empty(len(actions), np.bool_)
        if count := screen_actions(self._masks, was_over, taken, illegal):
            self._report(actions, -1 - count if count < 0 else int(illegal.argmax()))
        self._reseed_if_changed(random)
        regrets = self._regrets(actions, illegal) if self._reward == "regret" else None
        boards.act(taken)
        has_restarted = self.restart_ended(illegal)
        if regrets is not None:
            return 0.0 - regrets
        if self._reward == "win":
            return np.where(illegal, -1.0, self.results(0) * self.over)
        rewards = self.totals(0) - self._rewarded
        if has_restarted:
            rewards[was_over] = 0
        self._rewarded += rewards
        return rewards

    def restart_ended(self, illegal: Bools | None = None) -> bool:
        """Start new games in place of any that are over, and let the bots take their turns."""
        if has_restarted := bool(np.count_nonzero(self.over)):
            self._begin(np.flatnonzero(self.over), *self._start)
        self.illegal = np.zeros_like(self.over) if illegal is None else illegal
        while self._bots and self._play_bots(self._bots.players):
            pass
        self._masks, self.over = self.boards.legal_actions(), self.illegal.copy()
        mark_ended(self.boards.games.fields, self.over, self._masks)
        return has_restarted

    def _begin(self, rows: Ints, start: Start | None, seats: Ints) -> None:
        numbers = np.arange(self._begun, self._begun + len(rows))
        self._begun += len(rows)
        self.boards.begin(rows, numbers, start)
        # The first reward of a new game includes what an empty card is worth, such as a penalty.
        self._rewarded[rows] = start.fields[seats[0], TOTAL] if start else 0
        turned = numbers if self._bots and not start else 0
        self.seats[:, rows] = (seats[:, None] + turned) % self.players

    def _play_bots(self, bots: Sequence[Player]) -> bool:
        """Have each bot finish its turn wherever it is to move. False if none was."""
        boards, has_moved = self.boards, False
        for bot, seats in zip(bots, self.seats[1:], strict=True):
            while asked := boards.decision(
                (boards.steps // STEPS_PER_TURN == seats) & ~self.illegal
            ):
                boards.answer(asked, bot.choose(asked), bot.reject_box)
                has_moved = True
        return has_moved

    @property
    def player_to_move(self) -> int:
        """The player that the next action is for. With bots or in solitaire, it is the learner."""
        if self._bots or self.players == 1:
            return 0
        return int((self.seats[:, 0] == self.boards.steps[0] // STEPS_PER_TURN).argmax())

    def totals(self, player: int) -> Ints:
        """[row]: a player's score."""
        totals = self.boards.games.fields[:, :, TOTAL]
        return totals[self._rows, self.seats[player]] if self.players > 1 else totals[:, 0]

    def leads(self, player: int) -> Ints:
        """[row]: how many points the player is ahead of the best other player."""
        others = [self.totals(other) for other in range(self.players) if other != player]
        return np.asarray(self.totals(player) - np.max(others, axis=0))

    def results(self, player: int) -> Floats:
        """[row]: 1 if the player is ahead of all the others, 0 in a tie for the lead, else -1."""
        return np.sign(self.leads(player)).astype(float)

    def observations(self, player: int = 0) -> Observations:
        return observer(self.rules, self.players)(self.boards.games.fields, self.seats[player])

    def masks(self) -> Bools:
        """[row, action]: true if legal. It is a copy, which the caller may change."""
        _ = self.boards  # raises ResetNeeded before the first reset
        return self._masks.copy()

    def info(self, pick: Callable[[Any], Any] = np.array) -> Info:
        """`pick` takes each array of figures, and by default copies it."""
        info = {
            "action_mask": self.masks().view(np.int8),  # `Space.sample` requires int8
            "game": pick(self.boards.games.numbers),
            "total": pick(self.totals(0)),
            "illegal": pick(self.illegal),
        }
        if self._bots:
            info |= {"seat": pick(self.seats[0]), "lead": pick(self.leads(0))}
        return info

    def render(self, mode: str | None) -> tuple[str, ...] | None:
        """Return a text for each game in the mode "ansi", or print them in the mode "human"."""
        if mode is None:
            warnings.warn('To render, give render_mode="ansi" or "human".', stacklevel=3)
            return None
        if mode not in RENDER_MODES:
            raise InputError(f'To render, give render_mode="ansi" or "human", not {quote(mode)}.')
        cards = self.boards.cards()
        texts = [self._text(cards, row) for row in range(len(self._rows))]
        if mode == "ansi":
            return tuple(map(click.unstyle, texts))
        click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
        return None

    def _text(self, every: list[Cards], row: int) -> str:
        rules, seats = self.rules, [every[seat] for seat in self.seats[:, row]]
        names = [f"player {player}" for player in range(self.players)] if seats[1:] else ["final"]
        text = all_cards(rules, names, seats, row)
        if self.over[row]:
            return text
        cards = seats[self.player_to_move]
        turn = turn_screen(Decision(rules, "hold", cards.positions, np.array([row]), cards))
        return f"{text}\n\n{turn}" if seats[1:] else turn

    def _reseed_if_changed(self, random: np.random.Generator) -> None:
        """If the environment has been given a new generator, take new dice from that."""
        if random is not self._random:
            self._random = random
            self.boards.seed(int(random.integers(2**63)))

    def _checked(self, given: ArrayLike) -> Ints:
        try:
            actions = np.asarray(given)
        except ValueError:  # lists of unequal lengths
            actions = given = np.asarray(given, object)
        if actions.shape != self._shape or actions.dtype.kind not in "iu":
            wanted = f"whole numbers of shape {self._shape}" if self._shape else "one whole number"
            raise InputError(f"step takes {wanted}, not {array_text(given)}.")
        return actions.ravel()

    def _report(self, actions: Ints, row: int) -> None:
        """Refuse an action that is out of range, and report one that is illegal."""
        action, last = int(actions[row]), action_count(self.rules) - 1
        if not 0 <= action <= last:
            raise InputError(f"The actions of {self.rules.name} are 0 to {last}, not {action}.")
        problem = (
            f"Action {action} is illegal in game {self.boards.games.numbers[row]}: "
            f"{why_illegal(self.rules, self._positions(), row, action)}."
        )
        if self._strict:
            raise InputError(problem)
        if not self._has_warned:
            self._has_warned = True
            advice = 'That ends the episode. Choose among those in info["action_mask"].'
            warnings.warn(f"{problem} {advice} This warning is shown once.", stacklevel=4)

    def _positions(self) -> Positions:
        """Those of the player who is to move."""
        seats = self.seats[self.player_to_move]
        return positions_in(self.rules, self.boards.games.fields[self._rows, seats])

    def _regrets(self, actions: Ints, illegal: Bools) -> Floats:
        """Each move's regret. An illegal move forfeits the rest, so that quitting never pays."""
        from yatzy_sim.solver.tables import table_for

        regrets, rows = np.zeros(len(actions)), np.flatnonzero(~self.over)
        table, at = table_for(self.rules), take_rows(self._positions(), rows)
        values = table.evaluate_actions(at, actions[rows].astype(np.intp))
        regrets[rows] = np.where(illegal[rows], values.best_value - table.earned(at), values.regret)
        return regrets


def _read_start(rules: Rules, players: int, options: Info | None) -> tuple[Start | None, Ints]:
    """The position that the options of `reset` describe, and each player's seat in it."""
    if not options:
        return None, np.arange(players)
    check_type(options, Mapping, "options", "a dict")
    if strange := [key for key in options if key not in START_OPTIONS]:
        raise InputError(unknown("option of reset", str(strange[0]), START_OPTIONS))
    card, roll = options.get("card"), None
    if "dice" in options:
        roll = decision_at(rules, options["dice"], card, options.get("rolls_left")).positions
    elif "rolls_left" in options:
        raise InputError('The option "rolls_left" needs the option "dice" too.')
    own = read_unfinished(rules, card)
    if roll is None and rules.announces and own.positions.announced[0] != UNDECIDED:
        raise InputError('A card that says what is announced needs the option "dice" too.')
    own.positions.announced[:] = blank_positions(rules, 1).announced  # `roll` has it
    others = (
        read_opponents(rules, options["opponents"])
        if "opponents" in options
        else [own] * (players - 1)
    )
    if len(others) != players - 1:
        raise InputError(
            f"Give {counted(players - 1, 'card')} for the opponents, not {len(others)}."
        )
    check_same_round(own, others)
    cards = [own, *others]
    order = sorted(range(players), key=lambda player: -turns_played(cards[player]))
    return Start.of([cards[player] for player in order], order.index(0), roll), np.argsort(order)
