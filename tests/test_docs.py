"""The docs' examples are run in order. A block that starts with a file's name is that file."""

import inspect
import re
import shlex
import sys
from pathlib import Path

import pytest
from helpers import ROOT

import yatzy_sim

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, cli):
    """What the commands printed, and how many blocks were run."""
    blocks = re.findall(
        r"^```(python|toml|sh|text(?=\n# ))\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )
    printed = ""
    for language, code in blocks:
        if named := re.match(r"# (\w+\.(?:py|toml|txt))\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            names = {"__name__": "__main__"}
            exec(code, names)
            for name in filter(re.compile("test_").match, list(names)):
                names[name]()
        else:
            for line in code.splitlines():
                program, *words = shlex.split(line, comments=True)
                assert program == "yatzy-sim"
                printed += cli(*words).stdout
    return printed, len(blocks)


@pytest.mark.parametrize(
    "name", ["README", "api", "bots", "charts", "improving", "playing", "rules", "runs"]
)
def test_the_examples_run(cli, monkeypatch, name):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    (page,) = (page for page in PAGES if page.stem == name)
    assert run_examples(page, cli)[1] > 0


def test_the_recipes_for_learning_give_better_and_better_bots(cli, capsys):
    run_examples(ROOT / "docs" / "learning.md", cli)
    stepped, imitated, fitted = re.findall(r"average[ds] ([\d.]+)", capsys.readouterr().out)
    assert 30 < float(stepped) < 60 and 100 < float(imitated) < 160 < float(fitted)


def test_the_tutorial_shows_what_it_says_and_ends_with_a_better_bot(cli):
    page = ROOT / "docs" / "tutorial.md"
    printed, _ = run_examples(page, cli)
    assert re.search(r"```text\n(.*?)```", page.read_text("utf-8"), re.S)[1] in printed
    assert re.search(r"^my-bot +greedy +\+34\.", printed, re.M)
    assert re.search(r"^better is stronger than my-bot, by (19|20|21) ", printed, re.M)
    gain, ci95 = re.search(r"better gains \+([\d.]+) ± ([\d.]+)", printed).groups()
    assert float(gain) > float(ci95)
    assert re.search(r"^par +my-value +", printed, re.M)


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "results" / "README.md"], ids=lambda page: page.stem
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in (re.sub(r"[^\w-]", "", one.replace(" ", "-")) for one in headings)


def test_every_public_name_is_documented():
    text = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "charts.md"))
    assert [name for name in yatzy_sim.__all__ if not re.search(rf"`{name}\b", text)] == []


@pytest.mark.parametrize("name", yatzy_sim.__all__)
def test_help_is_enough_for_a_public_name(name):
    thing = getattr(yatzy_sim, name)
    if inspect.isfunction(thing):
        wanted = [*inspect.signature(thing).parameters, "Returns", "Raises"]
        assert [
            word
            for word in wanted
            if f" {word}:" not in " " + inspect.getdoc(thing).replace("\n", " ")
        ] == []
    elif inspect.isclass(thing):
        members = (member for key, member in vars(thing).items() if not key.startswith("_"))
        assert vars(thing)["__doc__"] and all(map(inspect.getdoc, filter(callable, members)))


def test_the_recipes_for_learning_are_judged_on_a_seed_far_from_their_training():
    text = (ROOT / "docs" / "learning.md").read_text("utf-8")
    calls = re.findall(r"evaluate\(\w+\(\), .*", text)
    assert calls and all("seed=1_000_000" in call for call in calls)
