"""A player's card, and how a game ended."""

from dataclasses import dataclass, replace

from yatzy_sim.coach.game_file import UNNAMED
from yatzy_sim.coach.judged_game import JudgedGame, PlayedMove
from yatzy_sim.game.moves import Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN, Cards, upper_totals
from yatzy_sim.play.best_scores import best_score
from yatzy_sim.play.session import Session
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import kind_of
from yatzy_sim.support.text import plain_name

_WORST_MOVES = 3
_SMALLEST_SHOWN = 0.05  # a smaller cost would be shown as 0.0


@dataclass(frozen=True)
class ShownCard:
    """One player's card in one game."""

    card: dict[str, int]
    upper_total: int
    bonus: int
    extra_yatzy: int
    total: int
    lead: int | None  # points ahead of the pace for the bonus; None once it is won or lost
    pace: str  # the same in words

    @classmethod
    def of(cls, cards: Cards, row: int = 0) -> "ShownCard":
        rules, bonus, written = cards.rules, int(cards.bonus()[row]), cards.card[:, row]
        card = {box: int(one) for box, one in zip(rules.boxes, written, strict=True) if one != OPEN}
        upper = int(upper_totals(rules, cards.positions)[row].sum())
        extra, total = int(cards.extra_yatzys()[row]), int(cards.total()[row])
        if rules.grid or not rules.bonus:
            return cls(card, upper, bonus, extra, total, None, "")
        goal = next((threshold for threshold, _ in rules.bonus if threshold > upper), 0)
        lead = _lead(rules, goal, upper, int(rules.upper_faces[written == OPEN].sum()))
        if lead is None:
            pace = f"bonus of {bonus} earned" if bonus else "bonus out of reach"
        elif lead:
            pace = f"{abs(lead)} {'ahead of' if lead > 0 else 'behind'} pace for {goal}"
        else:
            pace = f"on pace for {goal}"
        return cls(card, upper, bonus, extra, total, lead, pace)


def _lead(rules: Rules, goal: int, upper_total: int, open_faces: int) -> int | None:
    """The points ahead of an even pace for a threshold, which is often three dice of each face."""
    needed = goal - upper_total
    if not 0 < needed <= open_faces * rules.dice:
        return None
    return round(goal * open_faces / int(rules.upper_faces.sum()) - needed)


@dataclass(frozen=True)
class Result:
    """One player's game. `cost` and `luck` are None if the rules have no values."""

    name: str
    is_bot: bool
    total: int
    bonus: int
    cost: float | None
    luck: float | None  # the score, minus the optimum, plus the cost of the moves
    worst: list[PlayedMove]
    # The expected final score before the game and after each turn, or without values the score.
    course: list[float]


@dataclass(frozen=True)
class Outcome:
    """A finished game."""

    verdict: str
    best_note: str  # a sentence or two about each person's best score
    optimum: float | None  # with learned values, what those expect of their own play
    results: list[Result]
    values: ValuesKind | None


def outcome_of(session: Session) -> Outcome:
    values = session.game.values
    optimum = values.expected_score if values else None
    results = [_result(session, seat, optimum) for seat in range(len(session.record.seats))]
    return Outcome(
        _verdict(results), _best_note(session, results), optimum, results, kind_of(values)
    )


def _result(session: Session, seat: int, optimum: float | None) -> Result:
    player, game = session.record.seats[seat], session.game
    total, bonus = int(game.cards[seat].total()[0]), int(game.cards[seat].bonus()[0])
    facts = player.name, bool(player.bot), total, bonus
    if optimum is None:
        asked = (decision.cards for decision in game.answered if decision.kind == "box")
        totals = [float(cards.total()[0]) for cards in asked if cards and cards.seat == seat]
        return Result(*facts, cost=None, luck=None, worst=[], course=[*totals, total])
    own = [played for played in game.played if played.seat == seat]
    cost, mistakes = sum(played.loss or 0 for played in own), worst_moves(game, seat)
    course = [optimum, *(played.value or 0 for played in own if isinstance(played.choice, Score))]
    return Result(*facts, cost, total - optimum + cost, mistakes[:_WORST_MOVES], course)


def _verdict(results: list[Result]) -> str:
    if len(results) == 1:
        return score_sentence(results[0])
    most = max(result.total for result in results)
    *others, last = (result.name for result in results if result.total == most)
    if others:
        return f"{', '.join(others)} and {last} tie."
    return "You win!" if last.lower() == UNNAMED else f"{last} wins."


def _best_note(session: Session, results: list[Result]) -> str:
    people, sentences = [result for result in results if not result.is_bot], []
    for person in people:
        best, kinds = best_score(session.rules, person.name), session.record.helps.get(person.name)
        is_you = len(people) == 1 or plain_name(person.name) == UNNAMED
        whose = "your" if is_you else f"{person.name}'s"
        if best == person.total and not kinds:
            sentences.append(f"{best} is {whose} best score under these rules.")
        elif best is not None:
            sentences.append(f"{'Your' if is_you else whose} best is {best}.")
        if kinds:
            sentences.append(
                f"{subject(person.name)} used {' and '.join(kinds)}, which sets no best score."
            )
    return " ".join(sentences)


def last_box(game: JudgedGame, seat: int) -> tuple[PlayedMove, int] | None:
    """The move that ended a player's last turn, and the points that an extra Yatzy added to it."""
    for played, asked in zip(game.played[::-1], game.answered[::-1], strict=True):
        if played.seat == seat and isinstance(played.choice, Score) and asked.cards:
            return played, int(game.cards[seat].extra_yatzys()[0] - asked.cards.extra_yatzys()[0])
    return None


def score_sentence(result: Result) -> str:
    bonus = ", with the bonus" if result.bonus > 0 else ""
    return f"{subject(result.name)} scored {result.total}{bonus}."


def subject(name: str) -> str:
    """A player's name as the first word of a sentence."""
    return name.capitalize() if name == UNNAMED else name


def worst_moves(game: JudgedGame, seat: int) -> list[PlayedMove]:
    """A player's mistakes, the costliest first. A gamble that is best for the win is not one."""
    merged: list[PlayedMove] = []
    for index, played in enumerate(game.played):
        if played.seat != seat:
            continue
        if game.is_gamble(index):
            played = replace(played, best_choice=played.choice, loss=0.0)
        # To a person, stopping is no move.
        if isinstance(played.choice, Score) and played.rolls_left:
            stop = merged.pop()
            best = stop.best_choice if stop.loses_points else played.best_choice
            played = replace(played, best_choice=best, loss=(stop.loss or 0) + (played.loss or 0))
        merged.append(played)
    mistakes = [played for played in merged if (played.loss or 0) > _SMALLEST_SHOWN]
    return sorted(mistakes, key=lambda played: -(played.loss or 0))
