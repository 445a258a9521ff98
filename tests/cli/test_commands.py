import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bot_files import keep_high
from helpers import ROOT, run_command, snapshot

import yatzy_sim
from yatzy_sim.cli.main import commands


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("tournament gready", "Did you mean 'greedy'?"),
        ("tournament greedy:face_tie=high", "Did you mean 'face_ties'?"),
        ("tournament greedy:face_ties=hgh", "Did you mean 'high'?"),
        ("tournament greedy:face_ties", "Write it as key=value"),
        ("tournament bonus-pace:pace=fast", "pace must be a number, not 'fast'"),
        ("tournament bonus-pace:pace=nan", "pace must be a number"),
        ("tournament bot.py:threshold=4.5", "threshold must be a whole number"),
        ("tournament bot.py:Other", "Unknown class 'Other'"),
        ("tournament boot.py", "Did you mean 'bot.py'?"),
        ("tournament --rules yatzee", "Did you mean 'yahtzee'?"),
        ("tournament --rules gone.toml", "There is no rules file gone.toml"),
        *(
            (f"tournament -n {games}", "from 1 to 10,000,000,000")
            for games in ("0", "-5", "1.5", "1e11", "many", "1e999999")
        ),
        *((f"tournament --seed {seed}", "The seed must be") for seed in ("-1", "1.5", "x", 2**64)),
        ("tournament -j 0", "The number of jobs"),
        ("tournament --timeout 0", "The timeout"),
        ("tournament --plugins nowhere", "no plugins folder"),
        (
            "tournament greedy greedy:face_ties=low",
            "Give them labels, as in: old=greedy new=greedy",
        ),
        ("tournament --out bot.py", "bot.py is a file"),
        ("tournament --out bot.py/run", "Cannot write to"),
        ("tournament --out .", "holds other things, such as bot.py"),
        ("match greedy", "2 to 6 players, not 1"),
        ("match x=greedy x=random", "Two bots are called x"),
        ("sweep greedy", "The parameters of greedy: face_ties, box_ties"),
        ("sweep bot.py --param threshold=4,x", "threshold must be a whole number"),
        ("replay greedy --game -1", "The game must be"),
        ("review greedy --out bot.py", "bot.py is a file"),
        ("replay greedy --worst 3", "are for a stored run"),
        *((f"compare greedy par --margin {margin}", "above 0") for margin in ("0", "-1", "nan")),
        ("compare greedy par --margin inf", "must be finite"),
        ("tune optimal", "optimal has nothing to tune. A parameter is an annotated field"),
        ("tune greedy", "nothing to tune. None of its parameters is a number"),
        ("tune par --param roll=2..1", "The range roll=2.0..1.0 is empty"),
        ("tune par --param roll=2..2", "is empty"),
        ("tune par --param roll=2", "give it a range, as in roll=0..10"),
        ("tune par --param roll=0..1e300", "only within"),
        ("tune par --param rol", "Did you mean 'roll'?"),
        ("tune par --param roll --param Roll=0..1", "given twice"),
        ("tune bot.py --param threshold=1..2.5", "threshold must be a whole number"),
        ("tune par --trials 0", "from 1 to 10,000"),
        ("tune par --minutes 0", "minutes above 0"),
        ("tune par --out bot.py", "bot.py is a file"),
        ("tune par --out .", "is not a tuning, and holds other things"),
        (
            f"sweep par --param roll={','.join(map(str, range(257)))}",
            "yatzy-sim tune par --param roll",
        ),
        ("moves greedy --out bot.py", "bot.py exists already"),
        ("moves greedy --out bot.py/moves", "Cannot write to"),
        ("moves greedy --out m --explore 2", "from 0 to 1"),
        ("tournament reach:target=-5", "target must be from 0 to 100,000, not -5"),
        ("sweep reach --param target=200,-5", "target must be from 0"),
        ("new 9lives", "cannot name a bot"),
        ("tournement", "Did you mean 'tournament'?"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, write, words, expected):
    write("bot.py", keep_high)
    before = snapshot(".")
    result = cli(*words.split(), status=2)
    assert expected in result.stderr and result.stdout == ""
    assert snapshot(".") == before and not Path("results").exists()


@pytest.mark.parametrize("games", ["2000", "2_000", "2e3", "2k", "0.002M", "2,000"])
def test_ways_to_write_a_count(cli, games):
    assert "2,000 games" in cli("tournament", "greedy", "-n", games).stdout


def test_the_default_tournament():
    result = run_command("tournament", "-n", 1000, "--json")
    content = json.loads(result.stdout)
    assert [bot["name"] for bot in content["strategies"]] == ["greedy", "bonus-pace", "optimal"]
    assert all(pair["difference"] < 0 for pair in content["pairs"]) and len(content["pairs"]) == 3
    assert Path(content["run"]).parent == Path("results")
    assert result.stderr.strip() == f"The run is in {content['run']}"  # and no progress bar


