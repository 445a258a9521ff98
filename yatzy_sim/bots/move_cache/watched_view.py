"""Views that show the position alone, and note the questions that a bot asks about it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from yatzy_sim.bots.move_cache import kernels as questions
from yatzy_sim.bots.move_cache.stand_ins import Asked, BonusNeeded, Open, Options, StandIn, real
from yatzy_sim.bots.view import Notes, View, ViewColumns
from yatzy_sim.bots.views import Views
from yatzy_sim.game.state import Decision
from yatzy_sim.support.lazy import lazy

# The toolkit says which parts of the position it reads, and reads them whole.
_WHOLE = {
    "filled": questions.FILLED,
    "upper": questions.NEEDED,
    "live": questions.LIVE,
    "rolls_left": questions.ROLLS_LEFT,
}


class WatchedColumns(ViewColumns):
    """The views of a decision. Once they are gone through, `trace` has the questions of each."""

    def __init__(self, decision: Decision, asked: Asked, *, stand_ins: bool) -> None:
        """All decisions share one `asked`, since a bot's memo can hold on to a stand-in."""
        super().__init__(Views(replace(decision, cards=None)), Notes())
        self.asked, self.stand_ins, self.trace = asked, stand_ins, bytearray()
        self.boxes = {box: place for place, box in enumerate(self.rules.boxes)}
        self._reads, self._toolkit_reads = decision.reads, set[str]()

    def __iter__(self) -> Iterator[View]:
        asked, trace, toolkit_reads = self.asked, self.trace, self._toolkit_reads
        pays_first_roll = self.rules.scoring.paid_rolls_left >= 0
        for view in self.views_of(WatchedView):
            asked.clear()
            if pays_first_roll:  # the points of the dice then depend on it
                asked[questions.ROLLS_LEFT] = None
            yield view
            while toolkit_reads:
                self._reads.add(part := toolkit_reads.pop())
                asked[_WHOLE[part]] = None
            trace.extend(asked)
            trace.append(questions.END)

    def one_row(self, row: int) -> Decision:
        return replace(super().one_row(row), reads=self._toolkit_reads)


def _noting(field: str, question: int) -> Any:
    read = vars(View)[field].fget

    def note(view: "WatchedView") -> Any:
        view._columns.asked[question] = None
        return read(view)

    return property(note)


def _standing_in(field: str, stand_in_class: type[StandIn]) -> Any:
    read = vars(View)[field].__get__

    def stand_in(view: "WatchedView") -> Any:
        columns = view._columns
        made = stand_in_class(read(view), columns.asked, columns.boxes, vars(view))
        return made if columns.stand_ins else real(made)

    stand_in.__name__ = field
    return lazy(stand_in)


class WatchedView(View):
    """A view that notes what is read from it. The dice always count as read."""

    _columns: WatchedColumns

    rolls_left = _noting("rolls_left", questions.ROLLS_LEFT)
    turn = _noting("turn", questions.TURN)
    upper_room = _noting("upper_room", questions.UPPER_ROOM)
    extra_yatzy_live = _noting("extra_yatzy_live", questions.LIVE)
    open = _standing_in("open", Open)
    options = _standing_in("options", Options)
    bonus_needed = _standing_in("bonus_needed", BonusNeeded)
