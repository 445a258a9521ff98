"""A player's score sheet, and how a game ended."""

from dataclasses import dataclass, replace

from yatzy_sim.analysis.game_file import UNNAMED
from yatzy_sim.analysis.single_game import Step
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN, Cards
from yatzy_sim.interactive.session import Session

_WORST_MOVES = 3
_SMALLEST_SHOWN = 0.05  # a smaller cost would be shown as 0.0


@dataclass(frozen=True)
class Sheet:
    """One player's card in one game."""

    card: dict[str, int]
    upper_total: int
    bonus: int
    extra_yatzy: int
    total: int
    lead: int | None
    """How far the upper total is ahead of the pace for the bonus, until that is settled."""
    pace: str
    """How the bonus stands, in words."""

    @classmethod
    def of(cls, cards: Cards, row: int = 0) -> "Sheet":
        rules, upper, bonus = cards.rules, int(cards.positions.upper[row]), int(cards.bonus()[row])
        written = cards.card[:, row]
        card = {box: int(one) for box, one in zip(rules.boxes, written, strict=True) if one != OPEN}
        extra, total = int(cards.scored[row]) - sum(card.values()), int(cards.total()[row])
        lead = _lead(rules, upper, int(rules.upper_faces[written == OPEN].sum()))
        if lead is None:
            pace = f"bonus of {bonus} earned" if bonus else "bonus out of reach"
        else:
            pace = f"{abs(lead)} {'ahead of' if lead > 0 else 'behind'}" if lead else "on"
            pace += f" pace for {rules.bonus_threshold}"
        return cls(card, upper, bonus, extra, total, lead, pace if rules.bonus_points else "")


def _lead(rules: Rules, upper_total: int, open_faces: int) -> int | None:
    """The points ahead of a pace that shares the threshold out by face: usually three of each."""
    needed = rules.bonus_threshold - upper_total
    if not 0 < needed <= open_faces * rules.dice:
        return None
    return round(rules.bonus_threshold * open_faces / int(rules.upper_faces.sum()) - needed)


@dataclass(frozen=True)
class Result:
    """One player's game. The figures that need the card's table are None without it."""

    name: str
    is_bot: bool
    total: int
    bonus: int
    cost: float | None
    luck: float | None
    """The score, less the optimum, plus the cost of the decisions."""
    worst: list[Step]
    course: list[float]
    """Before the game and after each turn: the expected final score, or else the score so far."""


@dataclass(frozen=True)
class Outcome:
    """A finished game."""

    verdict: str
    best_note: str
    """What became of the best score."""
    optimum: float | None
    results: list[Result]


def outcome_of(session: Session) -> Outcome:
    table = session.game.table
    optimum = table.expected_score if table else None
    results = [_result(session, seat, optimum) for seat in range(len(session.record.seats))]
    return Outcome(_verdict(results), _best_note(session, results), optimum, results)


def _result(session: Session, place: int, optimum: float | None) -> Result:
    seat, game = session.record.seats[place], session.game
    total, bonus = int(game.cards[place].total()[0]), int(game.cards[place].bonus()[0])
    own = _as_spoken([step for step in game.steps if step.seat == place])
    if optimum is None:
        asked = (decision.cards for decision in game.answered if decision.kind == "box")
        totals = [float(cards.total()[0]) for cards in asked if cards and cards.seat == place]
        return Result(seat.name, bool(seat.bot), total, bonus, None, None, [], [*totals, total])
    cost = sum(step.loss or 0 for step in own)
    mistakes = sorted(
        (step for step in own if (step.loss or 0) > _SMALLEST_SHOWN),
        key=lambda step: -(step.loss or 0),
    )
    course = [optimum, *(step.value or 0 for step in own if step.points is not None)]
    luck, worst = total - optimum + cost, mistakes[:_WORST_MOVES]
    return Result(seat.name, bool(seat.bot), total, bonus, cost, luck, worst, course)


def _verdict(results: list[Result]) -> str:
    first, most = results[0], max(result.total for result in results)
    *others, last = (result.name for result in results if result.total == most)
    if not results[1:]:
        return (
            f"{subject(first.name)} scored {first.total}{', with the bonus' * bool(first.bonus)}."
        )
    if others:
        return f"{', '.join(others)} and {last} tie."
    return "You win!" if last.lower() == UNNAMED else f"{last} wins."


def _best_note(session: Session, results: list[Result]) -> str:
    totals = [result.total for result in results if not result.is_bot]
    best = session.record.best_before
    if not totals:
        return ""
    if best is not None and max(totals) <= best:
        return f"Your best is {best}."
    if session.record.helped:
        return "A game with the coach's help sets no best score."
    return f"{max(totals)} is your best score on this card."


def subject(name: str) -> str:
    """A player's name, fit to start a sentence."""
    return name.capitalize() if name == UNNAMED else name


def _as_spoken(steps: list[Step]) -> list[Step]:
    """The steps as a person's moves: to them, stopping early and choosing the box are one."""
    merged: list[Step] = []
    for step in steps:
        if step.points is not None and step.rolls_left:
            stop = merged.pop()
            first, loss = stop if stop.is_mistake else step, (stop.loss or 0) + (step.loss or 0)
            step = replace(step, best=first.best, best_points=first.best_points, loss=loss)
        merged.append(step)
    return merged
