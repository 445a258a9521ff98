"""A run accepts only its own parts (the Parquet files of games), and checks its run.json."""

import json
import shutil
import signal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from bot_files import before_each_box
from helpers import (
    ROOT,
    UNDER_WINE,
    leave_a_draft,
    parts_of,
    snapshot,
    start_command,
    stored_rows,
    wait_until,
)

from yatzy_sim import InputError, load_run, sweep, tournament, write_report

BOTS = ["x=greedy", "bonus-pace"]


@pytest.fixture(scope="module")
def played_once(tmp_path_factory):
    return tournament(BOTS, games=50, out=tmp_path_factory.mktemp("parts") / "run").path


@pytest.fixture
def run_of_50_games(played_once):
    """Put a finished run of `BOTS` in the folder "run"."""
    shutil.copytree(played_once, "run")


def assert_refused(part, reason, bots=BOTS, **options):
    before = snapshot("run")
    for use in (lambda: load_run("run"), lambda: tournament(bots, games=99, out="run", **options)):
        with pytest.raises(InputError, match=reason) as error:
            use()
        assert part.name in str(error.value)
    assert {path: data for path, data in snapshot("run").items() if path in before} == before


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"strategies": "bonus-pace"}, "`name` bonus-pace"),
        ({"strategies": "x=bonus-pace"}, "another `identity`"),
        ({"strategies": "x=greedy:box_ties=first"}, "another box_ties"),
        ({"seed": 1}, "its `seed` is 1"),
        ({"rules": "forced"}, "other `rules`"),
        ({"luck_adjust": True}, "with `luck_adjust`"),
    ],
)
def test_a_foreign_part_is_refused_and_nothing_is_deleted(run_of_50_games, other, reason):
    own, _ = parts_of("run")
    (foreign,) = parts_of(tournament(**{"strategies": "x=greedy", **other}, games=50).path)
    copy = Path(shutil.copy(foreign, "run/games/000-x"))
    assert_refused(copy, reason)
    own.unlink()  # now the foreign part would fill a gap
    assert_refused(copy, reason)


def test_a_foreign_part_saved_over_the_runs_own_is_not_taken_for_a_damaged_one(run_of_50_games):
    own, other = parts_of("run")
    assert_refused(Path(shutil.copy(other, own)), "`name` bonus-pace")


def test_a_part_of_the_same_code_with_other_weights(write):
    def read_weights(view):
        Path("w.txt").read_text()

    bot = write("bot.py", before_each_box(read_weights))
    for out in ("other", "run"):
        write("w.txt", out)
        tournament(bot, games=1, out=out)
    parts_of("run")[0].unlink()
    part = Path(shutil.copy(parts_of("other")[0], "run/games/000-keep-high"))
    assert_refused(part, "another w.txt", bot)


def test_a_part_under_another_name_or_over_its_own_games(run_of_50_games):
    (twin,) = parts_of(tournament("x=greedy", games=20).path)
    copy = Path(shutil.copy(twin, "run/games/000-x"))
    assert_refused(copy, "repeats games")
    renamed = copy.rename(copy.with_name(f"0000000050-0000000069{''.join(copy.suffixes)}"))
    assert_refused(renamed, "holds games 0 to 19")


def test_a_part_of_format_1_belongs_only_where_it_was():
    shutil.copytree(ROOT / "tests/stored_runs/format-1-luck-adjusted", "run")
    first, second = parts_of("run")
    options = {"bots": ["bonus-pace", "optimal"], "seed": 4, "luck_adjust": True}
    copy = Path(shutil.copy(second, first.parent))
    assert_refused(copy, "`name` optimal", **options)
    shutil.rmtree("run")
    tournament(options["bots"], games=50, seed=4, luck_adjust=True, out="run")
    old = ROOT / "tests/stored_runs/format-1-luck-adjusted" / first.relative_to("run")
    assert_refused(Path(shutil.copy(old, first.parent)), "does not say what played it", **options)


@pytest.mark.parametrize("stray", ["000-x/x (1).parquet", "000-x copy/x.parquet", "more.parquet"])
def test_a_copy_that_pandas_would_count_gives_a_warning(run_of_50_games, stray):
    expected = str(load_run("run"))
    Path("run/games", stray).parent.mkdir(exist_ok=True)
    shutil.copy(parts_of("run")[0], Path("run/games", stray))
    with pytest.warns(UserWarning, match="is no part of this run") as warned:
        assert str(load_run("run")) == expected
    assert str(Path(stray).parts[0]) in str(warned[0].message) and len(stored_rows("run")) == 150


