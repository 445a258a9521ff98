"""`yatzy-sim solve`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_json


@click.command("solve")
@options.rules
@click.option("--force", is_flag=True, help="Solve anew, even if the table is cached.")
@options.jobs
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Build or load a card's optimal table."""
    from yatzy_sim.bots.solution import solve

    solution = solve(allow_large=True, **settings)
    name, score, seconds = solution.rules.name, solution.expected_score, solution.seconds
    if as_json:
        print_json({"rules": name, "expected_score": score, "seconds": seconds})
    else:
        origin = "from the cache" if seconds is None else f"solved in {seconds:.2f} s"
        click.echo(f"{name}: optimal play scores {score:.4f} on average ({origin})")
