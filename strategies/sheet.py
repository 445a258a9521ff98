"""A bot that follows a cheat sheet, so that it can be written without programming."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, CheatSheet, Ints, Rules, Views, load_sheet


class Sheet(BatchStrategy):
    """Follow the rules in a cheat sheet's file, which `guide` writes and people can edit."""

    file: Path

    revision: ClassVar[int] = 1
    batch_size: ClassVar[int] = 120_000

    def choose_holds(self, views: Views) -> Bools:
        return self._sheet_for(views.rules).holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return self._sheet_for(views.rules).boxes(views)

    @cached_property
    def _sheet_for(self) -> Callable[[Rules], CheatSheet]:
        return cache(partial(load_sheet, self.file))
