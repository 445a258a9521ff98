"""Playing whatever a run is missing, into its folder."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from yatzy_sim.harness.bench import Party, Setup
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.crew import Crew
from yatzy_sim.harness.manifest import Kind, Manifest, Record
from yatzy_sim.harness.ranges import gaps
from yatzy_sim.harness.resume import MATCH_FOLDER, folder_name, merge
from yatzy_sim.harness.rows import play_part
from yatzy_sim.harness.store import Store, open_store
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.support.errors import InputError, StrategyError
from yatzy_sim.support.files import Out
from yatzy_sim.support.progress import say
from yatzy_sim.support.text import counted


def play_run(
    kind: Kind,
    setup: Setup,
    games: int,
    out: Out,
    *,
    jobs: int | None,
    timeout: float,
    scheduler: str | None,
    luck_adjust: bool = False,
    sweep: dict[str, Any] | None = None,
    finish: Callable[[Path, Manifest], None] | None = None,
) -> Path:
    """Return the run's folder. `finish` may add to the manifest once all games are stored."""
    records = [_record(kind, place, entrant, games) for place, entrant in enumerate(setup.entrants)]
    asked = Manifest(kind, setup.rules, setup.seed, luck_adjust, records, sweep=sweep)
    if luck_adjust or setup.needs_table:
        asked.optimum = prices_for(setup.rules, jobs=jobs).expected_score

    with (
        Crew(setup, jobs=jobs, timeout=timeout, scheduler=scheduler) as crew,
        open_store(_temporary_folder() if out is None else Path(out)) as store,
    ):
        manifest = (
            merge(store.stored, asked, store.has_games, store.path) if store.stored else asked
        )
        store.describe(manifest)
        try:
            _play_missing(crew, store, manifest, games)
        except (KeyboardInterrupt, InputError, StrategyError) as error:
            if out is not None and (isinstance(error, KeyboardInterrupt) or store.has_games()):
                error.add_note(_how_to_continue(asked, store.path, error))
            raise
        store.describe(manifest)
        if finish:
            finish(store.path, manifest)
            store.describe(manifest)
        return store.path


def _play_missing(crew: Crew, store: Store, manifest: Manifest, games: int) -> None:
    by_name = {record.name: record for record in manifest.strategies}
    parties: dict[Party, list[Record]] = (
        {tuple(range(len(manifest.strategies))): manifest.strategies}
        if manifest.kind == "match"
        else {
            (place,): [by_name[entrant.name]] for place, entrant in enumerate(crew.setup.entrants)
        }
    )
    missing = {
        party: gaps(store.repair(records[0].folder), games) for party, records in parties.items()
    }
    if store.has_games():
        left = sum(len(gap) for gaps_of_one in missing.values() for gap in gaps_of_one)
        more = f" It remains a run of {manifest.games:,}." if games < manifest.games else ""
        say(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

    largest: dict[Party, int] = {}

    def keep(party: Party, chunk: range, content: bytes, seconds: float) -> None:
        store.add(parties[party][0].folder, chunk, content)
        # The largest chunk tells a bot's speed best: the first ones pay for loading and compiling.
        if len(chunk) >= largest.get(party, 0):
            largest[party] = len(chunk)
            for record in parties[party]:
                record.games_per_second = round(len(chunk) / seconds, 3)

    play_chunks(crew, missing, keep, play_part, manifest.luck_adjust)


def _record(kind: Kind, place: int, entrant: Entrant, games: int) -> Record:
    label = f"{entrant.label}=" if entrant.label else ""
    return Record(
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
