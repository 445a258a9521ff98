"""`yatzy-sim rules`"""

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_json
from yatzy_sim.support.log import log


@click.command("rules")
@click.argument("card", required=False, metavar="[NAME|FILE]")
@options.rules
@options.as_json
def command(card: str | None, rules: str | None, as_json: bool) -> None:
    """Print a score card, to see what a rules file means."""
    from yatzy_sim.game.describe import rules_text
    from yatzy_sim.game.rules_file import load_rules

    if card and rules and card != rules:
        log.warning(f"Two cards are named. This is {card}, not {rules}.")
    loaded = load_rules(card or rules)
    if as_json:
        print_json(loaded.as_dict())
    else:
        click.echo(rules_text(loaded))
