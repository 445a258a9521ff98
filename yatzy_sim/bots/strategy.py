"""The base classes of bots, and the state that is kept for a bot while it plays."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial, wraps
from inspect import isfunction
from itertools import compress, repeat
from typing import TYPE_CHECKING, Any, ClassVar, Never, Self, TypeVar, cast, dataclass_transform

import numpy as np

from yatzy_sim.bots.errors import ImpossibleValueError
from yatzy_sim.bots.parameters import find_parameter, locate_defaults, parameters_of, values_of
from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import POSITION, States, Views, describe_state, positions_of
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.kernel_types import NO_BOX, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import announcers
from yatzy_sim.support.arrays import Bools, Floats, Ints, array_text
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import name_words

if TYPE_CHECKING:
    from yatzy_sim.solver.values import Values

PLAYING = "_yatzy_sim_playing"

_Thing = TypeVar("_Thing")

_MAX_STATES = 60_000  # per call to `value`, to limit the memory that a neural network needs
_LARGEST_VALUE = 1e30  # so that no sum in float32 overflows


@dataclass_transform(kw_only_default=True, eq_default=False)
class Bot(ABC):  # noqa: B024 (the abstract methods are in the subclasses)
    """The base of all bots. Annotated fields are parameters, and play cannot set attributes."""

    needs_table: ClassVar[bool] = False
    """Set it if the bot calls `solve`, so that the table is ready before play starts."""

    needs_target_table: ClassVar[bool] = False
    """Set it if the bot calls `solve` with a target, for the same reason."""

    needs_learned_values: ClassVar[bool] = False
    """Set it if the bot calls `load_learned`, so that a run records which weights it has used."""

    batch_size: ClassVar[int] = 60_000
    """The most rows in one call to a batch bot, and how many games are played side by side.

    Reviews, luck adjustment and a match with a larger opponent play more games side by side.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        locate_defaults(cls)

    def __init__(self, *unnamed: Never, **values: Any) -> None:
        parameters = parameters_of(type(self))
        if unnamed:
            names = ", ".join(f"{name}=..." for name in parameters)
            raise InputError(f"Parameters are given by name: {type(self).__name__}({names}).")
        for key, value in values.items():
            parameter = find_parameter(parameters, key)
            set_attribute(self, parameter.name, parameter.checked(value))
        for name, parameter in parameters.items():
            if (value := getattr(self, name, parameter.default)) is None:
                raise InputError(f"{name} has no default, so it needs a value.")
            is_default = value is getattr(type(self), name, None)
            set_attribute(self, name, parameter.default if is_default else value)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in values_of(self).items())
        return f"{type(self).__name__}({values})"

    if not TYPE_CHECKING:  # with these, a type checker would accept any argument or attribute

        def __new__(cls, /, *unnamed: Any, **named: Any) -> Self:
            bot = super().__new__(cls)
            # Once `vars` is called on an object, Python reads its own kind of dict more slowly.
            object.__setattr__(bot, "__dict__", {})
            return bot

        def __setattr__(self, name: str, value: object) -> None:
            if PLAYING in vars(self):
                raise AttributeError(
                    f"self.{name} cannot be set during play, because one bot plays many games at "
                    "once. A Strategy keeps notes on a game in view.memory. To load something "
                    "once, use functools.cached_property."
                )
            super().__setattr__(name, value)


