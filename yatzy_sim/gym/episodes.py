"""The games behind both environments: they take an action each, and restart when they end."""

import warnings
from typing import Literal, get_args

import click
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from yatzy_sim.game.engine import Batch
from yatzy_sim.game.moves import (
    action_answer,
    action_count,
    first_box_action,
    legal_actions,
    why_illegal,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, take_rows
from yatzy_sim.gym.observations import Observations, observe
from yatzy_sim.interactive.outcome import ScoreSheet
from yatzy_sim.interactive.screens import all_sheets, turn_screen
from yatzy_sim.support.arrays import Bools, Floats, Ints, array_text
from yatzy_sim.support.errors import InputError, quote, unknown

Reward = Literal["points", "regret"]

RENDER_MODES = ["ansi", "human"]


class Episodes:
    """A batch of games, numbered in the order that they start. An ended game restarts on a step."""

    def __init__(self, rules: Rules, shape: tuple[int, ...], reward: Reward, strict: bool) -> None:
        """`shape` is the shape of the actions: () for a single game."""
        if reward not in get_args(Reward):
            raise InputError(unknown("reward", str(reward), get_args(Reward)))
        if reward == "regret":
            from yatzy_sim.solver.tables import table_for

            table_for(rules)  # fail now if there is no table, and not at the first step
        self.rules, self._shape, self._reward, self._strict = rules, shape, reward, strict
        self._rows = np.arange(np.prod(shape, dtype=int))
        self._batch: Batch | None = None
        self._has_warned = False

    @property
    def batch(self) -> Batch:
        if self._batch is None:
            raise ResetNeeded("No game has begun: call reset() first.")
        return self._batch

    @property
    def cards(self) -> Cards:
        return self.batch.cards[0]

    def reset(self, seed: int | None, random: np.random.Generator) -> None:
        """Start the first games of `seed`. If it is None, keep the last seed or draw one."""
        if seed is None and self._batch:
            self._reseed_if_changed(random)
            self._restart(self._rows)
        else:
            seed = int(random.integers(2**63)) if seed is None else seed
            self._batch, self._begun = Batch(self.rules, seed, self._rows), len(self._rows)
            self._random = random
        self._update_masks(np.zeros(len(self._rows), np.bool_))

    def step(self, given: ArrayLike, random: np.random.Generator) -> Floats:
        """Make the moves, and return their rewards. If it raises, no move is made."""
        before, actions = self.cards, self._checked(given)
        illegal = ~(self._masks[self._rows, actions] | self.over)
        if illegal.any():
            self._report_illegal(int(illegal.argmax()), actions)
        self._reseed_if_changed(random)
        moving = ~(self.over | illegal)
        if (asked := self.batch.decision(moving)) and asked.kind == "hold":
            self.batch.answer(asked, action_answer(asked, actions[asked.rows]))
        if asked := self.batch.decision(moving & (actions >= first_box_action(self.rules))):
            self.batch.answer(asked, action_answer(asked, actions[asked.rows]))
        if self._reward == "points":
            rewards: Floats = np.subtract(self.cards.total(), before.total(), dtype=float)
        else:
            rewards = 0.0 - self._regrets(before, actions, illegal)
        if self.over.any():
            self._restart(np.flatnonzero(self.over))
        self._update_masks(illegal)
        return rewards

    def observations(self) -> Observations:
        return observe(self.rules, self.cards.positions)

    def masks(self) -> Bools:
        """[row, action]: true if legal. It is a copy, which the caller may change."""
        assert self.batch  # raises ResetNeeded before the first reset
        return self._masks.copy()

    def _reseed_if_changed(self, random: np.random.Generator) -> None:
        """If the environment has been given a new generator, take new dice from that."""
        if random is not self._random:
            self._random = random
            self.batch.reseed(int(random.integers(2**63)))

    def _restart(self, rows: Ints) -> None:
        self.batch.restart(rows, self._begun + np.arange(len(rows)))
        self._begun += len(rows)

    def _update_masks(self, illegal: Bools) -> None:
        self.illegal, self.over = illegal, illegal | self.batch.ended
        self._masks = legal_actions(self.rules, self.cards.positions)
        if self.over.any():  # an ended game ignores its action, but sampling needs a legal one
            self._masks[self.over] = np.arange(action_count(self.rules)) == 0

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

    def _report_illegal(self, row: int, actions: Ints) -> None:
        problem = (
            f"Action {actions[row]} is illegal in game {self.cards.numbers[row]}: "
            f"{why_illegal(self.rules, self.cards.positions, row, actions[row])}."
        )
        if self._strict:
            raise InputError(problem)
        if not self._has_warned:
            self._has_warned = True
            advice = 'That ends the episode. Choose among those in info["action_mask"].'
            warnings.warn(f"{problem} {advice} This warning is shown once.", stacklevel=4)

    def _regrets(self, before: Cards, actions: Ints, illegal: Bools) -> Floats:
        """Each move's regret. An illegal move forfeits the rest, so that quitting never pays."""
        from yatzy_sim.solver.tables import table_for
        from yatzy_sim.solver.value_table import evaluate_actions

        regrets, rows = np.zeros(len(actions)), np.flatnonzero(~self.over)
        table, at = table_for(self.rules), take_rows(before.positions, rows)
        values = evaluate_actions(table, at, actions[rows])
        regrets[rows] = np.where(illegal[rows], values.best_value - table.earned(at), values.regret)
        return regrets


def render(episodes: Episodes, mode: str | None) -> tuple[str, ...] | None:
    """Return a text for each game in the mode "ansi", or print the texts in the mode "human"."""
    if mode not in RENDER_MODES:
        raise InputError(f'To render, give render_mode="ansi" or "human", not {quote(mode)}.')
    texts = [_text(episodes, row) for row in range(len(episodes.cards.numbers))]
    if mode == "ansi":
        return tuple(map(click.unstyle, texts))
    click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
    return None


def _text(episodes: Episodes, row: int) -> str:
    rules, cards = episodes.rules, episodes.cards
    if episodes.over[row]:
        return all_sheets(rules, ["final"], [ScoreSheet.of(cards, row)])
    return turn_screen(Decision(rules, "hold", cards.positions, np.array([row]), cards))
