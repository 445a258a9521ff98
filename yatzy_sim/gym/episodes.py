"""The games behind every environment: their seats, their opponents and their rewards."""

import copy
import warnings
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Literal, Self, get_args

import click
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from yatzy_sim.game.engine import Batch, Player, Start
from yatzy_sim.game.kernel_types import NO_BOX, UNDECIDED, Positions
from yatzy_sim.game.limits import check_player_count
from yatzy_sim.game.moves import (
    action_answer,
    action_count,
    first_box_action,
    legal_actions,
    why_illegal,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, Standing, blank_positions, take_rows
from yatzy_sim.game.typed_positions import (
    check_same_round,
    decision_at,
    read_opponents,
    read_unfinished,
    turns_played,
)
from yatzy_sim.gym.observations import Observations, observe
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
        self.seats = np.zeros((self.players, len(self._rows)), np.intp)  # [player, row]
        self._is_new = np.zeros(len(self._rows), np.bool_)
        self._batch: Batch | None = None
        self._has_warned = False

    @property
    def batch(self) -> Batch:
        if self._batch is None:
            raise ResetNeeded("No game has begun: call reset() first.")
        return self._batch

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
        if seed is None and self._batch:
            self._reseed_if_changed(random)
        else:
            seed = int(random.integers(2**63)) if seed is None else seed
            self._batch, self._begun = Batch(self.rules, seed, self._rows, self.players), 0
            self._random = random
            if self._bots:
                self._bots.begin()
        for row, start in enumerate(firsts):
            self._begin(np.array([row]), *start)
        self.over = self._rows >= len(firsts)
        self.restart_ended()

    def step(self, given: ArrayLike, random: np.random.Generator, player: int = 0) -> Floats:
        """Make a player's moves, and return their rewards. If one is refused, none is made."""
        batch = self.batch
        before, actions, was_over = self.standing(player), self._checked(given), self.over
        illegal = ~(self._masks[self._rows, actions] | was_over)
        if illegal.any():
            self._report_illegal(before.at, int(illegal.argmax()), actions)
        # The first reward of a new game includes what an empty card is worth, such as a penalty.
        is_first, self._is_new = self._is_new, np.zeros_like(was_over)
        self._reseed_if_changed(random)
        is_moving, is_box = ~(was_over | illegal), actions >= first_box_action(self.rules)
        for seat in range(self.players):
            moving = is_moving & (self.seats[player] == seat) if self.players > 1 else is_moving
            if (
                self.rules.announces
                and (asked := batch.decision(moving))
                and asked.kind == "announce"
            ):
                moving = moving.copy()  # an announcement is the whole action
                boxes = batch.answer(asked, action_answer(asked, actions[asked.rows]))
                moving[asked.rows[boxes != NO_BOX]] = False
            if (asked := batch.decision(moving)) and asked.kind == "hold":
                batch.answer(asked, action_answer(asked, actions[asked.rows]))
            if asked := batch.decision(moving & is_box):
                batch.answer(asked, action_answer(asked, actions[asked.rows]))
        self.restart_ended(illegal)
        if self._reward == "regret":
            return 0.0 - self._regrets(before.at, actions, illegal, was_over)
        if self._reward == "win":
            return np.where(illegal, -1.0, self.results(player) * self.over)
        return np.where(was_over, 0.0, self.standing(player).total - before.total * ~is_first)

    def restart_ended(self, illegal: Bools | None = None) -> None:
        """Start new games in place of those that are over, and let the bots take their turns."""
        if len(rows := np.flatnonzero(self.over)):
            self._begin(rows, *self._start)
        self.illegal = np.zeros_like(self.over) if illegal is None else illegal
        while self._bots and self._play_bots(self._bots.players):
            pass
        self.over = self.illegal | self.batch.ended
        self._standings = [Standing(cards.positions, cards.total()) for cards in self.batch.cards]
        self._masks = legal_actions(self.rules, self.standing(self.player_to_move).at)
        if self.over.any():  # an ended game ignores its action, but sampling needs a legal one
            self._masks[self.over] = np.arange(action_count(self.rules)) == 0

    def _begin(self, rows: Ints, start: Start | None, seats: Ints) -> None:
        numbers = self._begun + np.arange(len(rows))
        self._begun += len(rows)
        self.batch.restart(rows, numbers, start)
        self._is_new[rows] = start is None
        turned = numbers if self._bots and not start else 0
        self.seats[:, rows] = (seats[:, None] + turned) % self.players

    def _play_bots(self, bots: Sequence[Player]) -> bool:
        """Have each bot finish its turn wherever it is to move. False if none was."""
        has_moved = False
        for bot, seats in zip(bots, self.seats[1:], strict=True):
            while asked := self.batch.decision((self.batch.seats_to_move == seats) & ~self.illegal):
                self.batch.answer(asked, bot.choose(asked), bot.reject_box)
                has_moved = True
        return has_moved

    @property
    def player_to_move(self) -> int:
        """The player that the next action is for. With bots or in solitaire, it is the learner."""
        if self._bots or self.players == 1:
            return 0
        return int((self.seats[:, 0] == self.batch.seats_to_move[0]).argmax())

    def standing(self, player: int, seats_later: int = 0) -> Standing:
        """A player's cards, or those of whoever sits some seats after that player."""
        if self.players == 1:
            return self._standings[0]
        seats = (self.seats[player] + seats_later) % self.players
        columns = zip(*(one.at for one in self._standings), strict=True)
        at = Positions._make(np.stack(column)[seats, self._rows] for column in columns)
        return Standing(at, np.choose(seats, [one.total for one in self._standings]))

    def leads(self, player: int) -> Ints:
        """[row]: how many points the player is ahead of the best other player."""
        own, *others = (self.standing(player, later).total for later in range(self.players))
        return np.asarray(own - np.max(others, axis=0))

    def results(self, player: int) -> Floats:
        """[row]: 1 if the player is ahead of all the others, 0 in a tie for the lead, else -1."""
        return np.sign(self.leads(player)).astype(float)

    def observations(self, player: int = 0) -> Observations:
        own, *others = (self.standing(player, later) for later in range(self.players))
        return observe(self.rules, own.at, [(one.at, own.total - one.total) for one in others])

    def masks(self) -> Bools:
        """[row, action]: true if legal. It is a copy, which the caller may change."""
        _ = self.batch  # raises ResetNeeded before the first reset
        return self._masks.copy()

    def info(self) -> Info:
        info = {
            "action_mask": self.masks().view(np.int8),  # `Space.sample` requires int8
            "game": self.batch.cards[0].numbers.copy(),
            "total": self.standing(0).total.copy(),
            "illegal": self.illegal,
        }
        return info | {"seat": self.seats[0].copy(), "lead": self.leads(0)} if self._bots else info

    def render(self, mode: str | None) -> tuple[str, ...] | None:
        """Return a text for each game in the mode "ansi", or print them in the mode "human"."""
        if mode is None:
            warnings.warn('To render, give render_mode="ansi" or "human".', stacklevel=3)
            return None
        if mode not in RENDER_MODES:
            raise InputError(f'To render, give render_mode="ansi" or "human", not {quote(mode)}.')
        texts = [self._text(row) for row in range(len(self._rows))]
        if mode == "ansi":
            return tuple(map(click.unstyle, texts))
        click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
        return None

    def _text(self, row: int) -> str:
        rules, seats = self.rules, [self.batch.cards[seat] for seat in self.seats[:, row]]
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
            self.batch.reseed(int(random.integers(2**63)))

    def _checked(self, given: ArrayLike) -> Ints:
        try:
            actions = np.asarray(given)
        except ValueError:  # lists of unequal lengths
            actions = given = np.asarray(given, object)
        last = action_count(self.rules) - 1
        if actions.shape != self._shape or actions.dtype.kind not in "iu":
            wanted = f"whole numbers of shape {self._shape}" if self._shape else "one whole number"
            raise InputError(f"step takes {wanted}, not {array_text(given)}.")
        for extreme in (actions.min(), actions.max()):
            if not 0 <= extreme <= last:
                name = self.rules.name
                raise InputError(f"The actions of {name} are 0 to {last}, not {extreme}.")
        return actions.astype(np.intp).ravel()

    def _report_illegal(self, at: Positions, row: int, actions: Ints) -> None:
        problem = (
            f"Action {actions[row]} is illegal in game {self.batch.cards[0].numbers[row]}: "
            f"{why_illegal(self.rules, at, row, actions[row])}."
        )
        if self._strict:
            raise InputError(problem)
        if not self._has_warned:
            self._has_warned = True
            advice = 'That ends the episode. Choose among those in info["action_mask"].'
            warnings.warn(f"{problem} {advice} This warning is shown once.", stacklevel=4)

    def _regrets(self, before: Positions, actions: Ints, illegal: Bools, was_over: Bools) -> Floats:
        """Each move's regret. An illegal move forfeits the rest, so that quitting never pays."""
        from yatzy_sim.solver.tables import table_for

        regrets, rows = np.zeros(len(actions)), np.flatnonzero(~was_over)
        table, at = table_for(self.rules), take_rows(before, rows)
        values = table.evaluate_actions(at, actions[rows])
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
    return Start([cards[player] for player in order], order.index(0), roll), np.argsort(order)
