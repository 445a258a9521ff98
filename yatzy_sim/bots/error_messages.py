"""Saying what a bot did wrong, where, and how to see it again."""

import os
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.view import view_at
from yatzy_sim.game.hands import faces
from yatzy_sim.game.state import Decision
from yatzy_sim.support.text import counted

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


@dataclass(frozen=True)
class ErrorWriter:
    """Makes the errors of one bot, with the position and how to see it again."""

    name: str
    # The line that tells how to see a game again. None for a position that is from no game.
    replay: Callable[[int], str] | None = None

    def error(
        self, decision: Decision, row: int, action: str, detail: str, trace: str = ""
    ) -> StrategyError:
        """An error such as "NAME made an illegal move in turn 3: it held 6 6 6, but ..."."""
        view = view_at(decision, row)
        place, last_line = f"turn {view.turn}", ""
        if decision.cards is None:
            last_line = f"Upper points needed for the bonus: {view.bonus_needed}"
        elif self.replay is None:
            last_line = f"See the position: {view!r}"
        else:
            game = int(decision.games[row])
            place, last_line = f"game {game}, {place}", self.replay(game)
        lines = [
            f"{self.name} {action} in {place}: {detail}",
            trace,
            f"Dice: {faces(view.dice)}, with {counted(view.rolls_left, 'roll')} left",
            f"Open boxes: {', '.join(view.open)}",
            last_line,
        ]
        return StrategyError("\n".join(filter(None, lines)))

    def exception(self, decision: Decision, row: int, error: BaseException) -> BaseException:
        """What to raise for an exception from the bot's own code."""
        from yatzy_sim.solver.tables import NoTableError

        if isinstance(error, KeyboardInterrupt | BdbQuit):
            return KeyboardInterrupt()
        if isinstance(error, NoTableError):
            return error
        action = "tried to exit" if isinstance(error, SystemExit) else "raised an exception"
        return self.error(decision, row, action, exception_text(error), users_frames(error))


def exception_text(error: BaseException) -> str:
    lines = traceback.format_exception_only(error)
    if isinstance(error, SyntaxError):  # its place comes first, and reads better last
        lines = [lines[-1], *lines[:-1]]
    return "".join(lines).strip()


def users_frames(error: BaseException) -> str:
    """The traceback from the user's code on, without this package and the import system."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen "))
    ]
    own = dropwhile(lambda frame: _is_pythons(frame.filename), frames)
    return "".join(traceback.format_list(list(own))).rstrip()


def _is_pythons(file: str) -> bool:
    library = Path(traceback.__file__).parent
    return Path(file).is_relative_to(library) and "site-packages" not in Path(file).parts


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Run a user's code outside any game: its import, or its constructor."""
    try:
        yield
    except (KeyboardInterrupt, StrategyError):
        raise
    except BaseException as error:
        lines = [f"{what}: {exception_text(error)}", users_frames(error)]
        raise StrategyError("\n".join(filter(None, lines))) from None
