"""What a box can need of the dice: reading it, and the ways in which a hand meets it."""

import re

from yatzy_sim.game.hands import FACES, Dice, Hands
from yatzy_sim.game.limits import MAX_DICE

ANYTHING = "anything"
EXACTLY = "exactly "
NEED_EXAMPLES = (
    '"3 alike", "exactly 4 alike", "3+2 alike", "1-2-3-4-5", "4 in a row", "total 13", '
    '"total 25 or more" or "anything"'
)


def read_need(text: str) -> str | None:
    """The standard spelling of what a box needs, or None if `text` says no such thing."""
    packed = re.sub(r"[\s_,-]+", "", text.lower())
    if packed == ANYTHING:
        return ANYTHING
    if found := re.fullmatch(r"(exactly)?([1-9](?:\+[1-9])*)alike|([1-9](?:\+[1-9])+)", packed):
        groups = "+".join(sorted((found[2] or found[3]).split("+"), reverse=True))
        return f"{EXACTLY if found[1] else ''}{groups} alike"
    if found := re.fullmatch(r"([1-9])inarow", packed):
        return f"{found[1]} in a row"
    total = r"\s*total\s*([0-9]{1,3})(?:\s*or\s*(more|less))?\s*"
    if found := re.fullmatch(total, text.lower().replace("_", " ")):
        return f"total {int(found[1])}{f' or {found[2]}' if found[2] else ''}"
    if re.fullmatch(r"[1-6]{2,}", packed):
        return "-".join(sorted(packed))
    return None


def other_reading(text: str) -> str | None:
    """A warning about a need of two faces that looks like a range or a total, such as "1-5"."""
    found = re.fullmatch(r"\s*([1-6])(\s*-\s*)?([1-6])\s*", text)
    if not found:
        return None
    first, last = int(found[1]), int(found[3])
    if not found[2] and int(found[0]) <= 6 * MAX_DICE:
        other = f'For a total, write "total {found[0].strip()}"'
    elif found[2] and abs(last - first) > 1:
        run = range(min(first, last), max(first, last) + 1)
        other = f'For every face between them, write "{"-".join(map(str, run))}"'
    else:
        return None
    return (
        f'"{text}" is read as two dice, a {first} and a {last}. {other}. '
        f'If two dice are meant, write "{first},{last}".'
    )


def ways_to_meet(need: str, hands: Hands, shared_faces: bool) -> set[Dice]:
    """Every set of dice, no larger than a hand, that meets a need with none to spare."""
    ways: set[Dice] = {()}
    if need.startswith("total "):
        total = int(need.split()[1])
        lowest = 0 if need.endswith("less") else total
        highest = 6 * hands.dice if need.endswith("more") else total
        ways = {hand for hand in hands.hands if lowest <= sum(hand) <= highest}
    elif need.endswith(" in a row"):
        length = int(need[0])
        ways = {FACES[first : first + length] for first in range(7 - length)}
    elif need.endswith(" alike"):
        for size in map(int, need.split()[-2].split("+")):
            ways = {
                tuple(sorted(way + (face,) * size))
                for way in ways
                for face in FACES
                if len(way) + size <= hands.dice and (shared_faces or face not in way)
            }
    elif need != ANYTHING:
        ways = {tuple(map(int, need.split("-")))}
    return {way for way in ways if len(way) <= hands.dice}
