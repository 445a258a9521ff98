"""`yatzy-sim new`"""

import click

from yatzy_sim.support.text import command_line


@click.command("new")
@click.argument("name")
@click.option(
    "--batch", is_flag=True, help="Write a BatchStrategy, which decides for many games at once."
)
@click.option(
    "--value", is_flag=True, help="Write a ValueStrategy, which guesses what positions are worth."
)
def command(name: str, batch: bool, value: bool) -> None:
    """Write a working bot to start from.

    NAME is the bot's name, such as my-bot, or the path of its file. No file is ever overwritten.
    """
    from yatzy_sim.bots.starter import write_starter

    if batch and value:
        raise click.UsageError("Choose one of --batch and --value.")
    path = write_starter(name, "value" if value else "batch" if batch else "plain")
    click.echo(f"Wrote {path}. Try it:")
    for words in (("check", path), ("tournament", path, "greedy"), ("review", path)):
        click.echo(f"  {command_line(*words)}")
