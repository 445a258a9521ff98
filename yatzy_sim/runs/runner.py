"""Playing whatever a run is missing, into its folder."""

import atexit
import shutil
import tempfile
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.runs.manifest import EntrantRecord, Kind, Manifest, SweepRecord
from yatzy_sim.runs.ranges import gaps
from yatzy_sim.runs.resume import MATCH_FOLDER, folder_name, merge
from yatzy_sim.runs.rows import play_part
from yatzy_sim.runs.store import Store, open_store
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.log import log
from yatzy_sim.support.text import counted


def play_run(
    kind: Kind,
    setup: Setup,
    games: int,
    out: Out,
    options: JobOptions,
    *,
    luck_adjust: bool = False,
    sweep: SweepRecord | None = None,
) -> Path:
    """Play the games that the run in `out` lacks, and return its folder."""
    records = [_record(kind, place, entrant, games) for place, entrant in enumerate(setup.entrants)]
    asked = Manifest(kind, setup.rules, setup.seed, luck_adjust, records, setup.optimum, sweep)
    with (
        Executor(setup, options) as executor,
        open_store(_temporary_folder() if out is None else Path(out)) as store,
    ):
        manifest = (
            merge(store.stored, asked, store.has_games, store.path) if store.stored else asked
        )
        store.describe(manifest)
        try:
            _play_missing(executor, store, manifest, games)
        except (KeyboardInterrupt, InputError, StrategyError) as error:
            if out is not None and (isinstance(error, KeyboardInterrupt) or store.has_games()):
                error.add_note(_how_to_continue(asked, store.path, error))
            raise
        store.describe(manifest)
        return store.path


def _play_missing(executor: Executor, store: Store, manifest: Manifest, games: int) -> None:
    by_name = {record.name: record for record in manifest.strategies}
    parties: dict[Party, list[EntrantRecord]] = (
        {tuple(range(len(manifest.strategies))): manifest.strategies}
        if manifest.kind == "match"
        else {
            (place,): [by_name[entrant.name]]
            for place, entrant in enumerate(executor.setup.entrants)
        }
    )
    missing = {
        party: gaps(store.repair(records[0].folder), games) for party, records in parties.items()
    }
    if store.has_games():
        left = sum(len(gap) for gaps_of_one in missing.values() for gap in gaps_of_one)
        more = f" It remains a run of {manifest.games:,}." if games < manifest.games else ""
        log.info(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

    largest: dict[Party, int] = {}

    def keep(party: Party, chunk: range, content: bytes, seconds: float) -> None:
        store.add(parties[party][0].folder, chunk, content)
        # The largest chunk tells a bot's speed best: the first ones pay for loading and compiling.
        if len(chunk) >= largest.get(party, 0):
            largest[party] = len(chunk)
            for record in parties[party]:
                record.games_per_second = round(len(chunk) / seconds, 3)

    play_chunks(executor, missing, keep, play_part, manifest.luck_adjust)


def _record(kind: Kind, place: int, entrant: Entrant, games: int) -> EntrantRecord:
    label = f"{entrant.label}=" if entrant.label else ""
    return EntrantRecord(
        name=entrant.name,
        parameters=dict(entrant.values),
        identity=entrant.identity(),
        summary=entrant.summary,
        argument=entrant.spec and label + entrant.spec,
        folder=MATCH_FOLDER if kind == "match" else folder_name(place, entrant.name),
        games=games,
    )


def _how_to_continue(asked: Manifest, path: Path, error: BaseException) -> str:
    kept = f"The games that were finished are in {path}."
    if isinstance(error, StrategyError):
        return kept
    command = asked.command("--out", path)
    return f"{kept} To continue: {command or f'make the same call with out={str(path)!r}'}"


def _temporary_folder() -> Path:
    path = tempfile.mkdtemp(prefix="yatzy-sim-run-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)