class Strategy(Bot):
    """A bot that decides for one game at a time. Subclass it, and write its two methods.

    Its annotated fields are its parameters, which the constructor takes as keywords. It raises
    `InputError` for an unknown parameter or a value of the wrong type.

    Example:
        >>> from yatzy_sim import Strategy, View
        >>> class KeepHigh(Strategy):
        ...     lowest: int = 5
        ...
        ...     def choose_hold(self, view):
        ...         return [die for die in view.dice if die >= self.lowest]
        ...
        ...     def choose_box(self, view):
        ...         return max(view.options, key=view.options.get)
        >>> KeepHigh(lowest=4).choose_hold(View.of("12456"))
        [4, 5, 6]
    """

    batch_size: ClassVar[int] = 2_000

    cache_moves: ClassVar[bool] = False
    """Set it if the moves depend on the position alone. They are then cached, for speed."""

    @abstractmethod
    def choose_hold(self, view: View) -> Iterable[int]:
        """Return the faces to keep, as any iterable but a mapping.

        It is called only while a roll is left. Keeping every die ends the rolling.
        """

    @abstractmethod
    def choose_box(self, view: View) -> str:
        """Return the box to score the dice in: a key of `view.options`, in any letter case."""

    def announce(self, view: View) -> str | None:
        """Return the box to announce after the first roll, or None. This method is optional.

        It is called only while a box can be announced. If it returns None and nothing else is open,
        `choose_box` is asked which box to announce.
        """
        return None


def _for_one_or_many(announce: Callable[[Any, Views], Ints]) -> Callable[[Any, Any], Any]:
    """Let the `announce` of a batch bot also answer about a `View`, as that of a plain bot does."""

    @wraps(announce)
    def either(self: Bot, views: Views | View) -> Ints | str | None:
        if not isinstance(views, View):
            return announce(self, views)
        may, _ = announcers(views.rules, positions_of(one := as_views(views)))
        box = announce(self, one)[0] if may[0] else NO_BOX
        return None if box == NO_BOX else views.rules.boxes[box]

    return either


class BatchStrategy(Bot):
    """A bot that decides for many games at once. Subclass it, and write its two methods.

    The rows of a call are any games, in any order. Parameters work as in `Strategy`.

    Example:
        >>> from yatzy_sim import BatchStrategy, best_boxes, evaluate
        >>> class KeepHigh(BatchStrategy):
        ...     def choose_holds(self, views):
        ...         return views.dice >= 5
        ...
        ...     def choose_boxes(self, views):
        ...         return best_boxes(views)
        >>> round(evaluate(KeepHigh(), games=500).mean, 1)
        148.8
    """

    @abstractmethod
    def choose_holds(self, views: Views) -> Bools:
        """Return a bool array shaped like `views.dice`, true for the dice to keep."""

    @abstractmethod
    def choose_boxes(self, views: Views) -> Ints:
        """Return (n,) legal boxes, as indexes into `views.rules.boxes`."""

    @_for_one_or_many
    def announce(self, views: Views) -> Ints:
        """Return (n,) the boxes to announce, or -1 for none. It is optional, as in `Strategy`.

        You can also call it with a single `View`, and then get a box's name or None.
        """
        return np.full(len(views), NO_BOX)

    def choose_hold(self, view: View) -> Dice:
        """Its hold in a single position, as the faces to keep. A plain bot can fall back on it."""
        (kept,) = self.choose_holds(as_views(view)) if view.rolls_left else [repeat(True)]
        return tuple(compress(view.dice, kept))

    def choose_box(self, view: View) -> str:
        """The name of its box in a single position."""
        return view.rules.boxes[int(self.choose_boxes(as_views(view))[0])]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if isfunction(own := vars(cls).get("announce")):
            cls.announce = _for_one_or_many(own)  # type: ignore[method-assign]


class ValueStrategy(BatchStrategy):
    """A bot that estimates the value of states between turns. Subclass it, and write `value`.

    It plans each turn exactly, to maximise the points scored (with any bonus) plus the value of the
    next state. Parameters work as in `Strategy`.

    Example:
        >>> from yatzy_sim import ValueStrategy, evaluate
        >>> class Share(ValueStrategy):
        ...     def value(self, states):  # an open box is worth 40% of its best score
        ...         return states.open @ (0.4 * states.rules.points.max(axis=0))
        >>> round(evaluate(Share(), games=200, rules="yacht").mean)
        157
    """

    # The more games at once, the more of them share a plan of the turn.
    batch_size: ClassVar[int] = 960_000

    @abstractmethod
    def value(self, states: States) -> Floats:
        """Return (n,) the expected points still to come from each state.

        Leave out what the bonus, a difference or an award pays already. The values must be finite,
        and within ±1e30.
        """

    def announce(self, views: Views) -> Ints:
        """The announcements that lead to the most points plus value, on average."""
        return _values_of(self, views).best_announcements(positions_of(views))

    def choose_holds(self, views: Views) -> Bools:
        """The holds that lead to the most points plus value, on average."""
        return _values_of(self, views).best_holds(positions_of(views))

    def choose_boxes(self, views: Views) -> Ints:
        """The boxes with the most points plus value. A tie goes to the first box."""
        return _values_of(self, views).best_boxes(positions_of(views))


