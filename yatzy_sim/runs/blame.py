"""Turning an error in a run into one entrant's failure, with a command that shows it."""

from dataclasses import replace

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.rules_file import rules_words
from yatzy_sim.harness.context import Party
from yatzy_sim.harness.executor import Executor
from yatzy_sim.plugins.field import BOT_CAUSED_ERRORS
from yatzy_sim.runs.failures import Failure
from yatzy_sim.runs.manifest import ContestRecord, Manifest
from yatzy_sim.support.numbers import timeout_words
from yatzy_sim.support.text import command_line


def failure_of(
    error: Exception, party: Party, executor: Executor, manifest: Manifest
) -> Failure | None:
    """The failure of one of the party, or None if the error is none of theirs."""
    contest = manifest.contest or ContestRecord()
    entrants = [executor.setup.entrants[place] for place in party]
    if contest.keep_going and isinstance(error, BOT_CAUSED_ERRORS):
        error = StrategyError(f"{entrants[0].name} cannot play: {error}")
        error.kind = "exception"
    if not isinstance(error, StrategyError):
        return None
    entrant = next((one for one in entrants if one.name == error.name), entrants[0])
    failure = replace(Failure.of(error), name=entrant.name)
    # A replay has no time limit, so it would not show that one was broken.
    if len(party) > 1 or not entrant.spec or (failure.command and failure.kind != "timeout"):
        return failure
    words = ["check", entrant.spec]
    if failure.kind == "budget":
        words = ["tournament", entrant.spec, "--budget", f"{contest.budget:g}"]
    words += ["--games", str(manifest.games), "--seed", str(manifest.seed)]
    words += [*rules_words(manifest.rules), *timeout_words(executor.options.timeout)]
    return replace(failure, command=command_line(*words))