@pytest.mark.skipif(UNDER_WINE, reason="Wine 8 lacks a system library that fastparquet needs")
def test_fastparquet_reads_what_pyarrow_does():
    import fastparquet

    for part in parts_of(tournament("greedy", games=70_000).path):
        with part.open("rb") as file:
            theirs = fastparquet.ParquetFile(file).to_pandas()
        assert theirs.to_numpy().tolist() == pq.read_table(part).to_pandas().to_numpy().tolist()


@pytest.mark.parametrize(
    ("path", "value", "key"),
    [
        (["kind"], "match", "kind"),
        (["kind"], "league", "kind"),
        (["luck_adjust"], True, "luck_adjust"),
        (["luck_adjust"], "no", "luck_adjust"),
        (["seed"], "0", "seed"),
        (["seed"], 1, "seed"),
        (["games"], "many", "games"),
        (["format_version"], "2", "format_version"),
        (["optimum"], "high", "optimum"),
        (["sweep"], {"strategy": None, "grid": {}}, "sweep.grid"),
        (["strategies", 0, "name"], None, "strategies[0].name"),
        (["strategies", 1, "folder"], "000-x", "strategies[1].folder"),
        (["strategies", 1, "folder"], "../x", "strategies[1].folder"),
        (["strategies", 0, "games"], "50", "strategies[0].games"),
        (["strategies", 0, "games_per_second"], "fast", "strategies[0].games_per_second"),
    ],
)
def test_an_edited_manifest_gets_a_message_with_the_key(cli, run_of_50_games, path, value, key):
    manifest = Path("run/run.json")
    content = inner = json.loads(manifest.read_text())
    for step in path[:-1]:
        inner = inner[step]
    inner[path[-1]] = value
    manifest.write_text(json.dumps(content))
    assert key in cli("report", "run", status=2).stderr


@pytest.mark.slow
def test_a_report_goes_into_the_run_after_a_change_of_folder(tmp_path, monkeypatch):
    run = tournament("greedy", games=5, out="run")
    Path("elsewhere").mkdir()
    Path("run/charts").mkdir()
    leave_a_draft("run/charts")
    monkeypatch.chdir("elsewhere")
    assert write_report(run) == tmp_path / "run" / "report.html"
    assert not list(Path().iterdir()) and not list(tmp_path.rglob(".draft*"))


@pytest.mark.slow
def test_a_sweeps_fresh_games_are_stored_and_continued(write):
    def stall_once_fresh_games_are_stored(view):
        while view.turn == 15 and Path("slow").exists():
            if len(list(Path().glob("run/confirming/*/games/*/*"))) < 2:
                break

    bot = write("bot.py", before_each_box(stall_once_fresh_games_are_stored))
    grid = {"threshold": [1, 5]}
    Path("slow").touch()
    words = ["sweep", bot, "--param", "threshold=1,5", "-n", 100, "-j", 1, "--out", "run"]
    with start_command(*words) as command:
        wait_until(lambda: len(list(Path().glob("run/confirming/*/games/*/*"))) > 1)
        command.send_signal(signal.SIGINT)
        assert "To continue: yatzy-sim sweep bot.py" in command.communicate()[1]
    Path("slow").unlink()
    kept = {path: data for path, data in snapshot("run").items() if path.suffix == ".parquet"}
    with pytest.warns(UserWarning, match="its winner lacks fresh games"):
        assert not load_run("run").finished

    run = sweep(bot, grid, games=100, out="run")
    fresh = tournament(bot, games=100, seed=1).summary()["mean"][0]
    assert run.finished and run.as_dict()["winner"]["mean"] == fresh
    assert kept.items() <= snapshot("run").items() and len(stored_rows("run")) == 200

    finished = snapshot("run")
    assert sweep(bot, grid, games=10, out="run").as_dict() == run.as_dict()
    assert snapshot("run") == finished
    assert sweep(bot, grid, games=120, out="run").as_dict()["winner"]["games"] == 120
