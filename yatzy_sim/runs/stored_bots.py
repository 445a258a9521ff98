"""Getting hold of the bot that played a stored run's games."""

from dataclasses import replace
from pathlib import Path

from yatzy_sim.plugins.entering import enter_one
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.registry import Registry
from yatzy_sim.runs.identity import changes
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.run import Run
from yatzy_sim.support.errors import InputError


class ChangedBotError(InputError):
    """A bot is not what it was when it played in a run."""


def stored_entrant(run: Run, record: EntrantRecord, registry: Registry) -> Entrant:
    """The bot of a record. One that is gone, has changed or was an object is refused."""
    if record.argument is None and record.failure and record.failure.kind == "load":
        raise InputError(
            f"{record.name} could not be loaded in {run.path}: {record.failure.reason}"
        )
    if record.argument is None:
        raise InputError(
            f"{record.name} played in {run.path} as an object from Python. Give the object "
            f"itself, with seed={run.seed} and the run's rules."
        )
    if record.submission and run.manifest.contest and run.manifest.contest.has_folder:
        registry.shared.add(Path(record.submission).parent)
    try:
        entrant = enter_one(record.argument, registry)
    except InputError as error:
        error.add_note(f"{run.path} names it as {record.argument}, from where it was played.")
        raise
    if change := next(changes(record, entrant), None):
        raise ChangedBotError(f"The games of {run.path} cannot be played again: {change}.")
    return replace(entrant, label=record.name)
