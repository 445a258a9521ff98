"""Getting a card's solution: for the mean, or for a target."""

from typing import Any, overload

from yatzy_sim.bots.solution import Solution
from yatzy_sim.bots.target_solution import TargetSolution
from yatzy_sim.game.limits import target_score
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.support.numbers import job_count


@overload
def solve(rules: RulesLike = None, *, target: int, **options: Any) -> TargetSolution: ...
@overload
def solve(rules: RulesLike = None, *, target: None = None, **options: Any) -> Solution: ...
def solve(  # type: ignore[misc]
    rules: RulesLike = None,
    *,
    target: int | None = None,
    force: bool = False,
    allow_large: bool = False,
    jobs: int | None = None,
) -> Solution:
    """Get the optimal table, solved on first need and cached. A bot may call it at every move.

    Args:
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        target: Play for at least this final score, not for the mean. One more table, which is
            large, serves every target.
        force: Solve anew, even if the table is cached.
        allow_large: Build the table even if it takes more than 128 MB.
        jobs: How many cores to use; by default all.

    Returns:
        The best moves, and what moves are worth. With a `target`, a `TargetSolution`.

    Raises:
        InputError: The table is too large to build unasked, or to build at all.
    """
    from yatzy_sim.solver.tables import table_for, target_table_for

    rules, jobs = load_rules(rules), None if jobs is None else job_count(jobs)
    if target is None:
        return Solution(rules, table_for(rules, force=force, allow_large=allow_large, jobs=jobs))
    target = target_score(target)
    # The larger table first, so that a refusal comes before any work.
    targets = target_table_for(rules, force=force, allow_large=allow_large, jobs=jobs)
    return TargetSolution(rules, table_for(rules, jobs=jobs), targets, target)
