"""`yatzy-sim list`"""

import textwrap
from typing import Any

import click

from yatzy_sim.cli import options


@click.command("list")
@options.plugins
@options.as_json
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the strategies and the cards."""
    from yatzy_sim.game.describe import card_summary
    from yatzy_sim.game.rules_file import built_in_names, load_rules
    from yatzy_sim.plugins.registry import Registry

    registry = Registry(plugins)
    bots = [bot.as_dict() for bot in registry.everything]
    cards = [{"name": name, "summary": card_summary(load_rules(name))} for name in built_in_names()]
    if as_json:
        options.print_json({"strategies": bots, "rules": cards, "broken": registry.broken})
    else:
        click.echo("\n".join(["Strategies", *map(_bot_lines, bots), "", "Rules"]))
        for card in cards:
            click.echo(f"  {card['name']:14}{card['summary']}")
    for bot in bots:
        registry.find(bot["name"])  # two with one name is an error


def _bot_lines(bot: dict[str, Any]) -> str:
    from yatzy_sim.plugins.parameters import show

    lines = [f"  {bot['name']} ({bot['origin']})", *textwrap.wrap(bot["summary"], 74)]
    for parameter in bot["parameters"]:
        default = (
            " (required)" if parameter["default"] is None else f" = {show(parameter['default'])}"
        )
        lines.append(f"{parameter['name']}: {parameter['type']}{default}")
    return "\n      ".join(lines)