def _values_of(bot: ValueStrategy, views: Views) -> "Values":
    """The bot's values, ready for every state that these turns can end in."""
    from yatzy_sim.solver.guesses import GuessedTable, guessed_values

    guess = partial(_guess, bot, views.rules)
    values = cached_during_play(bot, guessed_values, views.rules)
    values.guess, values.at_once = guess, min(bot.batch_size, _MAX_STATES)
    at = positions_of(views, *POSITION)
    if isinstance(values, GuessedTable):
        values.cover(at)
    return values


def _guess(bot: ValueStrategy, rules: Rules, positions: Positions) -> Floats:
    states = States(rules, positions)
    given = bot.value(states)
    values = np.asarray(given)
    if values.shape != (len(states),) or values.dtype.kind not in "biuf":
        raise ImpossibleValueError(
            f"value returned {array_text(given)}, but must return numbers of shape "
            f"{(len(states),)}.\nThe first state: {describe_state(states, 0)}"
        )
    values = np.where(np.ma.getmask(given), np.nan, values.astype(float))
    is_valid = np.abs(values) < _LARGEST_VALUE  # false for NaN too
    if not is_valid.all():
        row = int(np.argmin(is_valid))
        raise ImpossibleValueError(
            f"value returned {values[row]}, but must return finite numbers, within "
            f"±{_LARGEST_VALUE:g}.\nThe state: {describe_state(states, row)}"
        )
    return values


def name_of(bot_class: type) -> str:
    """A bot's name from its class: `KeepHigh` is `keep-high`, and `MCTSBot` is `mcts-bot`."""
    return "-".join(name_words(bot_class.__name__)).strip("-").lower()


def summary_of(bot_class: type) -> str:
    """The first paragraph of the class's own docstring, on one line."""
    return " ".join((bot_class.__doc__ or "").strip().split("\n\n")[0].split())


def set_attribute(bot: Bot, name: str, value: object) -> None:
    """Set an attribute, also in a slot or on a frozen dataclass."""
    object.__setattr__(bot, name, value)


def caches_moves(bot: Bot | type[Bot]) -> bool:
    is_plain = issubclass(bot if isinstance(bot, type) else type(bot), Strategy)
    # A bot may have a method of that name, which must not count as true.
    return is_plain and getattr(bot, "cache_moves", False) in (True,)


def can_announce(bot: Bot) -> bool:
    """True if a bot has an `announce` method of its own."""
    method = getattr(type(bot), "announce", None)
    return callable(method) and method not in (Strategy.announce, BatchStrategy.announce)


def games_at_once(bot: Bot | type[Bot]) -> int:
    """How many games to play side by side. A bot that caches its moves counts as a batch bot."""
    return max(bot.batch_size, Bot.batch_size) if caches_moves(bot) else bot.batch_size


class _Kept(threading.local):
    """The caches of a bot in play, per thread. A copy of the bot starts with empty ones."""

    def __init__(self) -> None:
        self.things: dict[tuple[object, Rules], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kept, ()


def begin_play(bot: Bot) -> None:
    vars(bot).setdefault(PLAYING, _Kept())


def cached_during_play(bot: Bot, make: Callable[[Rules], _Thing], rules: Rules) -> _Thing:
    """Return `make(rules)`, cached until the bot's play ends. Outside play, nothing is cached."""
    things = vars(bot)[PLAYING].things if PLAYING in vars(bot) else {}
    if (make, rules) not in things:
        things[make, rules] = make(rules)
    return cast(_Thing, things[make, rules])


def end_play(bot: Bot) -> None:
    vars(bot).pop(PLAYING, None)