def test_one_game_and_one_entrant(cli):
    content = json.loads(cli("tournament", "greedy", "-n", 1, "--rules", "yacht", "--json").stdout)
    (bot,) = content["strategies"]
    assert (bot["sd"], bot["ci95"], bot["bonus_rate"], content["pairs"]) == (None, None, None, [])
    for words in (
        ["tournament", "--luck-adjust"],
        ["match", "greedy", "optimal"],
        ["review", "greedy"],
    ):
        text = cli(*words, "-n", 1).stdout
        assert "1 game" in text and "nan" not in text.split() and "None" not in text


def test_a_sweep_draws_its_chart(cli):
    result = cli("sweep", "greedy", "--param", "face_ties=low,high", "-n", 200, "--out", "run")
    assert (
        "Winner: greedy:face_ties=high" in result.stdout and Path("run/charts/sweep.png").exists()
    )


def test_version_and_list(cli):
    assert cli("--version").stdout == f"yatzy-sim {yatzy_sim.__version__}\n"
    listed = json.loads(cli("list", "--json").stdout)
    assert {"greedy", "bonus-pace", "optimal", "random", "to-win"} <= {
        bot["name"] for bot in listed["strategies"]
    }
    assert len(listed["rules"]) == 10 and "face_ties: low|high = low" in cli("list").stdout


@pytest.mark.parametrize(
    ("words", "heavy"),
    [
        ("--help", "numpy"),
        ("tournament -n 0", "numpy"),
        ("list", "numba"),
        ("tournament gready", "numba"),
        ("tournament -n 10", "pandas"),
    ],
)
def test_a_command_imports_only_what_it_needs(words, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "yatzy_sim", *words.split()]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported and heavy not in imported


def test_every_public_name_exists():
    assert all(getattr(yatzy_sim, name) is not None for name in yatzy_sim.__all__)


def test_an_option_that_is_given_twice_gets_a_warning(cli):
    result = cli("solve", "--rules", "forced", "--rules", "yacht", "--json", "--json")
    assert json.loads(result.stdout)["rules"] == "yacht"
    assert result.stderr == "Warning: --rules is given 2 times. The last, 'yacht', is used.\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("exact game.txt", "If it is a game, review it with: yatzy-sim replay game.txt"),
        ("tournament house.toml", "is a rules file"),
        ("check bot.js", "exec:node bot.js"),
        ("replay kept.txt", "a game that the page keeps"),
        ("replay long.txt", "line 1: Unknown box 'xxx"),
    ],
)
def test_a_file_of_the_wrong_kind_is_named_in_a_short_message(cli, write, words, expected):
    for name in ("game.txt", "house.toml", "bot.js"):
        write(name, "")
    write("long.txt", "12345 " + "x" * 3_000)
    shutil.copy(next(ROOT.glob("tests/stored_play/data/games/*.json")), "kept.txt")
    message = cli(*words.split(), status=2).stderr
    assert expected in message and len(message) < 400


def test_a_seed_that_is_not_the_runs_is_refused_although_it_is_the_default(cli):
    cli("tournament", "greedy", "-n", 1, "--seed", 7, "--rules", "yacht", "--out", "run")
    assert "seed 7" in cli("replay", "run").stdout
    assert "with seed 7" in cli("replay", "run", "--seed", 0, status=2).stderr
    with pytest.raises(yatzy_sim.InputError, match="with seed 7"):
        yatzy_sim.replay("run", seed=0)


def test_a_speed_is_shown_only_if_the_run_was_long_enough(write):
    def shown_speed(bot, games):
        return str(yatzy_sim.tournament(bot, games=games)).splitlines()[3].split()[-1]

    assert shown_speed("greedy", 100) == shown_speed(write("bot.py", keep_high), 2) == "-"
    assert float(shown_speed("greedy", 1_000).replace(",", "")) > 0


@pytest.mark.parametrize(("flag", "copies"), [([], 1), (["--no-code"], 0)])
def test_code_is_stored_unless_the_flag_is_given(cli, write, flag, copies):
    cli("tournament", write("bot.py", keep_high), "-n", 1, "--out", "run", *flag)
    assert len(list(Path("run/bots").glob("*"))) == copies


def test_help_has_groups_headings_and_examples_that_parse(cli):
    assert "Write a bot:\n  new " in cli("--help").stdout
    usual, rarer = cli("tournament", "-h").stdout.split("For contests:")
    assert "--games" in usual and "--budget" in rarer and "clusters:\n  -j" in rarer
    for name, command in commands.commands.items():
        example = cli(name, "--help").stdout.split(f"Example:\n  yatzy-sim {name} ")[1]
        assert command.make_context(name, example.split()).params


def test_a_report_for_print_has_the_labels_of_bots_with_parameters(cli):
    high = "greedy:face_ties=high,box_ties=first"
    cli("tournament", "greedy", high, "random", "-n", 50, "--rules", "yacht", "--out", "run")
    words = ["--format", "svg", "--width", 3.4, "--no-caption"]
    cli("report", "run", *words, "--name", f"{high}=k=1", "--name", "greedy")
    chart = Path("run/charts/means.svg").read_text("utf-8")
    assert 'width="244.8pt"' in chart and ">k=1<" in chart and ">greedy<" in chart
    assert "random" not in chart and "seed" not in chart and not [*Path("run").rglob("*.png")]
