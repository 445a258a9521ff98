"""`yatzy-sim list`"""

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_json


@click.command("list")
@options.plugins
@options.as_json
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the strategies and the cards."""
    from yatzy_sim.game.describe import rules_summary
    from yatzy_sim.game.rules_file import built_in_names, load_rules
    from yatzy_sim.plugins.registry import Registry, check_distinct

    registry = Registry(plugins)
    bots = registry.everything
    rule_sets = [
        {"name": name, "summary": rules_summary(load_rules(name))} for name in built_in_names()
    ]
    if as_json:
        print_json(
            {
                "strategies": [one.bot.description.as_dict(one.origin) for one in bots],
                "rules": rule_sets,
                "broken": registry.broken,
            }
        )
    else:
        click.echo(
            "\n".join(
                [
                    "Strategies",
                    *(one.bot.description.listing(one.origin) for one in bots),
                    "",
                    "Rules",
                ]
            )
        )
        for rules in rule_sets:
            click.echo(f"  {rules['name']:14}{rules['summary']}")
    check_distinct(bots)
