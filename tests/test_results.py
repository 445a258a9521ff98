import re
from importlib import import_module

import pytest
from helpers import ROOT

RESULTS = ROOT / "results"
QUICK = re.search(r"^QUICK := (.*)$", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split()


def figures_in(text):
    prose = re.sub(r"`[^`]*`|\]\([^)]*\)", "", text)
    return set(re.findall(r"\d+(?:[.,]\d+)*", prose))


@pytest.mark.parametrize(
    "name",
    [name if name == "advice" else pytest.param(name, marks=pytest.mark.slow) for name in QUICK],
)
def test_a_committed_result_matches_the_code(name):
    committed = (RESULTS / f"{name}.md").read_text(encoding="utf-8")
    assert import_module(f"experiments.{name}").findings() == committed, "run: make results"


def test_every_figure_in_the_readme_is_on_the_page_that_it_cites():
    paragraphs = [
        text
        for text in (RESULTS / "README.md").read_text(encoding="utf-8").split("\n\n")
        if text.startswith("**")
    ]
    assert len(paragraphs) >= len(QUICK)
    for paragraph in paragraphs:
        pages = re.findall(r"\]\((\w+\.md)\)", paragraph)
        measured = figures_in(
            " ".join((RESULTS / page).read_text(encoding="utf-8") for page in pages)
        )
        assert figures_in(paragraph) <= measured, paragraph


def test_the_front_page_repeats_the_first_table_of_the_benchmark():
    benchmark = (RESULTS / "benchmark.md").read_text(encoding="utf-8")
    table = next(text for text in benchmark.split("\n\n") if text.startswith("|"))
    assert table in (ROOT / "README.md").read_text(encoding="utf-8")
