import ast
import json
import zlib
from pathlib import Path

import pytest
from helpers import ROOT

import yatzy_sim
from yatzy_sim import evaluate, load_rules, solve, strategies, tournament
from yatzy_sim.analysis.check import _try_awkward
from yatzy_sim.game.rules_file import built_in_names
from yatzy_sim.lineup.entering import enter
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.plugins.host import Host
from yatzy_sim.solver.learned.loading import SHIPPED
from yatzy_sim.workers.context import JobContext, Setup

BOTS = {
    one.name: getattr(strategies, one.source.class_name)
    for one in Registry().everything
    if one.origin == "built in" and one.name != "sheet"  # it needs a file, and has its own tests
}
SOLVED = [card for card in built_in_names() if card != "maxi" and not load_rules(card).grid]
PLAYABLE = [
    (name, card)
    for name, bot in BOTS.items()
    for card in built_in_names()
    if card in SOLVED or not bot.needs_table
    if (SHIPPED / f"{card}.bin").exists() or not bot.needs_learned_values
    if name != "reach" or card in ("forced", "yacht")  # the others' tables are large
]
RECORDED = json.loads(Path(__file__).with_name("recorded_games.json").read_text())


def slow_unless(is_quick, *values):
    return pytest.param(*values, marks=() if is_quick else pytest.mark.slow)


def context_here(rules, *names):
    entrants = tuple(map(enter, names))
    hosts = {index: Host(entrant.source) for index, entrant in enumerate(entrants)}
    return JobContext(Setup(load_rules(rules), 0, entrants), hosts)


def recorded_play(name, card):
    """The first game's score sheet, and a checksum of 200 games against a fixed opponent."""
    context = context_here(card, name, "greedy")
    games = [cards[seated.index(0)].card for seated, cards in context.play((0, 1), range(200))]
    checksum = zlib.crc32(b"".join(cards.astype("<i2").tobytes() for cards in games))
    return f"{' '.join(map(str, games[0][:, 0]))} / {checksum:08x}"


@pytest.mark.parametrize(
    ("name", "card"),
    [
        slow_unless(card == ("yacht" if name in ("reach", "to-win") else "yahtzee"), name, card)
        for name, card in PLAYABLE
    ],
)
def test_it_plays_every_card_legally(name, card):
    context = context_here(card, name)
    ((_, (games,)),) = context.play((0,), range(50))
    assert games.card.min() >= 0
    assert _try_awkward(context, (0,)) > 100


@pytest.mark.parametrize(
    ("name", "card"),
    [
        slow_unless(
            card in ("forced", "yacht")
            or (name, card) == ("learned", "balut")
            or (name != "to-win" and card != "maxi" and not load_rules(card).grid),
            name,
            card,
        )
        for name, card in PLAYABLE
        if "revision" in vars(BOTS[name])
    ],
)
def test_its_play_changes_only_with_its_revision(name, card):
    """If you change a bot's play on purpose, raise its revision and record its games again."""
    assert recorded_play(name, card) == RECORDED[f"{name} {BOTS[name].revision}"][card]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "strategies").glob("[!_]*.py")), ids=lambda path: path.name
)
def test_it_uses_the_public_api_alone(path):
    imports = [
        node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)
    ]
    (ours,) = (node for node in imports if node.module.startswith("yatzy_sim"))
    assert ours.module == "yatzy_sim"
    assert {alias.name for alias in ours.names} <= set(yatzy_sim.__all__)


GREEDY = [
    f"greedy:face_ties={face},box_ties={box}"
    for face in ("low", "high")
    for box in ("last", "first")
]


def test_the_four_greedy_variants_have_their_known_means():
    summary = tournament(GREEDY, games=200_000).summary()
    errors = (summary["mean"] - [134.5394, 144.8714, 155.4848, 168.5997]) / (
        summary["sd"] / 200_000**0.5
    )
    assert errors.abs().max() < 4


@pytest.mark.parametrize("card", [slow_unless(card != "maxi", card) for card in built_in_names()])
def test_bonus_pace_beats_every_greedy(card):
    pace, *greedy = (evaluate(bot, games=2_000, rules=card).mean for bot in ["bonus-pace", *GREEDY])
    assert pace > max(greedy) + (4 if card == "balut" else 20)


def test_bonus_pace_passes_230():
    result = evaluate("bonus-pace", games=50_000, seed=31)
    assert result.mean - result.ci95 > 230


@pytest.mark.parametrize("card", SOLVED)
def test_par_comes_close_to_the_optimum(card):
    usual = card == "scandinavian"
    result = evaluate("par", games=5_000 if usual else 300, rules=card, luck_adjust=True)
    goal = 246 if usual else 0.97 * solve(card).expected_score
    assert result.adjusted_mean - result.adjusted_ci95 > goal


def test_to_win_plays_like_optimal_when_alone():
    run = tournament(["to-win", "optimal"], games=2_000, rules="yacht")
    rows = run.games().drop(columns="strategy")
    assert rows[:2_000].to_numpy().tolist() == rows[2_000:].to_numpy().tolist()


@pytest.mark.parametrize(("to_beat", "hold"), [(19, [4, 4, 4, 4, 4]), (28, [])])
def test_to_win_banks_when_ahead_and_gambles_when_behind(to_beat, hold):
    """Only chance is left. A bot that plays for the mean would always keep the five fours."""
    scratched = {box: 0 for box in load_rules("yacht").boxes if box != "chance"}
    theirs = scratched | {"chance": to_beat}
    views = yatzy_sim.Views.of(
        "44444", card=scratched, rolls_left=1, rules="yacht", opponents=[theirs]
    )
    assert views.dice[BOTS["to-win"]().choose_holds(views)].tolist() == hold
