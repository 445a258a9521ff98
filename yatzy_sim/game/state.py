"""The state of games in progress: cards, and the decisions that players are asked for."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import NO_BOX, ROLL_COUNTERS_PER_TURN, UNDECIDED, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.scoring import paid_by
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.lazy import lazy

OPEN = -1  # stands for the points of a box that is not filled

DecisionKind = Literal["announce", "hold", "box"]

# For a hold, [row, die] flags on the dice of each sorted hand. For a box, [row] box indices. For an
# announcement, those or `NO_BOX`.
Answer = Bools | Ints


class Standing(NamedTuple):
    """What matters of one player's cards for who wins, with a row for each game."""

    at: Positions
    total: Ints  # with what the bonus and any other terms pay so far


@dataclass(frozen=True, eq=False)
class Cards:
    """A snapshot of one seat's cards and dice in many games.

    The engine makes a new one for every move, so a snapshot never changes. It holds nothing from
    which future dice could be predicted.
    """

    rules: Rules
    numbers: Ints  # of the games
    seat: int
    choice_key: int  # seeds a bot's own random choices
    positions: Positions
    last_roll_counters: Ints  # the next roll's counter is this minus `positions.rolls_left`
    scored: Ints  # everything but the bonus and any other terms
    written: Ints  # [box, game]: shared with later snapshots, so read only the filled boxes

    @classmethod
    def blank(cls, rules: Rules, numbers: Ints, seat: int = 0, choice_key: int = 0) -> "Cards":
        """Empty cards, before the first roll."""
        size = len(numbers)
        return cls(
            rules,
            numbers,
            seat,
            choice_key,
            blank_positions(rules, size),
            last_roll_counters=np.zeros(size, np.uint16),
            scored=np.zeros(size, np.int32),
            written=np.zeros((len(rules.boxes), size), np.int16),
        )

    def moved(self, positions: Positions, last_roll_counters: Ints, scored: Ints) -> "Cards":
        """A copy after a roll or a box. `dataclasses.replace` is too slow to call on every move."""
        same = self.rules, self.numbers, self.seat, self.choice_key
        return Cards(*same, positions, last_roll_counters, scored, self.written)

    @lazy
    def card(self) -> Ints:
        """[box, game]: the points written, and `OPEN` in the other boxes."""
        is_filled = box_flags(self.rules, self.positions.filled).T
        return np.where(is_filled, self.written, np.int16(OPEN))

    def bonus(self) -> Ints:
        """The bonus so far. With columns, it is what all of theirs add to the score."""
        bonuses = paid_by(self.rules.bonus, upper_totals(self.rules, self.positions))
        return bonuses @ self.rules.grid.scoring.times if self.rules.grid else bonuses

    def total(self) -> Ints:
        return self.scored + term_totals(self.rules, self.positions)

    def extra_yatzys(self) -> Ints:
        """The points that extra Yatzys have added."""
        grid, written = self.rules.grid, self._points
        boxes = grid.scoring.weight @ written if grid else written.sum(axis=0, dtype=np.int32)
        return np.asarray(self.scored - boxes)

    def terms(self) -> dict[str, Ints]:
        """With a grid, what each of its `term_names` adds to the score so far."""
        grid = self.rules.grid
        assert grid
        totals = self.column_totals() if grid.multiplied else np.empty((0, 0), np.int32)
        added = [totals[i] - totals[i] // grid.columns[i].times for i in grid.multiplied.values()]
        return dict(zip(grid.term_names, [*self._term_points(), *added], strict=True))

    def column_totals(self) -> Ints:
        """[column, game]: what each column adds to the score so far, without extra Yatzys."""
        grid = self.rules.grid
        assert grid
        weighted = self._points * grid.scoring.weight[:, None]
        totals: Ints = weighted.reshape(len(grid.columns), len(grid.rows), -1).sum(axis=1)
        if not grid.awards:  # those belong to no column
            for term, points in zip(grid.terms, self._term_points(), strict=True):
                totals[term.column] += grid.columns[term.column].times * points
        return totals

    @property
    def _points(self) -> Ints:
        """[box, game]: the points written, and 0 in the open boxes."""
        is_over = self.positions.filled.min() == self.rules.scoring.all_boxes
        return self.written if is_over else self.card.clip(0)

    def _term_points(self) -> Ints:
        from yatzy_sim.game import column_kernels

        assert self.rules.grid
        points = np.empty((len(self.rules.grid.terms), len(self.scored)), np.int32)
        column_kernels.list_terms(self.rules.grid.scoring, self.positions, points)
        return points

    def standing(self, rows: Ints) -> Standing:
        return Standing(take_rows(self.positions, rows), self.total()[rows])


@dataclass(eq=False)
class Decision:
    """A request to one player for a hold or a box in many games, which may differ in turn."""

    rules: Rules
    kind: DecisionKind
    source: Positions
    rows: Ints  # the sorted indices in `source` of the games that need a move
    cards: Cards | None = None  # None where there are only positions, as in exact evaluation
    opponents: tuple[Cards, ...] = ()
    reads: set[str] = field(default_factory=set)  # the fields of the view that the bot has read

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def positions(self) -> Positions:
        """The positions that are asked about."""
        asks_all = len(self) == len(self.source.hand)
        return self.source if asks_all else take_rows(self.source, self.rows)

    @lazy
    def turns(self) -> Ints:
        """[row]: the number of the turn, counted from 1."""
        return filled_counts(self.positions) + np.uint8(1)

    @property
    def rolls_made(self) -> Ints:
        """[row]: how often the dice have been rolled in this turn."""
        assert self.cards
        counters = self.cards.last_roll_counters.take(self.rows)
        return counters % ROLL_COUNTERS_PER_TURN - self.positions.rolls_left

    @property
    def games(self) -> Ints:
        """[row]: the games' numbers."""
        assert self.cards
        return self.cards.numbers.take(self.rows)


def blank_positions(rules: Rules, size: int) -> Positions:
    """The start of so many games."""
    at, grid = Positions.blank(size), rules.grid
    if not grid:
        return at
    at.announced[:] = UNDECIDED if rules.announces else NO_BOX
    filled, upper = (np.zeros((size, len(one)), np.int32) for one in (grid.columns, grid.tallies))
    return at._replace(filled=filled, upper=upper)


def positions_with(rules: Rules, written: Ints) -> Positions:
    """The states of cards that hold `written[row, box]`, which is `OPEN` in the open boxes."""
    at, points = blank_positions(rules, len(written)), written.clip(0)
    is_filled = (written != OPEN).reshape(*at.filled.shape, len(rules.definitions))
    at.filled[:] = is_filled @ (1 << np.arange(len(rules.definitions)))
    if rules.grid:
        at.upper[:] = rules.grid.amounts(points).sum(axis=2).T
    else:
        at.upper[:] = points @ (rules.upper_faces > 0)
    if rules.extra_yatzy:
        at.live[:] = points[:, list(map(rules.boxes.index, rules.yatzy_boxes))].all(axis=1)
    return at


def in_grid_form(rules: Rules, at: Positions) -> Positions:
    """The positions as `rules.as_grid` has them, so that the kernels for columns can read them."""
    if rules.grid:
        return at
    tallies = np.column_stack([at.upper, at.live] if rules.extra_yatzy else [at.upper])
    return at._replace(filled=at.filled.reshape(-1, 1), upper=tallies.astype(np.int32))


def in_own_form(rules: Rules, at: Positions) -> Positions:
    """The reverse of `in_grid_form`."""
    if rules.grid:
        return at
    return at._replace(filled=at.filled.ravel(), upper=at.upper[:, 0].astype(np.int16))


def take_rows(positions: Positions, rows: Ints) -> Positions:
    """A copy of some of the positions."""
    from yatzy_sim.game import kernels

    if positions.filled.ndim > 1:
        return Positions._make(field.take(rows, axis=0) for field in positions)
    taken = Positions._make(np.empty(len(rows), field.dtype) for field in positions)
    kernels.copy_rows(positions, rows, taken)
    return taken


def filled_counts(at: Positions) -> Ints:
    """[row]: how many boxes are filled."""
    return sum_of_columns(np.bitwise_count(at.filled.view(np.uint32)))


def sum_of_columns(figures: Ints) -> Ints:
    """[row]: the sum of [row, column] figures. Those of rules without a grid stay as they are."""
    return np.einsum("ij->i", figures) if figures.ndim > 1 else figures


def full_rows(at: Positions) -> Ints:
    """[row]: a mask of the boxes that are filled, with columns in every one of them."""
    if at.filled.ndim == 1:
        return at.filled
    from yatzy_sim.game import column_kernels

    full = np.empty(len(at.filled), np.int32)
    column_kernels.list_full_rows(at.filled, full)
    return full


def upper_totals(rules: Rules, at: Positions) -> Ints:
    """[row], or with a grid [row, column]: the points in the upper boxes."""
    return at.upper[:, : len(rules.grid.columns)] if rules.grid else at.upper


def term_totals(rules: Rules, at: Positions) -> Ints:
    """[row]: what the bonus and any other terms add to the score so far."""
    if not rules.grid:
        return paid_by(rules.bonus, at.upper)
    from yatzy_sim.game import column_kernels

    points = np.empty(len(at.hand), np.int32)
    column_kernels.add_terms(rules.grid.scoring, at, points)
    return points


def box_options(rules: Rules, at: Positions) -> tuple[Ints, Ints]:
    """For each position: its legal boxes, masked like `filled`, and `variant * hands + hand`.

    The second is its row in `variant_points` with the first two axes flattened. The boxes that may
    still be announced count as legal.
    """
    from yatzy_sim.game import column_kernels, kernels

    legal, indices = np.empty(at.filled.shape, np.int32), np.empty(len(at.hand), np.intp)
    if rules.grid:
        column_kernels.list_options(rules.scoring, rules.grid.scoring, at, legal, indices)
    else:
        kernels.list_options(rules.scoring, at, legal, indices)
    return legal, indices


def box_flags(rules: Rules, masks: Ints) -> Bools:
    """[row, box]: the bits of masks like `filled`."""
    octets = masks.astype("<i4").view(np.uint8).reshape(-1, 4)
    flags = np.unpackbits(octets, axis=1, count=len(rules.definitions), bitorder="little")
    return flags.view(np.bool_).reshape(len(masks), len(rules.boxes))


def announceable(rules: Rules, at: Positions) -> Bools:
    """[row, box]: true if the box may be announced now."""
    if not (rules.grid and rules.announces):
        return np.zeros((len(at.hand), len(rules.boxes)), np.bool_)
    legal = box_flags(rules, box_options(rules, at)[0])
    return np.asarray(legal & rules.grid.announces & (at.announced == UNDECIDED)[:, None])


def announcers(rules: Rules, at: Positions) -> tuple[Bools, Bools]:
    """[row]: true if a box may be announced now, and true if one must be."""
    from yatzy_sim.game import column_kernels

    may, must = np.zeros((2, len(at.hand)), np.bool_)
    if rules.grid:
        column_kernels.find_announcers(rules.scoring, rules.grid.scoring, at, may, must)
    return may, must & may
