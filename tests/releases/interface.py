"""What the manual promises, as lines of text: names, members, bots, options and JSON keys.

To bring the snapshot in interface.txt up to date, run: python tests/releases/interface.py

A line that changes or goes may break a user's program, and then needs an upgrade step in
CHANGELOG.md. A member of a class is public only if the snapshot lists it, so to make one public,
first add a line such as `View.new_member` there. It then appears in the API reference too.
"""

import contextlib
import inspect
import json
import re
import tempfile
from pathlib import Path

import gymnasium
from click.testing import CliRunner

import yatzy_sim
from yatzy_sim import gym, strategies
from yatzy_sim.cli.main import commands

SNAPSHOT = Path(__file__).resolve().with_name("interface.txt")

JSON_COMMANDS = [
    "tournament greedy bonus-pace -n 20 --rules yacht",
    "tournament greedy bonus-pace -n 20 --rules yacht --luck-adjust",
    "match greedy bonus-pace -n 20 --rules yacht",
    "learn --rules tiny.toml --games 1",
    "sweep greedy --param face_ties=low,high -n 20 --rules yacht --luck-adjust",
    "list",
    "rules yahtzee",
    "solve --rules yacht",
    "check greedy --rules forced",
    "replay greedy --rules yacht",
    "review greedy -n 20 --rules yacht",
    "exact greedy --rules forced",
    "advise 22555 --rolls-left 1 --rules yacht",
    "advise 22555 --rolls-left 1 --rules yacht --target 200",
    "solve --rules yacht --target 200",
    "tournament greedy broken.py -n 20 --rules yacht --keep-going",
    "tournament greedy -n 20 --rules yacht --out stored",
    "replay stored --worst 2",
    "compare greedy bonus-pace --rules yacht",
    "tune greedy --param face_ties --trials 2 -n 20 --rules yacht",
    "moves greedy -n 2 --rules yacht --out moves.parquet",
    "league greedy bonus-pace -n 20 --rules yacht",
    "guide --rules tiny.toml --size 1",
    "solve --rules tiny.toml --players 2",
    "advise 22555 --rolls-left 1 --rules yacht --card open=fives,total=90"
    " --opponent open=ones,total=100",
]
TINY_RULES = "dice = 2\n[boxes]\nones = { face = 1 }\n"


def pinned(part):
    """The lines under a heading of the snapshot."""
    text = SNAPSHOT.read_text("utf-8").partition(f"[{part}]\n")[2]
    return text.partition("\n\n")[0].splitlines()


def signature(function):
    """A function's parameters with their defaults, and without their types."""
    whole = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for one in whole.parameters.values()]
    return str(inspect.Signature(parameters))


def names():
    for home in (yatzy_sim, gym):
        for name in sorted(home.__all__):
            thing = getattr(home, name)
            yield name + (signature(thing) if inspect.isfunction(thing) else "")


