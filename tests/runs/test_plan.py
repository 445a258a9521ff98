"""The plan for continuing a run is a pure function, so these tests play no games."""

from copy import deepcopy
from dataclasses import replace

import pytest

from yatzy_sim import load_rules
from yatzy_sim.runs.resume import Action, Findings, plan_run
from yatzy_sim.store.manifest import ContestRecord, Manifest
from yatzy_sim.store.records import EntrantRecord, Failure

CRASH = Failure("anna", "crash", 7, "It crashed.")
NOT_LOADED = Failure("anna", "load", None, "It has a syntax error.")
KEEP_GOING = ContestRecord(keep_going=True, has_folder=True)
REPLACING = replace(KEEP_GOING, replace_changed=True)
CHANGED, REPEATED = Findings(["anna has changed"]), Findings(files={"a.py": "1"}, repeatable=True)


def record(name="anna", games=50, **fields):
    return EntrantRecord(name, {}, "identity", "", f"{name}.py", f"000-{name}", games, **fields)


def run_of(*records, contest=None, seed=0):
    return Manifest("tournament", load_rules(), seed, False, list(records), contest=contest)


@pytest.mark.parametrize(
    ("had_failed", "fails_now", "found", "contest", "action", "games", "failure"),
    [
        (None, None, None, None, Action.KEEP, 100, None),
        (CRASH, None, None, None, Action.KEEP, 100, None),
        (None, None, Findings(), None, Action.VERIFY, 100, None),
        (None, None, REPEATED, None, Action.KEEP, 100, None),
        (None, None, CHANGED, None, Action.REFUSE, 50, None),
        (None, None, CHANGED, REPLACING, Action.REPLACE, 50, None),
        (None, NOT_LOADED, Findings(), KEEP_GOING, Action.FAILED, 50, NOT_LOADED),
        (None, None, Findings(failure=CRASH), KEEP_GOING, Action.FAILED, 100, CRASH),
        (CRASH, None, Findings(), KEEP_GOING, Action.FAILED, 100, CRASH),
        (CRASH, None, Findings(), REPLACING, Action.VERIFY, 100, CRASH),
        (CRASH, None, REPEATED, REPLACING, Action.KEEP, 100, None),
        (NOT_LOADED, None, Findings(), KEEP_GOING, Action.VERIFY, 100, NOT_LOADED),
    ],
)
def test_what_becomes_of_an_entrant(had_failed, fails_now, found, contest, action, games, failure):
    stored = run_of(record(failure=had_failed))
    asked = run_of(record(games=100, failure=fails_now), contest=contest)
    before = deepcopy((stored, asked))
    plan = plan_run(stored, asked, {"anna": found} if found else {})
    (planned,) = plan.manifest.strategies
    assert (plan.actions, planned.games, planned.failure) == ({"anna": action}, games, failure)
    assert bool(plan.refusals) == (action is Action.REFUSE) and (stored, asked) == before


def test_playing_games_again_brings_the_record_up_to_date():
    stored, asked = run_of(record(code="old")), run_of(record(code="new"))
    (planned,) = plan_run(stored, asked, {"anna": REPEATED}).manifest.strategies
    assert planned == record(code="new", files={"a.py": "1"}, repeatable=True)


@pytest.mark.parametrize(
    ("found", "contest", "action"),
    [
        (None, None, None),
        (Findings(), KEEP_GOING, Action.LEAVE),
        (Findings(games=50), KEEP_GOING, Action.LEAVE),
        (Findings(games=49), KEEP_GOING, Action.WITHDRAW),
        (Findings(games=49), None, Action.LEAVE),
        (Findings(has_left=True), None, Action.LEAVE),
        (Findings(has_left=True), KEEP_GOING, Action.WITHDRAW),
    ],
)
def test_an_entrant_that_is_not_named_again(found, contest, action):
    asked = run_of(record("bo"), contest=contest)
    plan = plan_run(run_of(record()), asked, {"anna": found} if found else {})
    *left_out, added = plan.manifest.strategies
    assert plan.actions.get("anna") is action and added.folder == "001-bo"
    assert [one.withdrawn for one in left_out] == ([action is Action.WITHDRAW] if found else [])


def test_other_settings_are_refused_before_any_bot_is_looked_at():
    plan = plan_run(run_of(record()), run_of(record(), seed=1), {"anna": CHANGED})
    assert plan.refusals == ["its seed is 0, not 1"]
