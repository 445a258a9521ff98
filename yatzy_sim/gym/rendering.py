"""Episodes as text, in the screens of the terminal game."""

import click
import numpy as np

from yatzy_sim.bots.view import view_at
from yatzy_sim.game.state import OPEN, Decision
from yatzy_sim.gym.episodes import Episodes
from yatzy_sim.interactive.screens import all_cards, turn_screen
from yatzy_sim.support.errors import InputError

RENDER_MODES = ["ansi", "human"]


def render(episodes: Episodes, mode: str | None) -> tuple[str, ...] | None:
    """A text for each game, which the mode "human" prints instead."""
    if mode not in RENDER_MODES:
        raise InputError(f'To render, give render_mode="ansi" or "human", not {mode!r}.')
    texts = [_text(episodes, row) for row in range(len(episodes.cards.numbers))]
    if mode == "ansi":
        return tuple(map(click.unstyle, texts))
    click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
    return None


def _text(episodes: Episodes, row: int) -> str:
    rules, cards = episodes.rules, episodes.cards
    if episodes.over[row]:
        entries = zip(rules.boxes, cards.card[:, row].tolist(), strict=True)
        card = {box: points for box, points in entries if points != OPEN}
        return all_cards(rules, ["final"], [card], [int(cards.total()[row])])
    decision = Decision(rules, "hold", cards.positions, np.array([row]), cards)
    return turn_screen(view_at(decision), int(decision.rolls_made[0]), None)
