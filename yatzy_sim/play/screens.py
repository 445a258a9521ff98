"""The screens of a game in the terminal. Each fits 80 by 24 with every built-in rule set."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import compress, zip_longest

import click

from yatzy_sim.bots.view import view_at
from yatzy_sim.coach.game_file import UNNAMED
from yatzy_sim.game.hands import Dice, faces
from yatzy_sim.game.moves import move_words
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, announceable
from yatzy_sim.play.grid_cards import column_titles, grid_lines
from yatzy_sim.play.outcome import Outcome, Result, ShownCard, score_sentence, subject
from yatzy_sim.solver.values import ESTIMATES
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import TextTable, text_width

_PACE_WIDTH = len("10 ahead of pace for 63")
_NAMES_WIDTH = 42


def turn_screen(decision: Decision, best: int | None = None, held: Dice | None = None) -> str:
    """A player's card and dice. Until a roll is entered, only the `held` dice show."""
    assert decision.cards
    rules, view = decision.rules, view_at(decision)
    title = f"{rules.name}   Round {view.turn} of {len(rules.boxes)}   Score {view.total}"
    faces = view.dice if held is None else (*held, *"?" * (rules.dice - len(held)))
    dice = " ".join(click.style(f" {die} ", bold=True, reverse=True) for die in faces)
    row, options = int(decision.rows[0]), view.options if held is None else {}
    if rules.grid:  # it is tall, so it has no blank lines, and the title has its total
        sayable = list(compress(rules.boxes, announceable(rules, decision.positions)[0]))
        card = _grid_lines(decision.cards, row, options, sayable)[:-1]
    else:
        card = ["", *_card_lines(rules, ShownCard.of(decision.cards, row), options), ""]
    rolls = f"Roll {decision.rolls_made[0]}:  {dice}   {counted(view.rolls_left, 'roll')} left"
    if view.announced:
        rolls += f"   Announced: {rules.label(view.announced)}"
    title = click.style(title + ("" if best is None else f"   Best {best}"), bold=True)
    return "\n".join([title, *card, rolls])


