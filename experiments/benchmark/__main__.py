"""The benchmark: what each kind of bot and each command takes, beside the Rust yatzy-solver.

Each part of its text is one function, which measures its work and returns its text. With
`--quick`, only the headline table is measured, and it is printed instead of saved.
"""

import json
import shlex
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import click
from joblib import cpu_count

from experiments.benchmark.call_timing import CALL_GAMES
from experiments.benchmark.commands import ROUNDS, Commands, check, check_mean, rounded
from experiments.benchmark.overheads import leagues, reading, starting_up
from experiments.columns import FREE_COLUMN
from experiments.findings import HOUSE_RULES, KEEP_HIGH, hardware, save, section, table

YAMB_GAMES, LEARNED_GAMES, MATCH_GAMES = 2_000_000, 100_000, 200_000

RULE_LIST = KEEP_HIGH.with_name("rule_list.py")
KEEP_HIGH_BATCH = KEEP_HIGH.with_name("keep_high_batch.py")
PAR = KEEP_HIGH.parents[2] / "strategies" / "par.py"
ROUGH_PAR = "par:patience=0.6,upper_patience=0.3,yatzy_patience=0.2,bonus_patience=0.2,spread=2"
SAVED_ROLLS = HOUSE_RULES / "saved-rolls.toml"
ENDGAME = (
    *("25566", "--rolls-left", 2),
    *("--card", "open=ones+fives+sixes+full_house+yatzy,upper=27,total=120"),
    *("--opponent", "open=twos+threes+fours+small_straight+chance,upper=36,total=132"),
)
LEAGUE = ["optimal", "to-win", "par", "bonus-pace", "greedy", KEEP_HIGH_BATCH]

# For each built-in bot: how many games it usually plays, and how many if rolls are saved.
BOT_GAMES = {
    "greedy": (5_000_000, 5_000_000),
    "bonus-pace": (3_000_000, 1_000_000),
    "optimal": (3_000_000, 50_000),
    "to-win": (200_000, 20_000),
}


