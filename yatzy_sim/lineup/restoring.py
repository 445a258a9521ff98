"""Entering the copy that a run keeps of a bot."""

from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.parameters import Value
from yatzy_sim.lineup.programs import program_entrant, with_home
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.plugins.bundle import Bundle
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import BotFile, Command, Installed, Source
from yatzy_sim.store.records import EntrantRecord
from yatzy_sim.store.stored_bots import restore
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.paths import short_path


def restored_entrant(run: Path, record: EntrantRecord, registry: Registry) -> Entrant:
    """A record's stored bot. It has the record's name, and its parameter values as the defaults."""
    stored = record.stored
    assert stored
    key = repr((stored, record.files))  # the points of a sweep and a league's matches share a copy
    bundle = registry.restored[key] = registry.restored.get(key) or restore(run, record)
    found = _load(run, record, bundle, registry)

    located = {key: bundle.path(way) for key, way in stored.paths.items()}
    plain = {key: one for key, one in record.parameters.items() if key not in located}
    values: dict[str, Value] = found.read_values(plain)
    given = {key: one for key, one in values.items() if one != found.values.get(key)}
    values |= {key: Path(record.parameters.get(key, "")) for key in located}
    parameters = {
        key: replace(parameter, default=values.get(key, parameter.default))
        for key, parameter in found.description.parameters.items()
    }
    return replace(
        found,
        description=replace(found.description, name=record.name, parameters=parameters),
        target=f"{short_path(run)}@{record.name}",
        given=given,
        located=located,
        is_stored=True,
        withheld=frozenset(bundle.path(name) for name in record.files.keys() - {*stored.files}),
    )


def _load(run: Path, record: EntrantRecord, bundle: Bundle, registry: Registry) -> Entrant:
    stored = record.stored
    assert stored
    if stored.command:
        command = Command(folder=run, words=with_home(stored.command), first_code=record.code)
        digests = {name: digest for name, digest in record.files.items() if digest}
        return program_entrant(record.name, bundle.holding(command), digests)
    if stored.built_in:
        bots = [one for one in registry.shipped(stored.built_in) if one.source.code == record.code]
        bots = [replace(one, source=bundle.holding(one.source)) for one in bots]
    else:
        source: Source = BotFile(folder=run, file=str(stored.file), depth=stored.depth)
        if stored.entry_point:
            source = Installed(folder=run, entry_point=stored.entry_point, origin="a run")
        bots = registry.survey(bundle.holding(source), stored.class_name)
    for found in bots:
        if found.source.class_name == stored.class_name:
            return found
    missing = record.code if stored.built_in else f"the class {stored.class_name}"
    raise InputError(f"The copy of {record.name} in {run} needs {missing}, which is not there.")