def all_cards(rules: Rules, names: Sequence[str], seats: Sequence[Cards], game: int = 0) -> str:
    """The cards of all the players: side by side, or with columns one after the other."""
    if rules.grid:
        each = zip(names, seats, strict=True)
        return "\n\n".join("\n".join([name, *_grid_lines(cards, game)]) for name, cards in each)
    shown_cards = [ShownCard.of(cards, game) for cards in seats]

    def row(label: str, figures: Sequence[object]) -> list[str]:
        return [label, *map(str, figures)]

    upper, lower = (
        [row(rules.label(box), [one.card.get(box, "") for one in shown_cards]) for box in boxes]
        for boxes in _sections(rules)
    )
    if rules.bonus_points:
        upper.append(row("upper total", [shown.upper_total for shown in shown_cards]))
        upper.append(row("bonus", [shown.bonus for shown in shown_cards]))
    if rules.extra_yatzy:
        lower.append(row("extra Yatzys", [shown.extra_yatzy for shown in shown_cards]))
    rows = [*upper, *lower, row("total", [shown.total for shown in shown_cards])]
    header = ["", *(_shortened(name, _NAMES_WIDTH // len(names)) for name in names)]
    return str(TextTable(header, rows))


def final_screen(rules: Rules, outcome: Outcome) -> str:
    lines = [click.style(textwrap.fill(f"{outcome.verdict} {outcome.best_note}", 79), bold=True)]
    has_opponents = len(outcome.results) > 1
    if has_opponents:
        standing = sorted(outcome.results, key=lambda result: -result.total)
        lines += ["", *(f"{result.total:6}  {result.name}" for result in standing)]
    for result in outcome.results:
        if result.is_bot:
            continue
        if has_opponents:
            lines += ["", click.style(score_sentence(result), bold=True)]
        lines += _review_lines(rules, result, outcome)
    return "\n".join(lines)


def _review_lines(rules: Rules, result: Result, outcome: Outcome) -> list[str]:
    if result.cost is None:
        return []
    optimum, is_learned = outcome.optimum, outcome.values == "learned"
    luck = result.total - round(optimum or 0, 1) + round(result.cost, 1)  # so the lines add up
    whose = "your" if result.name == UNNAMED else "the"
    flawless = f"{subject(result.name)} made no mistakes."
    lines = [
        f"{optimum:8.1f}  {'learned' if is_learned else 'optimal'} play scores on average",
        f"{-result.cost:+z8.1f}  {whose} decisions cost",
        f"{luck:+z8.1f}  luck gave",
        *([ESTIMATES] if is_learned else []),
        "",
        f"{whose.capitalize()} worst moves:" if result.worst else flawless,
    ]
    for played in result.worst:
        assert played.best_choice
        rolls = counted(played.rolls_left, "roll")
        move, best = move_words(played.choice, rules), move_words(played.best_choice, rules)
        lines.append(f"  Round {played.turn}, {faces(played.dice)}, {rolls} left")
        lines.append(f"      {move} cost {played.loss:.1f}; better: {best}")
    return lines


def _shortened(name: str, width: int) -> str:
    """Cut the middle out of a long name, because two names may differ only at the end."""
    return name if len(name) <= width else f"{name[: width - 3]}…{name[-2:]}"


def _sections(rules: Rules) -> tuple[list[str], list[str]]:
    """The upper boxes, and the lower."""
    boxes = rules.definitions
    return [box.name for box in boxes if box.face], [box.name for box in boxes if not box.face]


def _card_lines(rules: Rules, shown: ShownCard, options: Mapping[str, int]) -> list[str]:
    """The upper boxes beside the lower. An open box shows what it would score, in brackets."""
    width = max(_PACE_WIDTH - 6, *(text_width(rules.label(box)) for box in rules.boxes))

    def line(name: str, points: object = "") -> str:
        return f"  {name}{' ' * (width - text_width(name))} {points!s:>5}"

    def box_line(box: str) -> str:
        if box in shown.card:
            return click.style(line(rules.label(box), f"{shown.card[box]} "), dim=True)
        points = options.get(box)
        return click.style(
            line(rules.label(box), "" if points is None else f"({points})"),
            fg="green" if points else None,
        )

    upper, lower = (list(map(box_line, boxes)) for boxes in _sections(rules))
    if rules.bonus_points:
        upper += [
            line(""),
            line("upper total", f"{shown.upper_total} "),
            f"  {shown.pace:{width + 6}}",
        ]
    return [
        f"{left}      {right}".rstrip()
        for left, right in zip_longest(upper, lower, fillvalue=line(""))
    ]


def _grid_lines(
    cards: Cards, row: int, options: Mapping[str, int] = {}, sayable: Collection[str] = ()
) -> list[str]:
    """A card with columns. A box that may be announced shows its points in square brackets."""
    titles, lines = column_titles(cards.rules), grid_lines(cards, row)
    first = max(text_width(line.label) for line in lines)
    width = max(6, min(max(map(text_width, titles)) + 2, (77 - first) // len(titles)))

    def cell(figure: int | None, box: str | None) -> str:
        if box is not None and box in options:
            text = f"[{options[box]}]" if box in sayable else f"({options[box]})"
            return click.style(text.rjust(width), fg="green" if options[box] else None)
        text = ("." if box else "") if figure is None else str(figure)
        return click.style(f"{text} ".rjust(width), dim=bool(box))

    heads = (f"{_shortened(title, width - 2)} ".rjust(width) for title in titles)
    rows = [" " * (first + 2) + "".join(heads)]
    for line in lines:
        gap = first - text_width(line.label) + width * (len(titles) - len(line.cells))
        rows.append(f"  {line.label}{' ' * gap}{''.join(cell(*one) for one in line.cells)}")
    return rows
