"""Describing in words what a box needs and what it scores."""

import re

from yatzy_sim.game.scoring import ANYTHING, Box

# The words of a rules file, and the same for people who have never seen one.
_PLAIN_WORDS = {
    r"(?<![+\d])2\+2 alike": "two pairs",
    r"(?<![+\d])2\+2\+2 alike": "three pairs",
    r"(?<![+\d])(\d)\+(\d) alike": r"\1 of one face and \2 of another",
    r"only (\d),(\d)(?!,)": r"only \1s and \2s",
    "anything": "any dice",
    "used dice": "the sum of those dice",
    "all dice": "the sum of all the dice",
}


def box_rule(box: Box) -> str:
    """What a box needs and scores, in one line."""
    if box.face:
        late = f", from turn {box.from_turn}" if box.from_turn > 1 else ""
        return f"Scores the sum of the {box.face}s{late}."
    needs, payment = needs_text(box), payment_text(box)
    for terse, plain in _PLAIN_WORDS.items():
        needs, payment = (re.sub(terse, plain, words) for words in (needs, payment))
    return f"{'Takes' if box.needs == (ANYTHING,) else 'Needs'} {needs}. Scores {payment}."


def needs_text(box: Box) -> str:
    parts = [" or ".join(box.needs) or ANYTHING]
    if box.shared_faces:
        parts.append("faces may repeat")
    if box.from_turn > 1:
        parts.append(f"from turn {box.from_turn}")
    return ", ".join(parts)


def payment_text(box: Box) -> str:
    if box.face:
        return f"the {box.face}s"
    points = str(box.points).replace("used", "all") if box.needs == (ANYTHING,) else box.points
    more = {"first": box.first_roll, "second": box.second_roll}
    rolls = (f"{extra} more on the {roll} roll" for roll, extra in more.items() if extra)
    return ", ".join([str(points), *rolls])
