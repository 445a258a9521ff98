"""Episodes as text, in the screens of the terminal game."""

import click
import numpy as np

from yatzy_sim.game.state import Decision
from yatzy_sim.gym.episodes import Episodes
from yatzy_sim.interactive.screens import all_cards, turn_screen
from yatzy_sim.interactive.sheets import Sheet
from yatzy_sim.support.errors import InputError, quote

RENDER_MODES = ["ansi", "human"]


def render(episodes: Episodes, mode: str | None) -> tuple[str, ...] | None:
    """A text for each game, which the mode "human" prints instead."""
    if mode not in RENDER_MODES:
        raise InputError(f'To render, give render_mode="ansi" or "human", not {quote(mode)}.')
    texts = [_text(episodes, row) for row in range(len(episodes.cards.numbers))]
    if mode == "ansi":
        return tuple(map(click.unstyle, texts))
    click.echo("".join(f"{text}\n\n" for text in texts), nl=False)
    return None


def _text(episodes: Episodes, row: int) -> str:
    rules, cards = episodes.rules, episodes.cards
    if episodes.over[row]:
        return all_cards(rules, ["final"], [Sheet.of(cards, row)])
    return turn_screen(Decision(rules, "hold", cards.positions, np.array([row]), cards))
