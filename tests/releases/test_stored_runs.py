"""Runs stored by earlier releases. Next to each is what that release printed with --json."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, snapshot, stored_rows

from yatzy_sim import load_run
from yatzy_sim.support.system import split_command

STORED = ROOT / "tests" / "stored_runs"
RUNS = sorted(path.parent.name for path in STORED.glob("*/run.json"))


def leaves(value, path=()):
    """Each plain value in some JSON by its path, so that a later release may add keys."""
    if not isinstance(value, list | dict):
        return {path: round(value, 8) if isinstance(value, float) else value}
    items = enumerate(value) if isinstance(value, list) else value.items()
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


@pytest.fixture(params=RUNS)
def run(request):
    shutil.copytree(STORED / "bots", "bots")
    shutil.copytree(STORED / request.param, request.param)
    return request.param


def test_it_opens_whole(run):
    before, stored = snapshot(run), load_run(run)
    printed = json.loads((STORED / f"{run}.json").read_text("utf-8"))
    now = leaves(stored.as_dict())
    for path, then in leaves(printed).items():
        is_widened = str(path[-1]).endswith("ci95")  # these were too narrow for so few games
        assert then <= now[path] <= 1.2 * then + 2 if is_widened else now[path] == then
    bots = len(stored.summary()) * (1 + len(stored.manifest.opponents))
    assert stored.finished and len(stored.games()) == 50 * bots
    assert before == snapshot(run)


@pytest.mark.parametrize(
    "run",
    [run if run == "format-1-sweep" else pytest.param(run, marks=pytest.mark.slow) for run in RUNS],
    indirect=True,
)
def test_it_reports(cli, run):
    before = snapshot(run)
    page = Path(cli("report", run).stdout.strip()).read_text("utf-8")
    assert all(name in page for name in load_run(run).summary()["name"])
    assert before.items() <= snapshot(run).items()


@pytest.mark.parametrize("run", [run for run in RUNS if "script" not in run], indirect=True)
def test_it_extends_to_the_rows_of_a_new_run(cli, run):
    before, manifest = snapshot(Path(run, "games")), load_run(run).manifest
    for out in (run, "afresh"):
        cli(*split_command(manifest.command(Path(run)))[1:], "--games", 80, "--out", out)
    pd.testing.assert_frame_equal(stored_rows(run), stored_rows("afresh"))
    assert load_run(run).finished and before.items() <= snapshot(run).items()
