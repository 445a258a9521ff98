import click


@click.command("play")
def command():
    pass
