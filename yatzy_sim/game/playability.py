"""Rules that are each well written, but cannot be played together."""

from collections.abc import Iterator

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.limits import MAX_POINTS
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.text import plain_name

Problems = Iterator[tuple[str, str]]


def contradictions(rules: Rules) -> Problems:
    """The key and the problem of each."""
    for find in (_in_scores, _in_turns, _in_yatzys, _in_labels):
        yield from find(rules)


def _in_scores(rules: Rules) -> Problems:
    faces, hands = [box.face for box in rules.definitions if box.face], hands_of(rules.dice)
    for box in rules.definitions:
        key = f"boxes.{box.name}"
        if faces.count(box.face) > 1:
            yield f"{key}.face", f"Another box counts the {box.face}s too."
        if not box.scores(hands).any():
            yield (
                key,
                f"It can never score: {rules.dice} dice cannot show {' or '.join(box.needs)}.",
            )
        jokers = {False, rules.joker != "none"}
        most = max(box.scores(hands, joker=joker, first_roll=True).max() for joker in jokers)
        if most > MAX_POINTS:
            yield f"{key}.points", f"It could pay {most:,}, and the limit is {MAX_POINTS:,}."
        if box.first_roll and rules.saved_rolls:
            yield (
                f"{key}.first_roll",
                "It cannot go with `saved_rolls`, where the rolls left do not tell a first roll.",
            )
    if rules.bonus_threshold > (room := sum(faces) * rules.dice):
        yield (
            "bonus.threshold",
            f"{rules.bonus_threshold} is out of reach: the upper boxes hold {room} at most.",
        )


def _in_turns(rules: Rules) -> Problems:
    in_order = sorted(rules.definitions, key=lambda box: 0 if rules.forced_order else box.from_turn)
    for turn, box in enumerate(in_order, 1):
        if box.from_turn > turn:
            why = "the forced order comes to it" if rules.forced_order else "no other box is left"
            yield (
                f"boxes.{box.name}.from_turn",
                f"No box would be open in turn {turn}: {why}, and it waits for {box.from_turn}.",
            )


def _in_yatzys(rules: Rules) -> Problems:
    alike = [box.name for box in rules.definitions if box.needs_all_alike(rules.dice)]
    for key, used in (("joker", rules.joker != "none"), ("extra_yatzy", rules.extra_yatzy)):
        if used and not alike:
            yield key, f'This rule takes a box that needs "{rules.dice} alike".'
        if used and alike[1:] and "yatzy" not in alike:
            yield key, f"{' and '.join(alike)} need all dice alike. Name the one meant `yatzy`."


def _in_labels(rules: Rules) -> Problems:
    taken = {name: name for name in rules.boxes}
    for box, label in rules.labels:
        if (other := taken.setdefault(plain_name(label), box)) != box:
            yield f"boxes.{box}.label", f"{label!r} could not be told from {other}."
