"""Finding the cards in the cells of a log. The header says which of three shapes it has."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from yatzy_sim.analysis.scores.cells import EMPTY, Cells, read_cells
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.text import is_printable, listed, plain_name

MAX_PLAYERS = 256

# The items of a card are its boxes, followed by these sums.
SUMS = ("total", "upper total", "bonus", "extra Yatzys")
TOTAL, UPPER, BONUS, EXTRA = range(-len(SUMS), 0)
NO_GAME = -1

SHAPES = """\
A log of scores is a CSV file in one of these shapes:

  A column of totals   A row for each player and game,   A row for each box
  for each player      with a total or each box

  date,Anna,Erik       game,player,total                 game,player,box,points
  2026-01-09,231,198   1,Anna,231                        1,Anna,ones,3"""

_WORDS = {
    "game": "game game_no game_nr game_number game_id game_# round match no nr # date day time "
    "timestamp datetime when played week month year",
    "player": "player player_name name who bot strategy",
    "box": "box category",
    "total": "total grand_total total_score total_points final_score score points pts result value",
    "upper total": "upper upper_total upper_sum upper_subtotal",
    "bonus": "bonus upper_bonus",
    "extra Yatzys": "extra_yatzy extra_yatzys yatzy_bonus yahtzee_bonus bonus_yahtzee",
    "sum": "sum subtotal lower lower_total average avg mean median best wins totals",
    "note": "note notes comment comments remarks winner place location rank id index",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_TOP_ROWS = 100  # that may come before the scores
_MOST_UNKNOWN = 100  # rows with an unknown box that are reported
_LEAST_SERIAL_DATE = 20_000  # a spreadsheet may save a date as its number of days since 1900
_IGNORED, _UNKNOWN = -len(SUMS) - 1, -len(SUMS) - 2


class Problem(NamedTuple):
    """Something that is wrong in a row of a log."""

    row: int  # as the spreadsheet numbers it
    player: str
    kind: str
    message: str


class Log(NamedTuple):
    """The cards of a log, as they are written."""

    cells: Cells
    names: list[str]
    players: Ints  # [card]: an index in `names`
    games: Ints  # [card]: the same for the cards of one game, or `NO_GAME`
    codes: Ints  # [card, item]
    rows: Ints  # [card, item]: where it is written, or 0
    problems: list[Problem]


def read_log(path: Path, rules: Rules) -> Log:
    return _Reader(path, rules).log()


def refuse(path: Path, reason: str) -> NoReturn:
    raise InputError(f"{path}: {reason}\n\n{SHAPES}")


def _role(text: str) -> str:
    return _ROLES.get(plain_name(text.rstrip(".:")), "")


class _Reader:
    def __init__(self, path: Path, rules: Rules) -> None:
        self._path, self._rules, self._cells = path, rules, read_cells(path)
        self._problems: list[Problem] = []
        codes, texts = self._cells.codes, self._cells.texts
        top = self._header_row()
        self._titles = [texts[code] for code in codes[top]]
        is_data = codes.any(axis=1) & (codes != codes[top]).any(axis=1)
        self._rows = top + 1 + np.flatnonzero(is_data[top + 1 :])
        self._codes = codes[self._rows]
        self._roles = [_role(title) for title in self._titles]
        self._items = np.array(list(map(self._item, texts)))  # [code]

    def log(self) -> Log:
        roles, used = self._roles, np.flatnonzero(self._codes.any(axis=0)).tolist()
        for column in used:
            if not roles[column] and self._item(self._titles[column]) < 0:
                if self._is_mostly(column, self._items >= 0):
                    roles[column] = "box"
                elif column == used[0] and self._is_label(column):
                    roles[column] = "game"
        if "box" in roles:
            return self._by_box(used)
        is_sum = self._cells.flags(lambda text: _role(text) in ("sum", "total"))
        is_extreme = self._cells.flags(lambda text: plain_name(text) in ("max", "min"))
        games, players = (self._codes[:, self._columns(role)] for role in ("game", "player"))
        is_game = ~np.hstack([(is_sum | is_extreme)[games], is_sum[players]]).any(axis=1)
        self._rows, self._codes = self._rows[is_game], self._codes[is_game]
        return self._by_player() if "player" in roles else self._by_game(used)

    def _by_game(self, used: Sequence[int]) -> Log:
        """A column of totals for each player."""
        if sum(self._item(title) >= 0 for title in self._titles) > 2:
            refuse(self._path, 'It has a column for each box, but no column "player".')
        rows, players, codes = self._under_players(used)
        return self._cards(rows, players, np.full(len(rows), TOTAL), codes, rows, rows)

    def _by_player(self) -> Log:
        """A row for each player and game."""
        items = {self._item(title): column for column, title in enumerate(self._titles)}
        boxes = [item for title in self._titles if (item := self._item(title)) >= 0]
        if not boxes and "sum" in (titles := list(map(plain_name, self._titles))):
            items.setdefault(TOTAL, titles.index("sum"))  # beside boxes, it may be a subtotal
        if missing := [box for index, box in enumerate(self._rules.boxes) if index not in boxes]:
            if boxes:
                labels = listed(map(self._rules.label, missing))
                refuse(self._path, f"It has no column for {labels}. For other rules, give --rules.")
            if TOTAL not in items:
                refuse(self._path, 'It has a column "player", but no "total" and no boxes.')
        if len(set(boxes)) < len(boxes):
            refuse(self._path, "It has two columns for one box.")
        wanted = np.array([item for item in items if item > _IGNORED])
        rows, which = np.nonzero(block := self._codes[:, [items[item] for item in wanted]])
        players = self._codes[rows, self._roles.index("player")]
        entries = rows, players, wanted[which], block[rows, which]
        return self._cards(*entries, self._game_keys()[rows], rows)

    def _by_box(self, used: Sequence[int]) -> Log:
        """A row for each box, with the points in one column or in a column for each player."""
        names, keys = self._codes[:, self._roles.index("box")], self._game_keys()
        if "player" not in self._roles:
            rows, players, codes = self._under_players(used)
            keys = keys.clip(0)
        elif "total" in self._roles:
            rows = np.flatnonzero(points := self._codes[:, self._roles.index("total")])
            players, codes = self._filled_down(self._roles.index("player"))[rows], points[rows]
        else:
            refuse(self._path, 'It has the columns "player" and "box", but no "points".')
        items, boxes = self._items[names[rows]], list(map(self._rules.label, self._rules.boxes))
        for index in np.flatnonzero(items == _UNKNOWN)[:_MOST_UNKNOWN]:
            name, player = (self._cells.texts[one] for one in (names[rows[index]], players[index]))
            row, message = int(self._rows[rows[index]]) + 1, unknown("box", name, boxes)
            self._problems.append(Problem(row, player, "unreadable", message))
        known = items > _IGNORED
        rows, players, items, codes = rows[known], players[known], items[known], codes[known]
        # A box that comes again starts another card, and a sum belongs to the card before it.
        whose = pd.DataFrame({"key": keys[rows], "player": self._same_names()[players]})
        times = whose.groupby(["key", "player", items]).cumcount()
        before = times.where(items >= 0).groupby([whose["key"], whose["player"]]).ffill()
        return self._cards(rows, players, items, codes, keys[rows], before.fillna(times).to_numpy())

    def _cards(
        self, rows: Ints, players: Ints, items: Ints, codes: Ints, keys: Ints, apart: Ints
    ) -> Log:
        """Gather entries into cards. `apart` tells apart a player's cards that have one key."""
        texts, players = self._cells.texts, self._same_names()[players]
        if not len(rows):
            refuse(self._path, "It has no scores.")
        if EMPTY in players:
            row = self._rows[rows[players == EMPTY][0]] + 1
            refuse(self._path, f"Row {row} has points, but no player.")
        entries = pd.DataFrame({"key": keys, "player": players, "apart": apart})
        card_of = entries.groupby(["key", "player", "apart"], sort=False).ngroup().to_numpy()
        cards = entries.iloc[np.unique(card_of, return_index=True)[1]]
        whose, named = pd.factorize(cards["player"])
        if len(named) > MAX_PLAYERS:
            raise InputError(
                f"{self._path} has {len(named):,} players, and the limit is {MAX_PLAYERS}."
            )
        if odd := [
            texts[code] for code in named if len(texts[code]) > 100 or not is_printable(texts[code])
        ]:
            refuse(self._path, f"{quote(odd[0])} cannot be the name of a player.")
        written, where = np.zeros((2, len(cards), len(self._rules.boxes) + len(SUMS)), np.int32)
        written[card_of, items], where[card_of, items] = codes, self._rows[rows] + 1
        names = [texts[code] for code in named]
        return Log(self._cells, names, whose, _games(cards), written, where, self._problems)

    def _under_players(self, used: Sequence[int]) -> tuple[Ints, Ints, Ints]:
        """The row, the player and the code of each cell in the columns that are people's."""
        titles, is_text = self._titles, self._cells.is_text
        columns = [column for column in used if not self._roles[column]]
        columns = columns or [column for column in self._columns("total") if column in used]
        while len(columns) > 2 and np.isnan(self._cells.numbers[self._codes[:, columns[-1]]]).all():
            columns.pop()  # remarks
        for column in columns:
            if not titles[column]:
                refuse(self._path, f"Column {column + 1} has no title.")
            if self._is_mostly(column, is_text):
                advice = 'Call it "player", "game" or "notes".'
                refuse(self._path, f"The column {quote(titles[column])} has text. {advice}")
        if len({plain_name(titles[column]) for column in columns}) < len(columns):
            refuse(self._path, "Two columns have the same name.")
        block = self._codes[:, columns]
        if len(others := np.flatnonzero(is_text[block].sum(axis=1) > max(1, len(columns) - 1))):
            refuse(self._path, f"Row {self._rows[others[0]] + 1} is like another header.")
        rows, which = np.nonzero(block)
        names = np.array([self._cells.texts.index(titles[column]) for column in columns], int)
        return rows, names[which], block[rows, which]

    def _header_row(self) -> int:
        """The fullest row of text before the first numbers, so that a title is passed over."""
        codes = self._cells.codes[:_TOP_ROWS]
        has_numbers = ~np.isnan(self._cells.numbers[codes]).all(axis=1)
        sizes = self._cells.is_text[codes].sum(axis=1) * ~has_numbers
        widest = np.count_nonzero(codes, axis=1).max(initial=0)
        for row in np.flatnonzero(has_numbers).tolist():
            if row and 2 * sizes[:row].max() >= widest:
                return row - 1 - int(sizes[:row][::-1].argmax())
        refuse(self._path, "It has no header with scores below it.")

    def _item(self, text: str) -> int:
        """The box or the sum that a text names."""
        if (box := self._rules.box_indexes.get(plain_name(text.rstrip(":")))) is not None:
            return box
        role = _role(text)
        return SUMS.index(role) - len(SUMS) if role in SUMS else _IGNORED if role else _UNKNOWN

    def _is_label(self, column: int) -> bool:
        """True for a column of dates, or one that counts the games."""
        codes = self._codes[:, column]
        numbers = self._cells.numbers[codes[codes != EMPTY]]
        is_dated = self._cells.is_text & self._cells.flags(re.compile(r"\d").search)
        counts = (
            numbers[0] in (0, 1) and np.isin(np.diff(numbers[~np.isnan(numbers)]), (0, 1)).all()
        )
        is_serial = (numbers > _LEAST_SERIAL_DATE).all()
        return bool(
            not self._titles[column] or counts or is_serial or self._is_mostly(column, is_dated)
        )

    def _is_mostly(self, column: int, flags: Bools) -> bool:
        codes = self._codes[:, column]
        return bool(2 * np.count_nonzero(flags[codes]) > np.count_nonzero(codes))

    def _columns(self, role: str) -> list[int]:
        return [column for column, own in enumerate(self._roles) if own == role]

    def _filled_down(self, column: int) -> Ints:
        """A column's codes. An empty cell repeats the one above, as merged cells are saved."""
        codes = self._codes[:, column]
        return np.asarray(codes[np.maximum.accumulate(np.arange(len(codes)) * (codes != EMPTY))])

    def _game_keys(self) -> Ints:
        """[row]: a number for what its game's columns say."""
        if not (columns := self._columns("game")):
            return np.full(len(self._rows), NO_GAME)
        labels = pd.DataFrame({column: self._filled_down(column) for column in columns})
        return labels.groupby(columns, sort=False).ngroup().to_numpy()

    def _same_names(self) -> Ints:
        """[code]: the first code with that name, in any letter case."""
        first: dict[str, int] = {}
        names = (plain_name(text.rstrip(".:")) for text in self._cells.texts)
        return np.array([first.setdefault(name, code) for code, name in enumerate(names)])


def _games(cards: pd.DataFrame) -> Ints:
    """[card]: its game. Several games may have one key, such as a date, if all play in each."""
    own = cards.groupby(["key", "player"])["apart"]
    counts = own.transform("size").groupby(cards["key"])
    is_clear = (counts.transform("min") == counts.transform("max")) & (cards["key"] != NO_GAME)
    games = cards.groupby([cards["key"], own.cumcount()], sort=False).ngroup()
    return np.where(is_clear, games, NO_GAME)
