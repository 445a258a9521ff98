"""The Gymnasium environments, for one game and for many."""

import warnings
from typing import Any, Literal, get_args

import click
import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from yatzy_sim.game.engine import LARGEST_BATCH, Batch
from yatzy_sim.game.limits import seed_number
from yatzy_sim.game.moves import (
    action_answer,
    action_count,
    first_box_action,
    legal_actions,
    why_illegal,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Cards, Decision, take_rows
from yatzy_sim.gym.observations import Observations, observation_size, observe
from yatzy_sim.interactive.outcome import ScoreSheet
from yatzy_sim.interactive.screens import all_sheets, turn_screen
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.arrays import Bools, Floats, Ints, array_text, is_list_like
from yatzy_sim.support.errors import InputError, quote, unknown

Info = dict[str, Any]

Reward = Literal["points", "regret"]

RENDER_MODES = ["ansi", "human"]
_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


class YatzyEnv(gymnasium.Env[Observations, ArrayLike]):
    """One game at a time. Get it from `gymnasium.make("yatzy_sim.gym:Yatzy-v0")`.

    Args:
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        reward: "points" for the points gained, or "regret" for minus the expected points lost.
        strict: Raise `InputError` for an illegal action, which otherwise ends the episode.
        render_mode: "ansi" has `render` return text, and "human" prints it after every step.
    """

    metadata = _METADATA

    def __init__(
        self,
        rules: RulesLike = None,
        reward: Reward = "points",
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.observation_space, self.action_space = _spaces(self.rules)
        self._episodes = Episodes(self.rules, (), reward, strict)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start game 0 of `seed`, or the next game if no seed is given."""
        super().reset(seed=(seed := _checked_seed(seed, options)))
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        """Make one move."""
        if self._episodes.batch and self._episodes.over[0]:
            raise ResetNeeded("The episode has ended: call reset() to begin the next game.")
        (reward,) = self._episodes.step(action, self.np_random)
        observation, info = self._observe()
        return observation, float(reward), bool(self._episodes.over[0]), False, info

    def action_masks(self) -> Bools:
        """(actions,) true for the legal actions."""
        return self._episodes.masks().ravel()

    def render(self) -> Any:
        """Show the score sheet and the dice, as `render_mode` says."""
        texts = self._episodes.render(self.render_mode)
        return texts and texts[0]

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = self._episodes.info()
        first = {key: rows[0] if rows.ndim > 1 else rows.item() for key, rows in info.items()}
        return self._episodes.observations()[0], first


class YatzyVectorEnv(VectorEnv):
    """`num_envs` games at once. Get it from `gymnasium.make_vec("yatzy_sim.gym:Yatzy-v0")`.

    It takes the arguments of `YatzyEnv`. When a game has ended, the next step starts a new game in
    its row, ignores the action and gives no reward.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = None,
        reward: Reward = "points",
        strict: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if autoreset_mode not in (AutoresetMode.NEXT_STEP, AutoresetMode.NEXT_STEP.value):
            raise _needs_sync(f"autoreset_mode={autoreset_mode}")
        self.num_envs = whole_number(num_envs, "num_envs", 1, LARGEST_BATCH)
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.single_observation_space, self.single_action_space = _spaces(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._episodes = Episodes(self.rules, (self.num_envs,), reward, strict)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start the first games of `seed`, or the next games if no seed is given."""
        if is_list_like(seed):
            raise _needs_sync("a list of seeds")
        if isinstance(options, dict) and "reset_mask" in options:
            raise _needs_sync("reset_mask")
        super().reset(seed=(seed := _checked_seed(seed, options)))
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Bools, Bools, Info]:
        """Make a move in each game."""
        rewards = self._episodes.step(actions, self.np_random)
        observations, info = self._observe()
        truncated = np.zeros(self.num_envs, np.bool_)
        return observations, rewards, self._episodes.over.copy(), truncated, info

    def action_masks(self) -> Bools:
        """(num_envs, actions) true for the legal actions."""
        return self._episodes.masks()

    def render(self) -> Any:
        """Show the score sheet and the dice of each game, as `render_mode` says."""
        return self._episodes.render(self.render_mode)

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = self._episodes.info()
        present = {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
        return self._episodes.observations(), info | present


def _needs_sync(feature: str) -> InputError:
    return InputError(
        f"The fast vector environment does not support {feature}. Gymnasium's own does: give "
        'make_vec vectorization_mode="sync", with any autoreset_mode in vector_kwargs.'
    )


def _spaces(rules: Rules) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(0, 1, (observation_size(rules),)), spaces.Discrete(action_count(rules))


def _checked_seed(seed: object, options: Info | None) -> int | None:
    if options:
        raise InputError(f"reset takes no options, but was given {quote(options)}.")
    return None if seed is None else seed_number(seed)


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
        _ = self.batch  # raises ResetNeeded before the first reset
        return self._masks.copy()

    def info(self) -> Info:
        return {
            "action_mask": self.masks().view(np.int8),  # `Space.sample` requires int8
            "game": self.cards.numbers.copy(),
            "total": self.cards.total(),
            "illegal": self.illegal,
        }

    def render(self, mode: str | None) -> tuple[str, ...] | None:
        """Return a text for each game in the mode "ansi", or print them in the mode "human"."""
        if mode not in RENDER_MODES:
            raise InputError(f'To render, give render_mode="ansi" or "human", not {quote(mode)}.')
        texts = [self._text(row) for row in range(len(self.cards.numbers))]
        if mode == "ansi":
            return tuple(map(click.unstyle, texts))
        click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
        return None

    def _text(self, row: int) -> str:
        rules, cards = self.rules, self.cards
        if self.over[row]:
            return all_sheets(rules, ["final"], [ScoreSheet.of(cards, row)])
        return turn_screen(Decision(rules, "hold", cards.positions, np.array([row]), cards))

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
