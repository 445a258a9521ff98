"""The page and its files, and the `report` command."""

import base64
import json
import re
import shutil
import warnings
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import yatzy_sim
from yatzy_sim.cli.main import commands
from yatzy_sim.report.pages import CHARTS
from yatzy_sim.report.style import save_chart

NAME = "_<script>$x^$ \"Å'日本"
BOX = "<b>$å$"
SUMMARY = "Costs $5 & <script>alert('é')</script>."
PLUGIN = f'''
from yatzy_sim import Strategy

class Plain(Strategy):
    """{SUMMARY}"""

    def choose_hold(self, view):
        return view.dice

    def choose_box(self, view):
        return view.open[0]
'''
# No upper boxes, no bonus and no Yatzy.
RULES = f"""
dice = 3
[boxes]
"{BOX}" = {{ needs = "2 alike" }}
chance = {{ needs = "anything" }}
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.text = path.read_text("utf-8"), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


def draw_only(monkeypatch, *names):
    """Leave the other charts out of reports, since saving them is slow."""
    monkeypatch.setattr("yatzy_sim.report.pages.CHARTS", [c for c in CHARTS if c.name in names])


def report(folder):
    return CliRunner().invoke(commands, ["report", str(folder)])


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """The folder of a report that was written after its plugin and its rules file were deleted."""
    sources, out = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("odd") / "run"
    (sources / "plain.py").write_text(PLUGIN, "utf-8")
    (sources / "odd.toml").write_text(RULES, "utf-8")
    bots = {NAME: str(sources / "plain.py"), "greedy": "greedy"}
    yatzy_sim.tournament(bots, games=20, rules=sources / "odd.toml", out=out, jobs=1)
    shutil.rmtree(sources)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # as for a glyph that the font lacks
        assert yatzy_sim.write_report(str(out)) == out / "report.html"
    return out


@pytest.fixture
def copied(trio, tmp_path):
    return shutil.copytree(trio.path, tmp_path / "run")


def test_a_report_needs_only_the_run_and_has_each_chart_that_suits_its_rules(odd):
    names = [
        "means",
        "differences",
        "distributions",
        "score_chances",
        "boxes",
        "scratches",
        "win_chances",
        "convergence",
    ]
    page = Page(odd / "report.html")
    assert page.all("id") == names
    assert {path.name for path in (odd / "charts").iterdir()} == {
        f"{name}.{kind}" for name in names for kind in ("png", "svg")
    }
    assert re.search(rf"yatzy-sim rerun \S*{odd.parent.name}/run\s", page.text)


def test_users_text_stays_text_in_the_page(odd):
    page = Page(odd / "report.html")
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    assert NAME in page.text
    assert SUMMARY in page.text


def test_users_text_stays_text_in_the_charts(odd):
    for path in (odd / "charts").glob("*.svg"):
        assert any(NAME in text for text in svg_texts(path)), path.name
    assert BOX in svg_texts(odd / "charts" / "scratches.svg")


def test_the_page_asks_the_network_for_nothing(odd):
    page = Page(odd / "report.html")
    assert all(link.startswith("data:") for link in page.all("src") + page.all("href"))
    assert not re.search(r"url\(|@import|https?:", page.source)
    for source in page.all("src"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        assert not re.search(r'href="(?!#|data:)|url\((?!#)|@import', svg)


def test_a_match_leads_with_its_wins_even_after_one_game():
    run = yatzy_sim.match(["greedy", "greedy"], games=1, jobs=1)
    page = Page(yatzy_sim.write_report(run, format="svg"))
    assert page.all("id")[0] == "win_shares"
    assert not {"differences", "win_chances"} & set(page.all("id"))
    assert "greedy #2" in svg_texts(run.path / "charts" / "win_shares.svg")


def test_a_sweep_of_a_python_object_gives_the_facts_of_its_call(monkeypatch):
    class Keeper(yatzy_sim.Strategy):
        lowest: int = 5

        def choose_hold(self, view):
            return [die for die in view.dice if die >= self.lowest]

        def choose_box(self, view):
            return view.open[0]

    run = yatzy_sim.sweep(Keeper(), {"lowest": [3, 4]}, games=5, seed=7, jobs=1)
    draw_only(monkeypatch, "differences", "sweep")
    page = Page(yatzy_sim.write_report(run))
    assert page.all("id") == ["sweep", "differences"]
    assert "games=5, seed=7, rules='scandinavian'" in page.text
    assert "On 5 fresh games" in " ".join(svg_texts(run.path / "charts" / "sweep.svg"))


def test_a_review_of_faultless_play_has_a_chart(tmp_path):
    review = yatzy_sim.review("optimal", games=2, rules="yacht", jobs=1)
    png = save_chart(yatzy_sim.plot_review(review), tmp_path, "review").png
    assert png.read_bytes().startswith(b"\x89PNG")
    assert "It made no mistakes." in svg_texts(tmp_path / "charts" / "review.svg")


def test_an_unfinished_run_says_who_is_missing(copied, monkeypatch):
    draw_only(monkeypatch, "differences", "boxes")
    shutil.rmtree(next((copied / "games").glob("000-*")))
    with pytest.warns(UserWarning, match="unfinished"):
        run = yatzy_sim.load_run(copied)
    assert run.shortfall() in Page(yatzy_sim.write_report(run)).text
    texts = svg_texts(copied / "charts" / "boxes.svg")
    assert "greedy" not in texts
    assert "Not shown: 1 bot with no games." in " ".join(texts)


def remove_games(run):
    for part in run.rglob("*.parquet"):
        part.unlink()


def raise_format(run):
    manifest = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(manifest | {"format_version": 99}))


@pytest.mark.filterwarnings("ignore:This run is unfinished")
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: (run / "run.json").unlink(), "is not a run: it has no run.json"),
        (lambda run: (run / "run.json").write_text("{"), "run.json is damaged"),
        (lambda run: next(run.rglob("*.parquet")).write_text("PAR1"), ".parquet is damaged"),
        (raise_format, "Upgrade yatzy-sim"),
        (remove_games, "has no games to draw"),
        (lambda run: (run / "charts").touch(), "Cannot write to"),
    ],
)
def test_the_command_explains_what_stops_it(copied, spoil, message):
    spoil(copied)
    result = report(copied)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (copied / "report.html").exists()
