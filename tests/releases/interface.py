"""The public interface as plain data: names, signatures, members, options, JSON keys and routes.

To pin a release, run this at its commit: python tests/releases/interface.py

A member of a class is public only if a JSON file here lists it, and a new release keeps all the
members of the earlier ones. To make a member public, first add its name to the JSON file of the
coming release, as in {"members": {"View": {"new_member": {}}}}. Never edit a released file.
"""

import contextlib
import inspect
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import click
import gymnasium
from click.testing import CliRunner

import yatzy_sim
from yatzy_sim import gym, strategies
from yatzy_sim.cli.main import commands
from yatzy_sim.interactive.session import Offer
from yatzy_sim.interactive.web import make_app
from yatzy_sim.interactive.web_store import StoredGames

RELEASES = sorted(Path(__file__).resolve().parent.glob("*.json"))

JSON_COMMANDS = [
    "tournament greedy bonus-pace -n 20 --rules yacht",
    "tournament greedy bonus-pace -n 20 --rules yacht --luck-adjust",
    "match greedy bonus-pace -n 20 --rules yacht",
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


def signature(function):
    """Map each parameter to how it is passed, and to its default."""
    return {
        name: {
            "kind": parameter.kind.name,
            "place": None if parameter.kind is parameter.KEYWORD_ONLY else place,
            "default": None if parameter.default is parameter.empty else repr(parameter.default),
        }
        for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items())
    }


def names():
    described = {}
    for name in yatzy_sim.__all__:
        thing = getattr(yatzy_sim, name)
        if inspect.isfunction(thing):
            described[name] = {"signature": signature(thing)}
        elif inspect.isclass(thing):
            bases = [base.__name__ for base in thing.__mro__ if base.__module__ == "builtins"]
            public = [base.__name__ for base in thing.__mro__ if base.__name__ in yatzy_sim.__all__]
            described[name] = {"bases": dict.fromkeys(bases + public, True)}
        else:
            described[name] = {}
    return described


def samples():
    """An object of every public class, and of the classes that their members hold."""
    Path("tiny.toml").write_text(TINY_RULES)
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
        "Review.worst[].example": review.worst[0].example,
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
    }


def members():
    """The pinned members that still exist, with the signatures of the methods."""
    pinned = defaultdict(set)
    for release in RELEASES:
        for kind, own in json.loads(release.read_text("utf-8")).get("members", {}).items():
            pinned[kind].update(own)
    described = {}
    for kind, sample in samples().items():
        described[kind] = {}
        for name in sorted(pinned[kind].intersection(dir(sample))):
            member = getattr(sample, name)
            is_method = inspect.ismethod(member)
            described[kind][name] = {"signature": signature(member)} if is_method else {}
    return described


def built_in_bots():
    listed = json.loads(CliRunner().invoke(commands, ["list", "--json"]).stdout)
    return {
        "parameters": {
            bot["name"]: {parameter["name"]: parameter for parameter in bot["parameters"]}
            for bot in listed["strategies"]
        },
        "classes": {
            bot["name"]: getattr(strategies, bot["name"].title().replace("-", "")).__name__
            for bot in listed["strategies"]
        },
        "rules": {
            rules["name"]: yatzy_sim.load_rules(rules["name"]).digest for rules in listed["rules"]
        },
    }


def options():
    def describe(parameter):
        default = parameter.to_info_dict()["default"]
        return {
            "required": parameter.required,
            "repeats": parameter.multiple or parameter.nargs == -1,
            "is_flag": getattr(parameter, "is_flag", False),
            "default": default if isinstance(default, str | float) else None,
        }

    return {
        name: {
            spelling: describe(parameter)
            for place, parameter in enumerate(command.params)
            for spelling in (
                parameter.opts if isinstance(parameter, click.Option) else [f"argument {place}"]
            )
        }
        for name, command in {"": commands, **commands.commands}.items()
    }


def shape(value):
    """The keys and types of a JSON value. A list is described by its first item."""
    if isinstance(value, dict):
        return {"number" if key.isdigit() else key: shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return {"[]": shape(value[0])} if value else {}
    return {} if value is None else {type(value).__name__: {}}


def json_keys():
    shapes = {}
    Path("broken.py").write_text("1 / 0")
    Path("tiny.toml").write_text(TINY_RULES)
    for line in JSON_COMMANDS:
        result = CliRunner().invoke(commands, [*line.split(), "--json"], catch_exceptions=False)
        content = json.loads(result.stdout)
        if "seconds" in content:  # null if the table was cached, and otherwise a number
            content["seconds"] = None
        shapes[line] = shape(content)
        if "run" in content:
            for stored in sorted(Path(content["run"]).glob("*.json")):
                shapes[f"{stored.name} of {line}"] = shape(json.loads(stored.read_text("utf-8")))
    return shapes


def learning():
    described = {"observe_moves": signature(gym.observe_moves)}
    described["choose_actions"] = signature(gym.PolicyStrategy.choose_actions)
    for env in (gymnasium.make("Yatzy-v0"), gymnasium.make_vec("Yatzy-v0", 2)):
        observation, info = env.reset(seed=0)
        described[type(env).__name__] = {
            "signature": signature(type(env)),
            "observation": repr(observation.shape),
            "info": {key: {} for key in info},
        }
    return described


def routes():
    app = make_app(Offer({}, {}, []), StoredGames(Path("games"), {}), port=80)
    rules = app.url_map.iter_rules()
    return {f"{method} {rule}": {} for rule in rules for method in sorted(rule.methods)}


def differences(released, present, path=""):
    """Yield each incompatible change: a removal, a change, or a new required argument."""
    if not (isinstance(released, dict) and isinstance(present, dict)):
        is_now_optional = (path.rpartition("/")[2], released) in (
            ("required", True),
            ("default", None),
        )
        if released != present and not (is_now_optional and present in (False, "None")):
            yield f"{path} was {released!r}, and is {present!r}"
        return
    for key in released:
        if key in present:
            yield from differences(released[key], present[key], f"{path}/{key}")
        else:
            yield f"{path}/{key} is gone"
    for key in present.keys() - released.keys():
        if _must_be_given(present[key]):
            yield f"{path}/{key} is new, and has no default"


def _must_be_given(added):
    if not isinstance(added, dict):
        return False
    is_parameter = isinstance(added.get("kind"), str) and not added["kind"].startswith("VAR")
    return added.get("required") is True or (is_parameter and added["default"] is None)


PARTS = {
    part.__name__: part
    for part in (names, members, built_in_bots, options, json_keys, learning, routes)
}

if __name__ == "__main__":
    pinned = Path(__file__).resolve().with_name(f"{yatzy_sim.__version__}.json")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        interface = {name: part() for name, part in PARTS.items()}
    pinned.write_text(json.dumps(interface, indent=1) + "\n", "utf-8")
