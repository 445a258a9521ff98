"""Describing a rule set in words, as `yatzy-sim rules` prints it."""

import textwrap
from collections.abc import Iterator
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
    return f"Needs {_needs(box)}. Scores {_payment(box)}."


def rules_sections(rules: "Rules") -> list[Section]:
    """The rules in full: a summary, a table of the boxes, and notes on how turns are played."""
    rows = []
    for box, points in zip(rules.definitions, rules.scoring.points[-2].T, strict=True):
        best = f"{points.max()} for {faces(rules.hands[points.argmax()])}"
        label = rules.label(box.name)
        title = label if label == box.name else f"{label} ({box.name})"
        rows.append([title, _needs(box), _payment(box), best])
    table = TextTable(["box", "needs", "scores", "at best"], rows, text_columns=4)
    notes = [textwrap.fill(note, 79) for note in _notes(rules)]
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


def _notes(rules: "Rules") -> Iterator[str]:
    rolls, yatzy = counted(rules.rolls, "roll"), rules.label(rules.yatzy_box or "")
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
