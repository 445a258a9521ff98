"""Playing changed entrants anew in a run of their own, and swapping their games in once whole."""

from dataclasses import replace

from yatzy_sim.harness.executor import Executor
from yatzy_sim.runs.logs import Log
from yatzy_sim.runs.manifest import EntrantRecord, Manifest
from yatzy_sim.runs.runner import Runner
from yatzy_sim.runs.store import Store, delete_run, open_store
from yatzy_sim.support.log import log

REPLACING_FOLDER = "replacing"


def replace_outdated(executor: Executor, runner: Runner, store: Store, asked: Manifest) -> None:
    """Give the outdated entrants new games. One that fails keeps its old ones, unranked."""
    manifest, outdated = runner.manifest, {record.name: record for record in runner.outdated}
    games = max(manifest.games, asked.games)
    records = [replace(one, games=games) for one in asked.strategies if one.name in outdated]
    if records:
        log.info(f"Playing anew: {', '.join(record.name for record in records)}.")
        for old in outdated.values():
            Log(store.path, old.folder).clear()
        with open_store(store.path / REPLACING_FOLDER) as staging:
            staged = _staging_runner(executor, staging, replace(asked, strategies=records))
            try:
                staged.play_missing(games)
            finally:
                news = [new for new in staged.manifest.strategies if new.name in outdated]
                for new in (new for new in news if new.failure):
                    outdated[new.name].failure = new.failure
                    store.write_manifest(manifest)
            for new in (new for new in news if not new.failure):
                _swap(store, manifest, outdated[new.name], staging, new)
    if not any(old.failure for old in manifest.strategies if old.name in outdated):
        delete_run(store.path / REPLACING_FOLDER)


def _staging_runner(executor: Executor, staging: Store, asked: Manifest) -> Runner:
    """A runner that continues the new games, or begins again for a bot that has changed again."""
    runner = Runner(executor, staging, asked)
    runner.adopt()
    if runner.outdated:
        for record in runner.outdated:
            staging.remove_games(record.folder)
        runner = Runner(executor, staging, asked)
        runner.adopt()
    return runner


def _swap(
    store: Store, manifest: Manifest, old: EntrantRecord, staging: Store, new: EntrantRecord
) -> None:
    """Swap in steps, after each of which the run is sound: at worst an entrant lacks games."""
    store.remove_games(old.folder)
    manifest.strategies[manifest.strategies.index(old)] = replace(new, folder=old.folder)
    store.write_manifest(manifest)
    store.take_games(old.folder, staging, new.folder)
