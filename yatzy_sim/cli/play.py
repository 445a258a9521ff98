"""`yatzy-sim play`"""

import random

import click

from yatzy_sim.cli import options
from yatzy_sim.game.limits import seed_number


@click.command("play")
@click.argument("opponents", nargs=-1, metavar="[OPPONENT]...")
@options.rules
@click.option(
    "--seed", metavar="N", help="Play the dice of this seed's game 0.  [default: a new one]"
)
@options.plugins
def command(
    opponents: tuple[str, ...], rules: str | None, seed: str | None, plugins: tuple[str, ...]
) -> None:
    """Play a game in the terminal, alone or against bots."""
    from yatzy_sim.game.rules_file import load_rules
    from yatzy_sim.interactive.session import open_session
    from yatzy_sim.interactive.terminal import TerminalGame
    from yatzy_sim.plugins.entrants import enter_all

    chosen = random.randrange(1_000_000) if seed is None else seed_number(seed)
    with open_session(load_rules(rules), enter_all(opponents, plugins), chosen) as session:
        TerminalGame(session).run()
