"""`yatzy-sim report`"""

import click


@click.command("report")
@click.argument("run")
def command(run: str) -> None:
    """Draw a stored run's charts and write its report.html."""
    from yatzy_sim.runs.run import load_run

    stored = load_run(run)

    from yatzy_sim.report.page import write_report

    click.echo(write_report(stored))
