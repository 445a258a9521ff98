"""`yatzy-sim advise`"""

from dataclasses import asdict
from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_json
from yatzy_sim.game.limits import target_score

_SHOWN = 6


@click.command("advise")
@click.argument("dice", nargs=-1, required=True, metavar="DICE")
@click.option(
    "--rolls-left",
    required=True,
    metavar="N",
    help="Usually 2 after the first roll, plus any saved.",
)
@click.option(
    "--card",
    multiple=True,
    metavar="BOX=POINTS,...",
    help="The filled boxes, as in sixes=18,chance=22.",
)
@options.target
@options.rules
@options.as_json
def command(dice: tuple[str, ...], card: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Price every legal move of a position.

    DICE can be typed as 22555, 2 2 5 5 5, 2,2,5,5,5 or 2-2-5-5-5.
    """
    from yatzy_sim.analysis.advice import advise
    from yatzy_sim.support.text_tables import TextTable, chance_text

    moves = advise(" ".join(dice), card=",".join(card), **settings)
    if as_json:
        print_json({"options": list(map(asdict, moves)), "chance": moves[0].chance})
        return
    header = ["move", "expected final score", "cost"]
    rows = [
        [str(move), f"{move.value:.2f}", f"{move.loss:.2f}" if move.loss else "best"]
        for move in moves
    ]
    if settings["target"] is not None:
        goal = f"chance of {target_score(settings['target'])}"
        header = ["move", goal, "mean, if played like optimal from there"]
        rows = [[str(move), chance_text(move.chance or 0), f"{move.value:.2f}"] for move in moves]
    click.echo(TextTable(header, rows[:_SHOWN]))
    if rows[_SHOWN:]:
        click.echo(f"\n--json lists all {len(rows)} moves.")
