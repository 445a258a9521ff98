"""What a person sees of their game. A screen fits 80 by 24 on every built-in card."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import click

from yatzy_sim.bots.view import View
from yatzy_sim.game.hands import faces
from yatzy_sim.game.rules import Rules
from yatzy_sim.interactive.session import Outcome
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import TextTable

_WORST_MOVES = 3
_PACE_WIDTH = len("10 ahead of pace for 63")


def turn_screen(view: View, roll: int, best: int | None) -> str:
    rules = view.rules
    title = f"{rules.name}   Round {view.turn} of {len(rules.boxes)}   Score {view.total}"
    dice = " ".join(click.style(f" {die} ", bold=True, reverse=True) for die in view.dice)
    return "\n".join(
        [
            click.style(title + ("" if best is None else f"   Best {best}"), bold=True),
            "",
            *_card_lines(view),
            "",
            f"Roll {roll}:  {dice}   {counted(view.rolls_left, 'roll')} left",
        ]
    )


def all_cards(
    rules: Rules, names: Sequence[str], cards: Sequence[Mapping[str, int]], totals: Sequence[int]
) -> str:
    rows = [[rules.label(box), *(str(card.get(box, "")) for card in cards)] for box in rules.boxes]
    return str(
        TextTable(["", *(name[:10] for name in names)], [*rows, ["total", *map(str, totals)]])
    )


def final_screen(outcome: Outcome, names: Sequence[str], best: int | None) -> str:
    total, bonus = outcome.totals[0], int(outcome.cards[0].bonus()[0])
    record = (
        "That is your best score on this card."
        if best is None or total > best
        else f"Your best is {best}."
    )
    lines = [
        click.style(f"You scored {total}{', with the bonus' if bonus else ''}. {record}", bold=True)
    ]
    if names[1:]:
        standing = sorted(zip(names, outcome.totals, strict=True), key=lambda player: -player[1])
        winners = [name for name, score in standing if score == standing[0][1]]
        verdict = (
            "You win!"
            if winners == [names[0]]
            else f"{' and '.join(winners)} {'tie' if winners[1:] else 'wins'}."
        )
        lines += ["", verdict, *(f"{score:6}  {name}" for name, score in standing)]
    rules = outcome.cards[0].rules
    if outcome.luck is not None:
        lines += [
            "",
            f"{outcome.optimum:8.1f}  optimal play scores on average",
            f"{-outcome.cost:+z8.1f}  your decisions cost",
            f"{outcome.luck:+z8.1f}  luck gave",
            "",
            "Your worst moves:" if outcome.mistakes else "You made no mistakes.",
        ]
    for step in outcome.mistakes[:_WORST_MOVES]:
        lines += [
            f"  Round {step.turn}, {faces(step.dice)}, {counted(step.rolls_left, 'roll')} left",
            f"      {step.spoken(rules)} cost {step.loss:.1f}; better: {step.spoken_best(rules)}",
        ]
    return "\n".join(lines)


def _card_lines(view: View) -> list[str]:
    """The upper boxes beside the lower. An open box shows what it would score, in brackets."""
    rules = view.rules
    width = max(_PACE_WIDTH - 6, *(len(rules.label(box)) for box in rules.boxes))

    def line(name: str, points: object = "") -> str:
        return f"  {name:{width}} {points!s:>5}"

    def box_line(box: str) -> str:
        if box in view.card:
            return click.style(line(rules.label(box), f"{view.card[box]} "), dim=True)
        points = view.options.get(box)
        return click.style(
            line(rules.label(box), "" if points is None else f"({points})"),
            fg="green" if points else None,
        )

    upper = [
        box_line(box) for box, face in zip(rules.boxes, rules.upper_faces, strict=True) if face
    ]
    lower = [
        box_line(box) for box, face in zip(rules.boxes, rules.upper_faces, strict=True) if not face
    ]
    if rules.bonus_points:
        upper += [
            line(""),
            line("upper total", f"{view.upper_total} "),
            f"  {_pace(view):{width + 6}}",
        ]
    return [
        f"{left}      {right}".rstrip()
        for left, right in zip_longest(upper, lower, fillvalue=line(""))
    ]


def _pace(view: View) -> str:
    """How the bonus stands. Pace shares the threshold out by face: usually three of each."""
    rules = view.rules
    if not view.bonus_needed:
        return f"bonus of {rules.bonus_points} earned"
    if view.bonus_needed > view.upper_room:
        return "bonus out of reach"
    share_open = view.upper_room / (rules.dice * int(rules.upper_faces.sum()))
    lead = round(rules.bonus_threshold * share_open - view.bonus_needed)
    return (
        f"{abs(lead)} {'ahead of' if lead > 0 else 'behind'} pace for {rules.bonus_threshold}"
        if lead
        else f"on pace for {rules.bonus_threshold}"
    )
