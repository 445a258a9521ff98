"""Playing a run into its folder, from the entrants' records to the last warning."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.field import Unloaded
from yatzy_sim.plugins.sources import BotFile
from yatzy_sim.runs.failures import Failure
from yatzy_sim.runs.manifest import (
    MATCH_FOLDER,
    ContestRecord,
    EntrantRecord,
    Kind,
    Manifest,
    SweepRecord,
)
from yatzy_sim.runs.replacing import replace_outdated
from yatzy_sim.runs.resume import folder_name
from yatzy_sim.runs.rows import play_part
from yatzy_sim.runs.runner import Runner
from yatzy_sim.runs.store import Store, open_store
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.text import shell_words


def play_run(
    kind: Kind,
    setup: Setup,
    games: int,
    out: Out,
    options: JobOptions,
    *,
    luck_adjust: bool = False,
    sweep: SweepRecord | None = None,
    contest: ContestRecord | None = None,
    unloaded: Sequence[Unloaded] = (),
) -> Path:
    """Play the games that the run in `out` lacks, and return its folder."""
    records = [entrant_record(kind, place, one, games) for place, one in enumerate(setup.entrants)]
    records += [
        _unloaded_record(place, one, games) for place, one in enumerate(unloaded, len(records))
    ]
    asked = Manifest(
        kind, setup.rules, setup.seed, luck_adjust, records, setup.optimum, sweep, contest
    )
    with (
        Executor(setup, options, play_part, checks=True) as executor,
        open_store(_temporary_folder() if out is None else as_path(out, "out")) as store,
    ):
        runner = Runner(executor, store, asked)
        runner.keep_logs()
        runner.adopt()
        if unloaded and not (contest and contest.keep_going):
            raise _first_of(unloaded)
        with telling_how_to_continue(asked, store, is_kept=out is not None):
            runner.play_missing(games)
            if contest and contest.replace_changed:
                replace_outdated(executor, runner, store, asked)
        if not contest:
            runner.suggest_caching(games)
        return store.path


@contextmanager
def telling_how_to_continue(asked: Manifest, store: Store, *, is_kept: bool) -> Iterator[None]:
    """Add to an error or to Ctrl-C where the finished games are, and how to go on."""
    try:
        yield
    except (KeyboardInterrupt, InputError, StrategyError) as error:
        command = asked.command("--out", store.path)
        how = f" To continue: {command or f'make the same call with out={str(store.path)!r}'}"
        if asked.contest and command:  # the command alone knows of its --csv and --feedback
            how = f" To continue, repeat the command with {shell_words('--out', store.path)}"
        note = f"The games that were finished are in {store.path}."
        worth_telling = is_kept and (isinstance(error, KeyboardInterrupt) or store.has_games())
        error.__notes__ = [note + how * (not isinstance(error, StrategyError))] * worth_telling
        raise


def entrant_record(kind: Kind, place: int, entrant: Entrant, games: int) -> EntrantRecord:
    own = entrant.submission or (isinstance(entrant.source, BotFile) and entrant.source)
    return EntrantRecord(
        name=entrant.name,
        parameters=entrant.values,
        identity=entrant.identity,
        summary=entrant.description.summary,
        argument=entrant.argument,
        folder=MATCH_FOLDER if kind == "match" else folder_name(place, entrant.name),
        games=games,
        code=entrant.source.code,
        data=entrant.source.data,
        files=dict(entrant.files),
        submission=str(own) if own else None,
    )


def _unloaded_record(place: int, unloaded: Unloaded, games: int) -> EntrantRecord:
    failure, own = Failure.of(unloaded.error), unloaded.submission
    record = EntrantRecord(failure.name, {}, "", "", None, folder_name(place, failure.name), games)
    return replace(record, failure=failure, submission=str(own) if own else None)


def _first_of(unloaded: Sequence[Unloaded]) -> StrategyError:
    names = ", ".join(one.error.name for one in unloaded)
    unloaded[0].error.add_note(f"Failed to load: {names}. To play the others, give --keep-going.")
    return unloaded[0].error


def _temporary_folder() -> Path:
    path = tempfile.mkdtemp(prefix="yatzy-sim-run-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)
