import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import leave_a_draft, start_command

from yatzy_sim import InputError, load_rules, solve
from yatzy_sim.solver import tables
from yatzy_sim.solver.tables import table_path
from yatzy_sim.support.files import atomic_file

YACHT = 166.9551


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("YATZY_SIM_CACHE", str(tmp_path / "cache"))


def solve_again(rules="yacht", **options):
    tables._loaded.clear()
    return solve(rules, **options)


def test_a_table_is_solved_once(cli):
    assert solve_again().seconds > 0
    assert solve_again().seconds is None
    assert json.loads(cli("solve", "--rules", "yacht", "--force", "--json").stdout)["seconds"] > 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data + b"more",
        lambda data: data[:66] + bytes([data[66] ^ 1]) + data[67:],
        lambda data: bytes(32) + data[32:],
    ],
    ids=["empty", "truncated", "too long", "one bit", "another card's"],
)
def test_a_damaged_table_is_rebuilt(damage):
    path = table_path(solve_again().rules)
    intact = path.read_bytes()
    path.write_bytes(damage(intact))
    assert solve_again().expected_score == pytest.approx(YACHT, abs=1e-4)
    assert path.read_bytes() == intact


def test_solving_works_with_an_unwritable_cache(caplog):
    Path(os.environ["YATZY_SIM_CACHE"]).write_text("a file in the way")
    assert solve_again().expected_score == pytest.approx(YACHT, abs=1e-4)
    assert "Cannot save the table" in caplog.text


@pytest.mark.slow
def test_processes_may_solve_at_once():
    solvers = [start_command("solve", "--rules", "classic", "--json") for _ in range(3)]
    scores = {json.loads(solver.communicate()[0])["expected_score"] for solver in solvers}
    stored = solve_again("classic")
    assert (scores, stored.seconds) == ({stored.expected_score}, None)


def test_only_equal_rules_share_a_table(write):
    changes = [
        "", "dice = 6", "saved_rolls = true", "forced_order = true", "extra_yatzy = 1",
        'joker = "free"', 'joker = "forced"', "[bonus]\npoints = 36", "[bonus]\nthreshold = 64",
        "[boxes.yatzy]\npoints = 51", "[boxes.full_house]\nshared_faces = true",
        "rolls = 4", "boxes.chance.from_turn = 2", "boxes.chance.first_roll = 2",
    ]  # fmt: skip
    cards = [load_rules(write("card.toml", f'extends = "classic"\n{change}')) for change in changes]
    assert len(set(map(table_path, cards))) == len(changes)
    assert table_path(cards[0]) == table_path(load_rules("classic"))


def test_a_large_table_is_built_only_on_request(cli):
    refused = cli("tournament", "optimal", "--rules", "maxi", status=2).stderr
    assert "3.2 GB" in refused and "yatzy-sim solve --rules maxi" in refused
    result = cli("tournament", "--rules", "maxi", "-n", 50, "--json")
    names = [bot["name"] for bot in json.loads(result.stdout)["strategies"]]
    assert names == ["greedy", "bonus-pace"]
    assert "Playing without optimal" in result.stderr


@pytest.mark.parametrize(
    ("meter", "place"),
    [("shutil.disk_usage", "on the disk"), ("psutil.virtual_memory", "in memory")],
)
def test_free_space_is_checked_before_solving(monkeypatch, caplog, meter, place):
    for name in ("shutil.disk_usage", "psutil.virtual_memory"):
        room = SimpleNamespace(
            **dict.fromkeys(("free", "available"), 1e9 if name == meter else 1e12)
        )
        monkeypatch.setattr(name, lambda *path, room=room: room)
    with pytest.raises(InputError, match=f"only 1.0 GB is free {place}"):
        solve("maxi", allow_large=True)
    assert "takes 3.2 GB" in caplog.text


def test_a_large_table_is_shared_by_memory_map(monkeypatch):
    monkeypatch.setattr(tables, "LARGE_BYTES", 100)
    solve_again(allow_large=True)
    values = solve_again()._table.arrays.values
    assert values[0] == pytest.approx(YACHT, abs=1e-4)
    assert type(values.base.obj).__name__ == "mmap"


def test_a_killed_solvers_draft_is_cleared_and_a_living_ones_is_not():
    path = table_path(solve_again().rules)
    killed = leave_a_draft(path.parent)
    with atomic_file(path.with_name("living")):
        solve_again()
        assert not killed.exists() and len(list(path.parent.glob(".draft*"))) == 1


def test_equal_rules_keep_their_own_names(write):
    assert solve_again().rules.name == "yacht"
    assert solve(write("copy.toml", 'extends = "yacht"')).rules.name == "copy"
