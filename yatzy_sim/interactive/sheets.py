"""A player's card with its sums, as people read it."""

from dataclasses import dataclass

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN, Cards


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
