"""`yatzy-sim play`"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from yatzy_sim.cli import options
from yatzy_sim.game.limits import seed_number
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import check_unused, check_writable
from yatzy_sim.support.numbers import whole_number

if TYPE_CHECKING:
    from yatzy_sim.game.rules import Rules
    from yatzy_sim.interactive.offer import Offer

_PORT = 6363


@click.command("play")
@click.argument("opponents", nargs=-1, metavar="[OPPONENT]...")
@click.option("--human", "people", multiple=True, metavar="NAME", help="A person. May be repeated.")
@click.option("--own-dice", is_flag=True, help="The people roll real dice, and enter them.")
@click.option("--save", metavar="FILE", help="Keep the game in a new file, for `replay`.")
@click.option("--web", is_flag=True, help="Play on a page in your browser.")
@click.option("--port", metavar="N", help=f"For --web; 0 takes a free one.  [default: {_PORT}]")
@click.option("--no-browser", is_flag=True, help="With --web, only print the address.")
@options.rules
@click.option(
    "--seed", metavar="N", help="Play the dice of this seed's game 0.  [default: a new one]"
)
@options.plugins
def command(web: bool, port: str | None, no_browser: bool, **settings: Any) -> None:
    """Play in the terminal or a browser, with friends or bots."""
    if web:
        number = _PORT if port is None else whole_number(port, "The port", 0, 65_535)
        from yatzy_sim.interactive.web.server import serve

        serve(_offer(**settings), number, opens_browser=not no_browser)
    if port is not None or no_browser:
        raise InputError("--port and --no-browser go with --web.")
    if settings["save"] is not None:
        check_unused(settings["save"], "--save")
    from yatzy_sim.interactive.session import Session
    from yatzy_sim.interactive.terminal import TerminalGame

    offer = _offer(**settings)
    record = offer.record(next(iter(offer.rule_sets)), offer.seats, offer.own_dice)
    with closing(Session(record, offer.bots)) as session:
        TerminalGame(session).run()


def _offer(
    opponents: tuple[str, ...],
    people: tuple[str, ...],
    own_dice: bool,
    save: str | None,
    rules: str | None,
    seed: str | None,
    plugins: tuple[str, ...],
) -> "Offer":
    from yatzy_sim.analysis.replay.game_file import UNNAMED
    from yatzy_sim.game.rules_file import built_in_names, load_rules
    from yatzy_sim.interactive.offer import Offer
    from yatzy_sim.interactive.record import Seat, person
    from yatzy_sim.plugins.entering import enter_all

    rule_sets: dict[str, Rules] = {}
    for loaded in map(load_rules, [rules, *built_in_names()]):
        rule_sets.setdefault(loaded.name, loaded)
    chosen, named = None if seed is None else seed_number(seed), enter_all(opponents, plugins)
    seats = [*map(person, people or [UNNAMED]), *(Seat(bot.name, bot.name) for bot in named)]
    bots = {bot.name: bot for bot in named}
    if any(bot.spec != bots[bot.name].spec for bot in named):
        raise InputError("Two different opponents have one name. Label them, as in old=bot.py.")
    if save:
        check_writable(Path(save).absolute().parent)
    return Offer(rule_sets, bots, seats, own_dice, chosen, Path(save) if save else None)
