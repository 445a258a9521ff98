"""`compare_rules`: what a house rule is worth, from several rule sets side by side."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, NoReturn

import numpy as np

from yatzy_sim.bots.toolkit import outcomes
from yatzy_sim.bots.view import View
from yatzy_sim.coach.judged_game import ROUNDING
from yatzy_sim.coach.move_values import advice_for
from yatzy_sim.game import engine
from yatzy_sim.game.hands import faces
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules, varied
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.solver.tables import bonus_chances, table_for
from yatzy_sim.solver.values import Regrets, Values
from yatzy_sim.support.arguments import job_count, shared_arguments
from yatzy_sim.support.arrays import Floats, is_list_like
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.runtime import progress_bar
from yatzy_sim.support.statistics import RunningSums, loss_ci95
from yatzy_sim.support.text_tables import NO_FIGURE, Printable, Section, TextTable, interval

MAX_RULE_SETS = 32

# The games that measure the cost of not adapting. Those with saved rolls are far slower to play.
_GAMES, _GAMES_WITH_SAVED_ROLLS, _CHUNKS = 400_000, 20_000, 4
_OPENINGS_SHOWN = 5


@dataclass(frozen=True)
class ChangedOpening:
    """A first roll for which the first rule set's best move is not the best.

    Attributes:
        dice: The roll, such as "2 2 5 5 5". `chance` is the chance of rolling it.
        was: The best move under the first rule set. `now` is the best move under this rule set.
        loss: The expected points that the old move loses, or None if it is no longer legal.
    """

    dice: str
    chance: float
    was: str
    now: str
    loss: float | None


@dataclass(frozen=True)
class RuleSetFigures:
    """One rule set of a comparison.

    Attributes:
        name: The rule set's name, or the values that were varied.
        expected_score: The mean score of optimal play. `difference` is that minus the first rule
            set's.
        bonus_rate: The chance of the bonus in optimal play, or None if the rule set has no bonus.
        openings_changed: For how many different first rolls the best move changes. It is None if
            the rule set has another number of dice. `openings` lists them, the costliest first.
        cost_of_not_adapting: The points a game that are lost by following the first rule set's
            advice, to within `ci95`. It is None if that advice cannot be followed under this rule
            set.
    """

    name: str
    expected_score: float
    difference: float
    bonus_rate: float | None
    openings_changed: int | None
    openings: list[ChangedOpening]
    cost_of_not_adapting: float | None
    ci95: float | None


@dataclass(frozen=True, repr=False)
class RulesComparison(Printable):
    """Rule sets side by side, from `compare_rules`. It prints as the command's text.

    Attributes:
        cards: The figures of each rule set. The others are compared with the first.
    """

    cards: list[RuleSetFigures]

    def as_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return asdict(self)

    def sections(self) -> list[Section]:
        first, *others = self.cards
        header = ["rules", "optimum", "difference", "bonus", "openings changed", "not adapting"]
        rows = [
            [
                one.name,
                f"{one.expected_score:.2f}",
                f"{one.difference:+z.2f}",
                NO_FIGURE if one.bonus_rate is None else f"{one.bonus_rate:.1%}",
                NO_FIGURE if one.openings_changed is None else str(one.openings_changed),
                interval(one.cost_of_not_adapting, one.ci95),
            ]
            for one in self.cards
        ]
        sections: list[Section] = [
            TextTable(header, rows),
            '"Openings changed" counts the different first rolls that have another best move.\n'
            f'"Not adapting" is the points a game that you lose by playing as on {first.name}.',
        ]
        if any(one.cost_of_not_adapting is None for one in others):
            sections[-1] = (
                f"{sections[-1]}\nIt is left out where the rule sets differ too much for that."
            )
        if any(one.bonus_rate is None for one in self.cards):
            sections[-1] = (
                f'{sections[-1]}\n"Bonus" is given only for one column with a simple bonus.'
            )
        for changed in (one for one in others if one.openings):
            rows = [
                [one.dice, one.was, one.now, NO_FIGURE if one.loss is None else f"{one.loss:.2f}"]
                for one in changed.openings[:_OPENINGS_SHOWN]
            ]
            sections.append(f"The openings that change most under {changed.name}:")
            sections.append(TextTable(["first roll", "was", "now", "gain"], rows, text_columns=3))
        return sections


@shared_arguments
def compare_rules(
    cards: Iterable[RulesLike] | RulesLike = None,
    *,
    vary: Mapping[str, Iterable[object]] | None = None,
    jobs: int | None = None,
) -> RulesComparison:
    """Put rule sets side by side, and compare each with the first.

    Args:
        cards: A list of rule sets, each as `load_rules` takes it. With `vary`, one rule set is
            enough.
        vary: A dict from keys of a rules file, such as "bonus.points", to lists of values. Each
            combination of the values makes one more rule set, which is otherwise like the first.

    Returns:
        Each rule set's optimum and bonus rate, the opening moves that change, and what it costs to
        go on playing by the first rule set's advice.

    Raises:
        InputError: A rule set or a value is wrong, or a table is too large to build without
            `solve`.

    Example:
        >>> from yatzy_sim import compare_rules
        >>> cards = compare_rules("yacht", vary={"boxes.yatzy.points": [100]}).cards
        >>> [round(one.expected_score, 1) for one in cards]
        [167.0, 182.0]
    """
    listed: Any = cards if is_list_like(cards) else [cards]
    loaded, jobs = list(map(load_rules, listed)) or [load_rules()], job_count(jobs)
    check_type(vary, Mapping | None, "vary", "a dict from keys to lists of values")
    grid = {key: list(one) if is_list_like(one) else [one] for key, one in (vary or {}).items()}
    count = len(loaded) + (int(np.prod(list(map(len, grid.values())), dtype=float)) if grid else 0)
    if not 2 <= count <= MAX_RULE_SETS:
        raise InputError(f"A comparison takes 2 to {MAX_RULE_SETS} rule sets, not {count:,}.")
    if grid:
        points = (dict(zip(grid, point, strict=True)) for point in product(*grid.values()))
        loaded += [varied(loaded[0], point) for point in points]
    names = [rules.name for rules in loaded]
    loaded = [replace(one, name=one.source) if names.count(one.name) > 1 else one for one in loaded]
    for rules in loaded:  # so that a rule set that cannot be solved is refused before the slow work
        table_for(rules, jobs=jobs)
    return RulesComparison([_figures(loaded[0], rules, jobs) for rules in loaded])


def _figures(first: Rules, rules: Rules, jobs: int) -> RuleSetFigures:
    score = table_for(rules).expected_score
    openings = _changed_openings(first, rules) if rules.dice == first.dice else None
    cost, ci95 = (0.0, 0.0) if rules == first else _cost_of_not_adapting(first, rules, jobs)
    return RuleSetFigures(
        name=rules.name,
        expected_score=score,
        difference=score - table_for(first).expected_score,
        bonus_rate=float(bonus_chances(rules, jobs)[0]) if rules.bonus and not rules.grid else None,
        openings_changed=None if openings is None else len(openings),
        openings=openings or [],
        cost_of_not_adapting=cost,
        ci95=ci95,
    )


def _changed_openings(first: Rules, rules: Rules) -> list[ChangedOpening]:
    openings = []
    for dice, chance in outcomes((), rules).items():
        before, after = (
            {move.move: move for move in advice_for(View.of(dice, rules=one)).values()}
            for one in (first, rules)
        )
        was, now = next(iter(before.values())), next(iter(after.values()))
        loss = after[was.move].loss if was.move in after else None
        if loss is None or loss > ROUNDING:
            openings.append(ChangedOpening(faces(dice), chance, str(was), str(now), loss))
    return sorted(openings, key=lambda one: -one.chance * (one.loss or 0))


def _cost_of_not_adapting(
    first: Rules, rules: Rules, jobs: int
) -> tuple[float | None, float | None]:
    """The mean regret of a player who follows the first rule set's advice, and its 95% interval."""
    has_same_boxes = (rules.dice, rules.boxes) == (first.dice, first.boxes)
    last_turn = len(rules.boxes)
    if not (
        has_same_boxes
        and not (first.grid or rules.grid)
        and np.array_equal(rules.upper_faces, first.upper_faces)
        and all(
            rules.most_rolls_left(turn) <= first.most_rolls_left(turn) for turn in (1, last_turn)
        )
    ):
        return None, None
    player, table = _Unadapted(table_for(first)), table_for(rules)
    size = (_GAMES_WITH_SAVED_ROLLS if first.saved_rolls else _GAMES) // _CHUNKS

    def play(chunk: int) -> Floats:
        regrets = Regrets(table, games := range(chunk * size, (chunk + 1) * size))
        engine.play(rules, [player], 0, np.array(games), [regrets])
        return regrets.sums

    sums = RunningSums(1)
    with (
        progress_bar(f"Playing {rules.name}", size * _CHUNKS, "games") as advance,
        ThreadPoolExecutor(jobs) as threads,
    ):
        try:
            for losses in threads.map(play, range(_CHUNKS)):
                sums.add(losses[None])
                advance(size)
        except _IllegalAdviceError:
            return None, None
    return sums.mean(0), sums.ci95(0, loss_ci95)


class _IllegalAdviceError(Exception):
    """The first rule set's best box may not be used on the other rule set."""


class _Unadapted:
    """A player who makes the moves that would be best under another rule set."""

    def __init__(self, table: Values) -> None:
        self._table = table

    def choose(self, decision: Decision) -> Answer:
        assert decision.cards
        rules, live = self._table.rules, np.zeros(len(decision), np.bool_)
        if rules.extra_yatzy:
            live = decision.cards.card[rules.box_number(str(rules.yatzy_box)), decision.rows] > 0
        at = decision.positions._replace(live=live)
        return self._table.best_holds(at) if decision.kind == "hold" else self._table.best_boxes(at)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        raise _IllegalAdviceError
