"""`yatzy-sim solve`"""

from typing import Any

import click

from yatzy_sim.cli import options
from yatzy_sim.cli.output import print_json


@click.command("solve")
@options.target
@options.rules
@click.option("--force", is_flag=True, help="Solve anew, even if the table is cached.")
@options.jobs
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Build or load a card's optimal table, or its target table."""
    from yatzy_sim.bots.solving import solve
    from yatzy_sim.bots.target_solution import TargetSolution
    from yatzy_sim.support.text_tables import chance_text

    solution = solve(allow_large=True, **settings)
    name, score, seconds = solution.rules.name, solution.expected_score, solution.seconds
    figures = {"rules": name, "expected_score": score, "seconds": seconds}
    finding = f"optimal play scores {score:.4f} on average"
    if isinstance(solution, TargetSolution):
        figures |= {"target": solution.target, "chance": solution.chance}
        finding = f"the best chance of at least {solution.target} is {chance_text(solution.chance)}"
    if as_json:
        print_json(figures)
    else:
        origin = "from the cache" if seconds is None else f"solved in {seconds:.2f} s"
        click.echo(f"{name}: {finding} ({origin})")
