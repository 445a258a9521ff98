import re
from importlib import import_module
from importlib.util import find_spec

import pytest
from helpers import ROOT

from experiments import findings

RESULTS = ROOT / "results"
QUICK, SLOW = (
    re.search(rf"^{name} := (.*)$", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split()
    for name in ("QUICK", "SLOW")
)


def sections_of(page):
    """The sections of a page, by their anchors."""
    _, *sections = findings.split_page((RESULTS / page).read_text(encoding="utf-8"))
    headings = (text.partition("\n")[0].removeprefix("## ") for text in sections)
    anchors = (re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings)
    return dict(zip(anchors, sections, strict=True))


def sections_by(script):
    return [
        text
        for page in RESULTS.glob("*.md")
        for text in sections_of(page.name).values()
        if text.endswith(f"Made by `python -m experiments.{script}`.")
    ]


def cited(page, anchor):
    return sections_of(page)[anchor] if anchor else (RESULTS / page).read_text(encoding="utf-8")


def figures_in(text):
    prose = re.sub(r"`[^`]*`|\]\([^)]*\)", "", text)
    return set(re.findall(r"\d+(?:[.,]\d+)*", prose))


@pytest.mark.parametrize(
    "name",
    [
        name if name == "claims.advice" else pytest.param(name, marks=pytest.mark.slow)
        for name in QUICK
    ],
)
def test_a_committed_result_matches_the_code(name):
    measured = import_module(f"experiments.{name}").findings()
    assert [measured] == sections_by(name), "run: make results"


@pytest.mark.parametrize("name", [*QUICK, *SLOW, "maskable_ppo", "benchmark"])
def test_an_experiment_has_one_section(name):
    assert find_spec(f"experiments.{name}")
    assert len(sections_by(name)) == 1


@pytest.mark.parametrize("heading", ["First", "Second", "New"])
def test_saving_a_section_leaves_the_rest_of_its_page(heading, tmp_path, monkeypatch):
    def page():
        return "\n\n".join(["# Title", "An introduction.", *sections.values()]) + "\n"

    sections = {
        one: findings.section(one, "old", "### Part", "```text\n# A comment\n```")
        for one in ("First", "Second")
    }
    monkeypatch.setattr(findings, "RESULTS", tmp_path)
    (file := tmp_path / "topic.md").write_text(page(), encoding="utf-8")
    sections[heading] = findings.section(heading, "new", "1 ± 2")
    findings.save("topic", sections[heading])
    assert file.read_text(encoding="utf-8") == page()


def test_every_figure_in_the_readme_is_in_the_section_that_it_cites():
    paragraphs = [
        text
        for text in (RESULTS / "README.md").read_text(encoding="utf-8").split("\n\n")
        if text.startswith("**")
    ]
    assert len(paragraphs) >= len(QUICK)
    for paragraph in paragraphs:
        links = re.findall(r"\]\((\w+\.md)(?:#([\w-]+))?\)", paragraph)
        measured = figures_in(" ".join(cited(page, anchor) for page, anchor in links))
        assert figures_in(paragraph) <= measured, paragraph


def test_the_front_pages_speeds_are_those_of_the_benchmark():
    benchmark = (RESULTS / "benchmark.md").read_text(encoding="utf-8")
    table = next(text for text in benchmark.split("\n\n") if text.startswith("|"))
    speed = (ROOT / "README.md").read_text(encoding="utf-8").split("## Speed")[1].split("##")[0]
    assert len(figures_in(speed)) == 4 and figures_in(speed) <= figures_in(table)