def write_bots(folder: Path) -> None:
    """Write the bots that are small changes to others, as a user's files."""
    keep_high, rule_list = KEEP_HIGH.read_text("utf-8"), RULE_LIST.read_text("utf-8")
    files = {
        "cached.py": f"{keep_high}\n    cache_moves = True\n",
        "uncached.py": rule_list.replace("cache_moves = True", "cache_moves = False"),
        # With a float, every trial of a tuning is a different bot.
        "tunable.py": keep_high.replace("threshold: int = 5", "threshold: float = 4.5"),
        "par.py": PAR.read_text("utf-8"),
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def headline(commands: Commands, rounds: int) -> str:
    """The table that the README repeats. The peer and our commands take turns in every round."""
    scratch, solving = commands.scratch, "Solving optimal play"
    plays = [
        ("The built-in `optimal`", 20_000_000, "optimal", "optimal"),
        ("`keep-high` in plain Python", 400_000, "keep-high", KEEP_HIGH),
        ("`keep-high` with `cache_moves`", 2_000_000, "keep-high", scratch / "cached.py"),
        ("`keep-high` as a batch bot", 10_000_000, "keep-high", KEEP_HIGH_BATCH),
        ("`par`, a value bot", 5_000_000, "par", scratch / "par.py"),
    ]
    yamb, on_yamb = "`greedy` on `yamb`, with 52 turns", ("tournament", "greedy", "--rules", "yamb")
    commands.play("warm-up", 10_000, *on_yamb)
    for _, _, bot, spec in plays:
        commands.tournament("warm-up", 10_000, bot, spec)
    peers = []
    for _ in range(rounds):
        peers.append(peer := commands.peer())
        solved = commands.run(solving, "solve", "--force")
        commands.seconds[solving][-1] = solved["seconds"]  # without start-up, like the peer's
        for side in (peer, solved):
            check("optimal", side["expected_score"], 0.001)
        for bot in ("optimal", "keep-high"):
            check_mean(bot, peer[bot])
        for name, games, bot, spec in plays:
            commands.tournament(name, games, bot, spec)
        commands.play(yamb, YAMB_GAMES, *on_yamb)

    def row(label: str, name: str, peer: str) -> list[str]:
        theirs = [peer, commands.memory("peer")] if peer else ["", ""]
        return [label, commands.time(name), commands.rate(name), commands.memory(name), *theirs]

    peer_rates = {
        bot: f"{rounded(median(peer[bot]['rate'] for peer in peers))} games a second"
        for bot in ("optimal", "keep-high")
    }
    rows = [row(solving, solving, f"{rounded(median(peer['seconds'] for peer in peers))} s")]
    rows += [
        row(f"{name}, {games:,} games", name, peer_rates.get(bot, ""))
        for name, games, bot, _ in plays
    ]
    rows.append(
        row(
            f"{yamb}, {YAMB_GAMES:,} games",
            yamb,
            f"{peer_rates['optimal']}, optimal and Scandinavian",
        )
    )
    return table(["Work", "Time", "Games a second", "Memory", "yatzy-solver", "Its memory"], rows)


def games_table(commands: Commands, names: list[str]) -> str:
    rows = [[one, commands.time(one), commands.rate(one), commands.memory(one)] for one in names]
    return table(["Work", "Time", "Games a second", "Memory"], rows)


def other_bots(commands: Commands) -> list[str]:
    def program(script: str) -> str:
        return f"keep-high=exec:{shlex.join(['node', str(KEEP_HIGH.with_name(script))])}"

    plays = [
        ("`rule-list` in plain Python", 100_000, "rule-list", commands.scratch / "uncached.py"),
        ("`rule-list` with `cache_moves`", 1_000_000, "rule-list", RULE_LIST),
        ("`keep-high` in JavaScript", 100_000, "keep-high", program("keep_high.js")),
        (
            "The same, parsing only what it uses",
            100_000,
            "keep-high",
            program("keep_high_picking.js"),
        ),
    ]
    names = []
    for label, games, bot, spec in plays:
        names.append(f"{label}, {games:,} games")
        commands.tournament(names[-1], games, bot, spec)
    return [
        "### Longer bots, and programs",
        "`rule-list` has about twenty lines of rules of thumb, so it is closer to a real bot. "
        "[A program](../docs/programs.md) gets its questions as JSON.",
        games_table(commands, names),
    ]


def long_runs(commands: Commands) -> list[str]:
    names = []
    for games in (1_000, 100_000, 1_000_000, 100_000_000):
        names.append(f"`optimal`, {games:,} games")
        commands.tournament(names[-1], games, "optimal", "optimal")
    names.append("`report` on that last run")
    commands.python(names[-1], "-m", "yatzy_sim", "report", commands.out)
    rows = []
    for bot, spec, games in (
        ("greedy", "greedy", 20_000_000),
        ("optimal", "optimal", 20_000_000),
        ("keep-high", KEEP_HIGH, 200_000),
    ):
        one, every = f"{bot} on one core", f"{bot} on all cores"
        commands.tournament(one, games, bot, spec, "--jobs", 1)
        commands.tournament(every, games, bot, spec)
        gain = commands.seconds[one][0] / commands.seconds[every][0]
        rows.append(
            [f"`{bot}`, {games:,} games", commands.rate(one), commands.rate(every), f"{gain:.2f}"]
        )
    return [
        "### Short and long runs",
        games_table(commands, names),
        "### More cores",
        table(["Work", "Games a second on one core", f"On {cpu_count()} cores", "Gain"], rows),
    ]


def luck_adjusted_match(commands: Commands) -> list[str]:
    words = "match", "to-win", "optimal"
    commands.play("warm-up", 1_000, *words, "--luck-adjust")
    commands.play("Plain", MATCH_GAMES, *words)
    bot = commands.play("Luck-adjusted", MATCH_GAMES, *words, "--luck-adjust")["players"][0]
    margins = {"Plain": bot["ci95"], "Luck-adjusted": bot["adjusted_ci95"]}
    saved, cost = (
        (bot["ci95"] / bot["adjusted_ci95"]) ** 2,
        commands.ratio("Luck-adjusted", "Plain"),
    )
    rows = [
        [name, commands.time(name), commands.memory(name), f"± {ci95:.3%}"]
        for name, ci95 in margins.items()
    ]
    return [
        "### A luck-adjusted match",
        table(
            [f"`to-win` against `optimal`, {MATCH_GAMES:,} games", "Time", "Memory", "Interval"],
            rows,
        ),
        f"A plain match needs {saved:.0f} times as many games for the same interval. A "
        f"luck-adjusted game takes {cost:.2f} times as long, so the answer comes "
        f"{saved / cost:.0f} times as soon.",
    ]


def learned_values(commands: Commands) -> list[str]:
    yamb, hint = ("--rules", "yamb"), "`advise` on the first turn"
    playing, training = f"`learned`, {LEARNED_GAMES:,} games", "`learn`, with its defaults"
    commands.play("warm-up", 100, "tournament", "learned", *yamb)
    commands.run("warm-up", "learn", "--rules", "yacht", "--games", 2_000)
    for name in ("warm-up", *[hint] * ROUNDS):
        commands.run(name, "advise", 11166, "--rolls-left", 2, *yamb)
    commands.play(playing, LEARNED_GAMES, "tournament", "learned", *yamb)
    peer = commands.peer()
    commands.run(training, "learn", *yamb, "--force")
    solves = commands.seconds[training][0] / peer["seconds"]
    share = LEARNED_GAMES / commands.seconds[playing][0] / peer["optimal"]["rate"]
    return [
        "### Learned values on `yamb`",
        games_table(commands, [hint, playing, training]),
        f"The training takes as long as {solves:.0f} of yatzy-solver's solves. `learned` plays "
        f"{share:.2f} as many games a second as that solver plays optimal Scandinavian ones.",
    ]


def other_commands(commands: Commands) -> list[str]:
    names = []

    def named(name: str) -> str:
        names.append(name)
        return name

    commands.run("warm-up", "exact", "optimal", "--rules", "forced")
    commands.play("warm-up", 1_000, "match", "to-win", "optimal")
    commands.run("warm-up", "advise", *ENDGAME)
    commands.write("warm-up", "guide", "--rules", "forced", "--size", 1)
    commands.run("warm-up", "review", KEEP_HIGH, "--games", 200)
    commands.play("warm-up", 100, "tournament", "greedy", "bonus-pace", "par", "--luck-adjust")

    advice = commands.run(named("`advise`: an exact endgame, five boxes each"), "advise", *ENDGAME)
    check("endgame", advice["options"][0]["win"], 0.0001)
    for bot, spec in (("optimal", "optimal"), ("rule-list", RULE_LIST)):
        check(bot, commands.run(named(f"`exact` of `{bot}`"), "exact", spec)["mean"], 0.001)
    check(
        "keep-high", commands.run(named("`review` of `keep-high`"), "review", KEEP_HIGH)["mean"], 2
    )
    guide = commands.write(named("`guide`, with a cheat sheet of 12 rules"), "guide", "--size", 12)
    check("optimal", guide["optimum"], 0.001)
    name = named(f"`league` of {len(LEAGUE)} bots, 10,000 games for each pair")
    commands.write(name, "league", *LEAGUE, "--games", 10_000)
    tuned = commands.write(named("`tune` of `par`, 200 trials"), "tune", ROUGH_PAR, "--trials", 200)
    if not tuned["gain"] > 0:
        raise RuntimeError(f"Tuning did not improve a badly tuned bot: {tuned}.")
    moves = "moves", "optimal", "--games", 200_000, "--out", commands.scratch / "moves.parquet"
    commands.run(named("`moves optimal`, 200,000 games"), *moves)
    solved = commands.run(named("`solve --target 301`"), "solve", "--target", 301)
    check("chance of 301", solved["chance"], 0.0001)
    commands.play(named("`tournament reach`, 200,000 games"), 200_000, "tournament", "reach")
    name = named("`solve` of Yamb with only its free column, 10 million states")
    check(
        "free column", commands.run(name, "solve", "--rules", FREE_COLUMN)["expected_score"], 0.001
    )
    solved = commands.run(named("`solve --rules maxi`"), "solve", "--rules", "maxi")
    check("maxi", solved["expected_score"], 0.005)
    rows = [[name, commands.time(name), commands.memory(name)] for name in names]
    return ["### Other commands", table(["Command", "Time", "Memory"], rows)]


def rule_sets(commands: Commands) -> list[str]:
    rows = []
    for rules in (
        "scandinavian",
        "forced",
        "classic",
        "yahtzee",
        "yacht",
        "kismet",
        SAVED_ROLLS,
        "maxi",
    ):
        row = [f"`{rules}`" if isinstance(rules, str) else "`scandinavian` with saved rolls"]
        for bot, (usual, with_saved_rolls) in BOT_GAMES.items():
            games = with_saved_rolls if rules in (SAVED_ROLLS, "maxi") else usual
            words = ["match", bot, "optimal"] if bot == "to-win" else ["tournament", bot]
            commands.play("warm-up", 100, *words, "--rules", rules)
            commands.play(name := f"{bot} on {rules}", games, *words, "--rules", rules)
            row.append(commands.rate(name))
        rows.append(row)
    for rules, bot in product(("triple", "yamb", "balut"), ("greedy", "bonus-pace")):
        commands.play("warm-up", 100, "tournament", bot, "--rules", rules)
        commands.play(
            f"{bot} on {rules}", BOT_GAMES[bot][0] // 5, "tournament", bot, "--rules", rules
        )
    for rules in ("triple", "yamb", "balut"):
        rates = (commands.rate(f"{bot} on {rules}") for bot in ("greedy", "bonus-pace"))
        rows.append([f"`{rules}`", *rates, "", ""])
    return [
        "### The built-in bots under every rule set",
        "Games a second, in runs of up to half a minute. `to-win` plays against `optimal`. Saved "
        "rolls slow down a bot that plans, because it plans for every roll that it has.",
        table(["Rules", *(f"`{bot}`" for bot in BOT_GAMES)], rows),
    ]


def from_python(commands: Commands) -> list[str]:
    timed = json.loads(commands.python("calls", "-m", "experiments.benchmark.call_timing"))
    evaluate, tournament = (rounded(timed["calls"][call]) for call in ("evaluate", "tournament"))
    rows = [[name, rounded(rate)] for name, rate in timed["steps"].items()]
    searched = [
        [f"`{policy}`", f"`{rules}`", rounded(rate), f"{share:.2f}"]
        for policy, rules, rate, share in timed["rollouts"]
    ]
    return [
        "### From Python",
        f"For {CALL_GAMES:,} games of a batch bot, a call of `evaluate` takes {evaluate} s, and "
        f"one of `tournament` takes {tournament} s.",
        "The Gymnasium environment and `Game` run on one core. They are timed with random legal "
        "moves that were drawn beforehand.",
        table(["Environment", "Steps a second"], rows),
        f"Here `rollouts` plays {CALL_GAMES:,} games after each move of a first roll. The last "
        "column compares it with `evaluate` of the policy, on one core too.",
        table(["Policy", "Rules", "Games a second", "Share of the policy's speed"], searched),
    ]


@click.command()
@click.option("--quick", is_flag=True, help="Print only the headline table, from one round.")
def main(quick: bool) -> None:
    """Measure speed and memory, and write their section of results/benchmark.md."""
    with tempfile.TemporaryDirectory() as folder:
        commands = Commands(Path(folder))
        write_bots(commands.scratch)
        if quick:
            print(f"{hardware()}.\n\n{headline(commands, rounds=1)}")
            return
        parts = [
            f"Everything in this section was measured in one run, on {hardware()}. A time is that "
            "of the whole command, including start-up and writing the results, and memory is its "
            "peak. [Performance](../docs/performance.md) gives the method, and ways to speed up "
            "a bot.",
            "### Kinds of bots, beside yatzy-solver",
            "yatzy-solver 1.0.0 is a Rust package that solves and plays the same game. It runs a "
            "bot of yours as a Python function, and has no faster way. `keep-high` is the README's "
            f"ten-line bot. Times are medians of {ROUNDS} rounds, with their range in brackets. "
            "The solves are timed without start-up.",
            headline(commands, ROUNDS),
            *other_bots(commands),
            *long_runs(commands),
            *luck_adjusted_match(commands),
            *learned_values(commands),
            *other_commands(commands),  # this solves `maxi`, which the next section needs
            *rule_sets(commands),
            *leagues(commands),
            *reading(commands),
            *starting_up(commands),
            *from_python(commands),
        ]
    save("benchmark", section("Speed and memory", "benchmark", *parts))


if __name__ == "__main__":
    main()