def samples():
    """An object of every public class, and of the classes that their members hold."""
    Path("tiny.toml").write_text(TINY_RULES)
    Path("scores.csv").write_text("Anna,Erik\n231,198\n")
    view = yatzy_sim.View.of("12345", opponents=["ones=1"])
    views = yatzy_sim.Views.of("12345", opponents=["ones=1"])
    review = yatzy_sim.review("greedy", games=20, rules="yacht")
    replay = yatzy_sim.replay("greedy", rules="yacht")
    report = yatzy_sim.check("greedy", rules="tiny.toml", games=2)
    comparison = yatzy_sim.compare("greedy", "bonus-pace", rules="yacht", games=20)
    run = yatzy_sim.tournament("greedy", games=2, rules="yacht")
    return {
        "Strategy": strategies.Random(),
        "BatchStrategy": strategies.Greedy(),
        "View": view,
        "Opponent": view.opponents[0],
        "Views": views,
        "Opponents": views.opponents,
        "Rules": view.rules,
        "TurnPlan": yatzy_sim.plan_turn(sum),
        "Solution": yatzy_sim.solve("yacht"),
        "Run": run,
        "Review": review,
        "Review.worst[]": review.worst[0],
        "Review.worst[].examples[]": review.worst[0].examples[0],
        "Distribution": yatzy_sim.exact("greedy", rules="tiny.toml"),
        "Replay": replay,
        "Replay.steps[]": replay.steps[0],
        "CheckReport": report,
        "CheckError": yatzy_sim.CheckError(report),
        "Move": yatzy_sim.advise("12345", rolls_left=0, rules="yacht")[0],
        "ValueStrategy": strategies.Par(),
        "States": yatzy_sim.States.of({}),
        "TargetSolution": yatzy_sim.solve("yacht", target=200),
        "Evaluation": yatzy_sim.evaluate("greedy", games=2),
        "Comparison": comparison,
        "Comparison.disagreements[]": comparison.disagreements[0],
        "Tuning": yatzy_sim.tune("greedy", ["face_ties"], trials=2, games=20, rules="yacht"),
        "MoveFile": yatzy_sim.moves("greedy", games=2, rules="yacht", out="sample.parquet"),
        "Review.suggestions[]": yatzy_sim.review("greedy", games=200, rules="yacht").suggestions[0],
        "Guide": (guide := yatzy_sim.guide("tiny.toml", size=1)),
        "CheatSheet": yatzy_sim.load_sheet(guide.sheet, "tiny.toml"),
        "League": yatzy_sim.league(["greedy", "random"], games=2, rules="yacht"),
        "TwoPlayerSolution": yatzy_sim.solve("tiny.toml", players=2),
        "Replays": yatzy_sim.replay(run, worst=2),
        "Learning": yatzy_sim.learn("tiny.toml", games=1),
        "Game": yatzy_sim.Game(),
        "Rollout": yatzy_sim.rollouts(view, games=2)[0],
        "ScoreReview": (scores := yatzy_sim.review("scores.csv")),
        "PlayerScores": scores.players[0],
    }


def members():
    """The pinned members that still exist, with the signatures of the methods."""
    public = {line.partition("(")[0] for line in pinned("members")}
    for kind, sample in samples().items():
        for name in dir(sample):
            if f"{kind}.{name}" in public:
                member = getattr(sample, name)
                yield f"{kind}.{name}{signature(member) if inspect.ismethod(member) else ''}"


def built_in_bots():
    listed = json.loads(CliRunner().invoke(commands, ["list", "--json"]).stdout)
    for bot in listed["strategies"]:
        bot_class = getattr(strategies, bot["name"].title().replace("-", ""))
        parameters = (f"{one['name']}={one['default']}" for one in bot["parameters"])
        yield " ".join([bot["name"], bot_class.__name__, *parameters])
    for rules in listed["rules"]:
        yield f"{rules['name']} {yatzy_sim.load_rules(rules['name']).digest}"


def options():
    for name, command in commands.commands.items():
        for parameter in command.params:
            default = parameter.to_info_dict()["default"]
            shown = f" {default}" if isinstance(default, str | float) else ""
            if parameter.param_type_name == "option":
                yield f"{name} {' '.join(parameter.opts)}{shown}"


def keys(value, path=""):
    """A line for each object in a JSON value, with its keys. A list stands for its first item."""
    if isinstance(value, list) and value:
        yield from keys(value[0], f"{path}[]")
    elif isinstance(value, dict) and not re.search(r"(boxes|by_box|card|labels)$", path):
        items = {re.sub(r"^\d+$", "N", key): item for key, item in value.items()}
        yield f"{path or '.'}: {' '.join(items)}"
        for key, item in items.items():
            yield from keys(item, f"{path}.{key}")


def json_keys():
    Path("broken.py").write_text("1 / 0")
    Path("tiny.toml").write_text(TINY_RULES)
    for line in JSON_COMMANDS:
        result = CliRunner().invoke(commands, [*line.split(), "--json"], catch_exceptions=False)
        yield line
        yield from (f"    {one}" for one in keys(json.loads(result.stdout)))


def learning():
    yield f"PolicyStrategy.choose_actions{signature(gym.PolicyStrategy.choose_actions)}"
    for env in (gymnasium.make("Yatzy-v0"), gymnasium.make_vec("Yatzy-v0", 2)):
        observation, info = env.reset(seed=0)
        yield f"{type(env).__name__}{signature(type(env))}"
        yield f"    observation {observation.shape}, info: {' '.join(info)}"


PARTS = {
    part.__name__: part for part in (names, members, built_in_bots, options, json_keys, learning)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        parts = ["\n".join([f"[{name}]", *part()]) for name, part in PARTS.items()]
    SNAPSHOT.write_text("\n\n".join(parts) + "\n", "utf-8")
