"""Describing a rule set in words, as `yatzy-sim rules` prints it."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from yatzy_sim.game.hands import faces
from yatzy_sim.game.limits import USUAL_ROLLS
from yatzy_sim.game.scoring import ANYTHING, Box
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Section, TextTable

if TYPE_CHECKING:
    from yatzy_sim.game.rules import Rules

JOKERS = {
    "forced": "must go in the upper box of its face if that is open; else in any open lower box, "
    "which pays in full; else in an upper box, for zero",
    "free": "may go in any open box, and a lower box pays in full "
    "if the upper box of its face is filled",
}

# The words of a rules file, and the same for people who have never seen one.
_PLAIN_WORDS = {
    r"(?<![+\d])2\+2 alike": "two pairs",
    r"(?<![+\d])2\+2\+2 alike": "three pairs",
    r"(?<![+\d])(\d)\+(\d) alike": r"\1 of one face and \2 of another",
    "anything": "any dice",
    "used dice": "the sum of those dice",
    "all dice": "the sum of all the dice",
}


def rules_summary(rules: "Rules") -> str:
    """The rules in one line."""
    specials = {
        f"{counted(rules.rolls, 'roll')} a turn": rules.rolls != USUAL_ROLLS,
        "forced order": rules.forced_order,
        "saved rolls": rules.saved_rolls,
        "extra Yatzys": rules.extra_yatzy,
        f"{rules.joker} joker": rules.joker != "none",
    }
    bonus = "no bonus"
    if rules.bonus_points:
        bonus = f"bonus {rules.bonus_points} at {rules.bonus_threshold}"
    size = [counted(rules.dice, "die", "dice"), counted(len(rules.boxes), "box", "boxes")]
    return ", ".join([*size, bonus, *(name for name, used in specials.items() if used)])


def box_label(rules: "Rules", name: str) -> str:
    """A box's label, or else its name as a score sheet prints it, such as "Three of a kind"."""
    label = " ".join("Yatzy" if word == "yatzy" else word for word in name.split("_"))
    return rules.label(name, label[:1].upper() + label[1:])


def box_rule(box: Box) -> str:
    """What a box needs and scores, in one line."""
    if box.face:
        late = f", from turn {box.from_turn}" if box.from_turn > 1 else ""
        return f"Scores the sum of the {box.face}s{late}."
    needs, payment = _needs(box), _payment(box)
    for terse, plain in _PLAIN_WORDS.items():
        needs, payment = (re.sub(terse, plain, words) for words in (needs, payment))
    return f"{'Takes' if box.needs == (ANYTHING,) else 'Needs'} {needs}. Scores {payment}."


def rules_sections(rules: "Rules") -> list[Section]:
    """The rules in full: a summary, a table of the boxes, and notes on how turns are played."""
    rows = []
    for box, points in zip(rules.definitions, rules.scoring.points[-2].T, strict=True):
        best = f"{points.max()} for {faces(rules.hands[points.argmax()])}"
        label = rules.label(box.name)
        title = label if label == box.name else f"{label} ({box.name})"
        rows.append([title, _needs(box), _payment(box), best])
    table = TextTable(["box", "needs", "scores", "at best"], rows, text_columns=4)
    notes = [textwrap.fill(note, 79) for note in rules_notes(rules, rules.label)]
    return [f"{rules.name}: {rules_summary(rules)}", table, "\n".join(notes)]


def _needs(box: Box) -> str:
    parts = [" or ".join(box.needs) or ANYTHING]
    if box.shared_faces:
        parts.append("faces may repeat")
    if box.from_turn > 1:
        parts.append(f"from turn {box.from_turn}")
    return ", ".join(parts)


def _payment(box: Box) -> str:
    if box.face:
        return f"the {box.face}s"
    points = str(box.points).replace("used", "all") if box.needs == (ANYTHING,) else box.points
    return f"{points}, {box.first_roll} more on the first roll" if box.first_roll else str(points)


def rules_notes(rules: "Rules", label_of: Callable[[str], str]) -> Iterator[str]:
    """How turns are played, in sentences."""
    rolls, yatzy = counted(rules.rolls, "roll"), label_of(rules.yatzy_box or "")
    yield f"A turn has {rolls}, and fills one box, for zero if the dice do not fit."
    if rules.saved_rolls:
        yield "Rolls that are not used are saved for later turns."
    if rules.forced_order:
        yield "The boxes are filled from top to bottom."
    if rules.bonus_points:
        yield f"An upper total of {rules.bonus_threshold} earns a bonus of {rules.bonus_points}."
    if rules.extra_yatzy:
        yield f"Once {yatzy} has scored, each further Yatzy earns {rules.extra_yatzy} points."
    if rules.joker in JOKERS:
        yield f"Once {yatzy} is filled, a Yatzy is a joker. It {JOKERS[rules.joker]}."
