"""Error messages that say what a bot did wrong, in which position, and how to reproduce it."""

import os
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, dropwhile
from pathlib import Path
from typing import NoReturn

from yatzy_sim.bots.errors import BadAnswerError, FailureKind, NeedsTerminalError, StrategyError
from yatzy_sim.bots.view import view_at
from yatzy_sim.game.hands import faces
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules
from yatzy_sim.game.state import Decision, announceable
from yatzy_sim.support.errors import NoTableError
from yatzy_sim.support.text import counted

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_HAS_NO_OPPONENTS = "It looked for opponents, but plays alone here. Use `match`, or give --against."


@dataclass(frozen=True)
class ErrorWriter:
    """Builds the errors of one bot."""

    name: str
    # The command that replays a game, as the texts before and after the game's number.
    replay: tuple[str, str] | None = None
    in_worker: bool = False

    def error(
        self,
        decision: Decision,
        row: int,
        action: str,
        detail: str = "",
        trace: str = "",
        kind: FailureKind = "illegal",
    ) -> StrategyError:
        """Build an error such as "NAME made an illegal move in turn 3: it held 6 6 6, but ..."."""
        view = view_at(decision, row)
        where, game, command = f"turn {view.turn}", None, None
        if decision.cards is None:
            last_line = f"Upper points needed for the bonus: {view.bonus_needed}"
        elif self.replay is None:
            last_line = f"See the position: {view!r}"
        else:
            game = int(decision.games[row])
            command = str(game).join(self.replay)
            where, last_line = f"game {game}, {where}", f"See the game: {command}"
        lines = [
            f"{self.name} {action} in {where}{f': {detail}' if detail else '.'}",
            trace,
            f"Dice: {faces(view.dice)}, with {counted(view.rolls_left, 'roll')} left",
            f"Open boxes: {', '.join(view.open)}",
            _HAS_NO_OPPONENTS if "opponents" in decision.reads and not decision.opponents else "",
        ]
        what_happened = "\n".join(filter(None, lines))
        error = StrategyError(f"{what_happened}\n{last_line}")
        error.what_happened = what_happened
        error.name, error.kind, error.game, error.command = self.name, kind, game, command
        return error

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        """Raise the error for a box that is not legal, with the reason."""
        view = view_at(decision, row)
        boxes = view.rules.boxes
        if not 0 <= box < len(boxes):
            problem = f"it chose box {box}, but the boxes are numbered 0 to {len(boxes) - 1}."
        elif boxes[box] not in view.open:
            problem = f"it chose {boxes[box]}, which is already filled."
        elif decision.kind == "announce":
            allowed = compress(boxes, announceable(view.rules, decision.positions)[row])
            problem = f"it announced {boxes[box]}, but can announce only {', '.join(allowed)}."
        elif view.announced:
            problem = f"it chose {boxes[box]}, but had announced {view.announced}."
        elif view.rules.columns:
            problem = (
                f"it chose {boxes[box]}, but the rules now allow only {', '.join(view.options)}."
            )
        elif (opening := view.rules.definitions[box].from_turn) > view.turn:
            problem = f"it chose {boxes[box]}, which opens only in turn {opening}."
        else:
            rule = "the forced order" if view.rules.forced_order else "the joker rule"
            problem = f"it chose {boxes[box]}, but {rule} allows only {', '.join(view.options)}."
        raise self.error(decision, row, "made an illegal move", problem)

    def exception(self, decision: Decision, row: int, error: BaseException) -> BaseException:
        """Return the error to raise for an exception from the bot's own code."""
        if isinstance(error, NoTableError):
            error.name = self.name
            return error
        if isinstance(error, BadAnswerError):
            return self.error(decision, row, error.action, str(error))
        trace = users_frames(error)
        # Ctrl-C does not reach a worker, so in a worker the bot itself has raised these.
        if isinstance(error, KeyboardInterrupt | BdbQuit) and not self.in_worker:
            interrupt = KeyboardInterrupt()
            interrupt.add_note(str(self.error(decision, row, "was interrupted", trace=trace)))
            return interrupt
        action = "tried to exit" if isinstance(error, SystemExit) else "raised an exception"
        written = self.error(decision, row, action, exception_text(error), trace, "exception")
        written.exception_type = type(error).__name__
        if self.in_worker and isinstance(error, BdbQuit | EOFError):
            return NeedsTerminalError.copy_of(written)
        return written


def explain_if_fine_alone(
    error: StrategyError, play_games: Callable[[range], object]
) -> StrategyError:
    """Play the failed game alone. If that works, return an error that blames shared state."""
    is_bad_move = type(error) is StrategyError and error.kind in ("exception", "illegal")
    if error.game is None or not is_bad_move:
        return error
    try:
        play_games(range(error.game, error.game + 1))
    except StrategyError:
        return error
    cause = (
        "This game goes well when played alone, so the bot keeps state between games: use "
        "`view.memory`. One bot plays many games at once. If it is random, use `view.rng`."
    )
    explained = StrategyError.copy_of(error, f"{error.what_happened}\n{cause}")
    explained.command = None  # a replay plays the game alone, so it would not fail either
    return explained


def replay_call(bots: str, seed: int, rules: Rules) -> tuple[str, str]:
    """The Python call that replays a game, as the texts before and after the game's number."""
    last = "" if rules == load_rules() else f", rules={rules.source!r}"
    return f"yatzy_sim.replay({bots}, seed={seed}, game=", f"{last})"


def exception_text(error: BaseException) -> str:
    lines = traceback.format_exception_only(error)
    if isinstance(error, SyntaxError):  # Python puts the location first, but it reads better last
        lines = [lines[-1], *lines[:-1]]
    return "".join(lines).strip()


def users_frames(error: BaseException) -> str:
    """Format an exception's traceback, starting at the user's code."""
    return frames_text(traceback.extract_tb(error.__traceback__))


def frames_text(stack: Iterable[traceback.FrameSummary]) -> str:
    """Format a stack, starting at the user's code, without this package and the import system."""
    frames = [frame for frame in stack if not frame.filename.startswith((_PACKAGE, "<frozen "))]
    own = dropwhile(lambda frame: _is_standard_library(frame.filename), frames)
    return "".join(traceback.format_list(list(own))).rstrip()


def _is_standard_library(file: str) -> bool:
    library = Path(traceback.__file__).parent
    inside = Path(file).is_relative_to(library) and "site-packages" not in Path(file).parts
    return inside or file == "<string>"


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turn an exception from a bot's import or constructor into a `StrategyError`."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        lines = [f"{what}: {exception_text(error)}", users_frames(error)]
        raise StrategyError("\n".join(filter(None, lines))) from None
