"""`yatzy-sim new`"""

import click

from yatzy_sim.support.text import command_line, shell_words


@click.command("new")
@click.argument("name")
@click.option(
    "--batch", is_flag=True, help="Write a BatchStrategy, which decides for many games at once."
)
@click.option(
    "--value", is_flag=True, help="Write a ValueStrategy, which guesses what positions are worth."
)
@click.option(
    "--language",
    type=click.Choice(["python", "javascript"], case_sensitive=False),
    default="python",
    show_default=True,
)
def command(name: str, batch: bool, value: bool, language: str) -> None:
    """Write a working bot to start from.

    NAME is the bot's name, such as my-bot, or the path of its file. No file is ever overwritten.
    """
    from yatzy_sim.bots.starter import write_starter

    is_program = language == "javascript"
    if batch + value + is_program > 1:
        raise click.UsageError("Choose one of --batch and --value, which are for Python.")
    path = write_starter(
        name, "javascript" if is_program else "value" if value else "batch" if batch else "plain"
    )
    bot = f"exec:{shell_words('node', path)}" if is_program else path
    click.echo(f"Wrote {path}. Try it:")
    for words in (("check", bot), ("tournament", bot, "greedy"), ("review", bot)):
        click.echo(f"  {command_line(*words)}")
