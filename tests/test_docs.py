"""The manual is up to date: its examples print what it shows, and its links lead somewhere."""

import inspect
import re

import pytest
from helpers import ROOT

import yatzy_sim
from docs.generate import PAGES, PUBLIC, api_page, run_examples, without_timings

WITH_OWN_TEST = ("learning", "tutorial", "wins")


def read(name):
    return PAGES[name].read_text("utf-8")


def check_examples(name):
    """Check that a page shows what its examples print, and return all that they printed."""
    fresh, printed = run_examples(read(name))
    assert fresh == read(name), f"run: python docs/generate.py {name}"
    return printed


def test_the_api_page_is_current():
    assert api_page() == read("api"), "run: python docs/generate.py api"


def test_every_public_name_is_documented():
    assert set(re.findall(r"(?m)^### (?:class )?`(\w+)`$", read("api"))) == set(PUBLIC)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if name not in WITH_OWN_TEST])
def test_the_examples_print_what_the_page_shows(name):
    printed = check_examples(name)
    assert printed or "```text output" not in read(name)


@pytest.mark.slow
def test_the_recipes_for_learning_give_better_and_better_bots():
    stepped, imitated, fitted = re.findall(r"average[ds] ([\d.]+)", check_examples("learning"))
    assert 30 < float(stepped) < 60 and 100 < float(imitated) < 160 < float(fitted)


@pytest.mark.slow
def test_the_tutorial_shows_what_it_says_and_ends_with_a_better_bot():
    printed = check_examples("tutorial")
    assert re.search(r"^1\. .*sixes.*\n(.+\n)+\n2\. .*chance", printed, re.M)
    suggested = re.search(r"In choose_hold:\n\n((?: {8}.*\n)+)", printed.split("Rules to put")[2])
    assert read("tutorial").count(suggested[1]) == 2  # in the review, and pasted into the bot
    assert re.search(r"^my-bot +greedy +\+34\.", printed, re.M)
    assert re.search(r"^my-bot is stronger than v1, by (19|20|21) ", printed, re.M)
    assert re.search(r"^v3 .*\nv2 .*\nv1 (.*\n)+v3 is stronger than v1", printed, re.M)
    gain, ci95 = re.search(r"my-bot gains \+([\d.]+) ± ([\d.]+)", printed).groups()
    assert float(gain) > float(ci95)
    assert re.search(r"^par +my-value +", printed, re.M)


@pytest.mark.slow
def test_the_bot_that_is_tuned_for_the_win_wins_more():
    printed = check_examples("wins")
    gain, ci95 = re.search(r"risky gains \+([\d.]+) ± ([\d.]+)% of the win", printed).groups()
    assert float(gain) > 2 * float(ci95)
    assert "risky:risk=0.0 is stronger than risky" in printed


def test_a_wrong_output_is_rewritten_and_shortened():
    page = "```python\nprint(1, 2, 3, sep='\\n')\n```\n```text output lines=2\n{}```\n"
    assert run_examples(page.format("7\n"))[0] == page.format("1\n2\n...\n")


def test_an_example_that_fails_is_an_error():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        run_examples("```python\n1 / 0\n```\n")


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("mean  speed\n 130      -", "mean  speed\n 130    ..."),
        ("mean    speed\n 130  700,000\n\nwins 50%", "mean  speed\n 130    ...\n\nwins 50%"),
        ("166.9 (solved in 0.06 s)", "166.9 (solved in ... seconds)"),
        ("900 games a second, so 2 minutes", "... games a second, so ... seconds"),
        ('"games_per_second": 12.5, "games": 9', '"games_per_second": ..., "games": 9'),
    ],
)
def test_only_speeds_and_durations_are_left_out_of_an_output(printed, shown):
    assert without_timings(printed) == shown


@pytest.mark.parametrize(
    "page",
    [*PAGES.values(), ROOT / "results" / "README.md", ROOT / "CHANGELOG.md"],
    ids=lambda page: page.stem,
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in (re.sub(r"[^\w-]", "", one.replace(" ", "-")) for one in headings)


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
    text = read("learning")
    calls = re.findall(r"evaluate\(\w+\(\), .*", text)
    assert calls and all("seed=1_000_000" in call for call in calls)


@pytest.mark.parametrize("bot", ["expectimax.py", "tree_search.py"])
def test_the_search_bots_of_the_manual_are_short_and_are_those_that_were_measured(bot):
    code = (ROOT / "experiments" / "bots" / bot).read_text(encoding="utf-8")
    assert f"# {bot}\n{code}```" in read("search") and code.count("\n") < 39
