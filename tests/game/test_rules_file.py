import codecs
import json
import warnings
from pathlib import Path

import pytest
from random_rules import rules_from

from yatzy_sim import InputError, View, evaluate, load_rules, solve
from yatzy_sim.game.rules_file import built_in_names

BASE = 'extends = "scandinavian"\n'
CLEAN = BASE + "saved_rolls = true\n[bonus]\nthreshold = 75\n[boxes.full_house]\npoints = 25\n"
UNTIDY = (
    'Extends = " Scandinavian"\n"Saved Rolls" = true\n[BONUS]\nThreshold = 75.0\n'
    '[Boxes."Full House"]\nPoints = 25\nNeeds = "2 + 3 Alike"\n'
)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        (CLEAN + "# Bästa regler").encode("cp1252"),
        (CLEAN + "# Fünfer").encode("cp850"),  # with a byte that Windows-1252 lacks
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("_", "-").encode(),
        CLEAN.replace("true", "True").encode(),
        CLEAN.replace('"scandinavian"', "\u201cscandinavian\u201d").encode(),
        CLEAN.replace("full_house", "Full House").encode(),
        CLEAN.replace("75", '"75"').encode(),
        UNTIDY.encode(),
    ],
)
def test_files_as_people_save_them(write, content):
    Path("saved.toml").write_bytes(content)
    assert load_rules("saved.toml") == load_rules(write("clean.toml", CLEAN)) != load_rules()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["€uro", "ÅÄÖ", "Große Straße", "é"])
@pytest.mark.parametrize("start", ["", "# Ours\n"])
def test_a_name_survives_every_encoding(name, encoding, start):
    Path("saved.toml").write_bytes(f'{start}{BASE}name = "{name}"'.encode(encoding))
    assert load_rules("saved.toml").name == name


@pytest.mark.parametrize(
    ("text", "dice", "box", "points"),
    [
        (
            '[boxes.large_straight]\nneeds = "5 in a row"\npoints = 15',
            "12345",
            "large_straight",
            15,
        ),
        ('[boxes.three_of_a_kind]\npoints = "all dice"', "66612", "three_of_a_kind", 21),
        ("[boxes.full_house]\nshared_faces = true", "44444", "full_house", 20),
        ('[boxes.two_pairs]\nneeds = ["2+2 alike", "2 alike"]', "12245", "two_pairs", 4),
        ('[boxes.snake_eyes]\nneeds = "1-1"\npoints = 11', "11345", "snake_eyes", 11),
        ("[boxes]\nchance = false", "11345", "chance", None),
        ("forced_order = true", "11345", "chance", None),
        ('boxes.one_pair.points = "Used Dice+10"', "11345", "one_pair", 12),
        ('boxes.chance.points = "all dice * 2"', "11345", "chance", 28),
        ('boxes.four_of_a_kind.needs = "exactly 4 alike"', "44444", "four_of_a_kind", 0),
        ('boxes.four_of_a_kind.needs = "Exactly 4 alike"', "44445", "four_of_a_kind", 16),
        ('boxes.low = { needs = "total 14 or less", points = 30 }', "11345", "low", 30),
        ('boxes.low = { needs = "total 13", points = 30 }', "11345", "low", 0),
        ("boxes.chance.first_roll = 5", "11345", "chance", 19),
        ("boxes.chance.from_turn = 2", "11345", "chance", None),
    ],
)
def test_house_rules(write, text, dice, box, points):
    assert View.of(dice, rules=write("house.toml", BASE + text)).options.get(box) == points


def many_boxes(count):
    return "[boxes]\n" + "".join(
        f'b{n} = {{ needs = "anything", points = 1000 }}\n' for n in range(count)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + "saved_roll = true", "'saved_roll'. Did you mean 'saved_rolls'?"),
        (
            BASE + "[bonus]\ntreshold = 70",
            "bonus: Unknown key 'treshold'. Did you mean 'threshold'?",
        ),
        (BASE + "[bonus]\nsaved_rolls = true", "belongs above the first"),
        (BASE + "[boxes.ful_house]\npoints = 25", "Did you mean 'full_house'?"),
        (BASE + 'joker = "forcd"', "joker: Unknown value 'forcd'. Did you mean 'forced'?"),
        (BASE + 'saved_rolls = "maybe"', "saved_rolls: Expected true or false"),
        (BASE + "bonus = 50", "bonus: Expected a table"),
        (BASE + "dice = 9", "dice: Expected a whole number from 1 to 8"),
        (BASE + "dice = true", "dice: Expected a whole number"),
        (BASE + "[bonus]\npoints = -5", "bonus.points: Expected a whole number"),
        (BASE + "[bonus]\nthreshold = 106", "bonus.threshold: 106 is out of reach"),
        (BASE + "[boxes.yatzy]\npoints = 1001", "boxes.yatzy.points: Expected a whole number"),
        (BASE + "[boxes.yatzy]\npoints = nan", "boxes.yatzy.points: Expected a whole number"),
        (BASE + '[boxes.villa]\nneeds = "3+3 alike"', "boxes.villa: It can never score"),
        (BASE + '[boxes.odd]\nneeds = "odd"', "boxes.odd.needs: Cannot read 'odd'"),
        (BASE + "[boxes.ones]\npoints = 5", "boxes.ones.points: An upper box"),
        (BASE + "[boxes.aces]\nface = 1", "Another box counts the 1s"),
        (BASE + '[boxes.Total]\nneeds = "anything"', "boxes.total: That name is taken"),
        (
            BASE + "[boxes.Chance]\npoints = 5\n[boxes.chance]\npoints = 6",
            "'chance' is given twice",
        ),
        (
            'extends = "yahtzee"\n[boxes]\nyatzy = false',
            "joker: This rule requires a box that needs",
        ),
        (
            'extra_yatzy = 5\n[boxes]\na.needs = "5 alike"\nb.needs = "exactly 5 alike"',
            "extra_yatzy: a and b need all dice alike",
        ),
        (BASE + "rolls = 7", "rolls: Expected a whole number from 1 to 6"),
        (BASE + "[bonus]\nrolls = 4", "`rolls` belongs above the first"),
        (BASE + "[boxes]\nrolls = 4", "boxes.rolls: `rolls` belongs above the first"),
        (BASE + '[boxes.chance]\nname = "Chans"', "give it a `label`"),
        (BASE + 'label = "Chans"', "`label` belongs to a box"),
        (BASE + 'boxes.chance.label = "Two Pairs"', "chance.label: 'Two Pairs' already names"),
        (BASE + "boxes.chance.from_turn = 16", "chance.from_turn: No box would be open in turn 15"),
        (
            'extends = "forced"\nboxes.twos.from_turn = 3',
            "twos.from_turn: No box would be open in turn 2: the forced order",
        ),
        ('extends = "maxi"\nboxes.villa.first_roll = 5', "villa.first_roll: It cannot be combined"),
        (BASE + "boxes.ones.first_roll = 5", "boxes.ones.first_roll: An upper box"),
        (BASE + 'boxes.chance.needs = "total 31"', "boxes.chance: It can never score"),
        (BASE + 'boxes.chance.points = "all dice x 40"', "chance.points: It could pay 1,200"),
        (BASE + 'boxes.chance.points = "all dice + -5"', "chance.points: Cannot read"),
        (BASE + 'boxes.chance.needs = "total -5"', "chance.needs: Cannot read"),
        (BASE + 'boxes.chance.label = "Total"', "chance.label: That name is taken"),
        (BASE + 'boxes.chance.points = "all dice - 5"', "chance.points: Cannot read"),
        (
            'extends = "scandinavain"',
            "extends: Unknown rules 'scandinavain'. Did you mean 'scandinavian'?",
        ),
        ('extends = "bad.toml"', "cycle"),
        ("", "boxes: A rule set has 1 to 30 boxes"),
        (many_boxes(31), "boxes: A rule set has 1 to 30 boxes"),
        ('["line 99"]\n["line 99"]', "not valid TOML"),
        ("dice = = 5", "not valid TOML"),
        ("#" * 70_000, "too large"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes_name_the_file_and_the_key(write, text, expected):
    with pytest.raises(InputError) as error:
        load_rules(write("bad.toml", text))
    assert str(error.value).startswith("bad.toml") and expected in str(error.value)


@pytest.mark.parametrize(
    ("need", "expected"),
    [("1-5", 'a 1 and a 5.*write "1-2-3-4-5".*write "1,5"'), ("13", "a 1 and a 3. For a total")],
)
def test_two_faces_that_look_like_something_else_give_a_warning(write, need, expected):
    def rules(text):
        return load_rules(write("house.toml", f'{BASE}[boxes.chance]\nneeds = "{text}"'))

    with pytest.warns(UserWarning, match=f"boxes.chance.needs: .*{expected}"):
        doubtful = rules(need)
    with warnings.catch_warnings(action="error"):
        assert doubtful == rules(f"{need[0]},{need[-1]}") != rules("5-6")


def test_a_file_extends_one_beside_it(write):
    write("family/base.toml", CLEAN)
    rules = load_rules(write("family/ours.toml", 'extends = "base.toml"\n[bonus]\npoints = 20'))
    assert (rules.name, rules.bonus_threshold, rules.bonus_points) == ("ours", 75, 20)


@pytest.mark.parametrize("card", built_in_names())
def test_rules_survive_being_stored(card):
    assert rules_from(json.loads(json.dumps(load_rules(card).as_dict()))) == load_rules(card)


def test_the_largest_card_plays_without_overflow_but_is_not_solved(write):
    rules = write("huge.toml", "dice = 8\n" + many_boxes(30))
    assert set(evaluate("greedy", games=20, rules=rules).totals) == {30_000}
    with pytest.raises(InputError, match="beyond the solver"):
        solve(rules, allow_large=True)


def test_a_card_is_printed_for_people(cli, write):
    text = cli("rules", write("clean.toml", CLEAN)).stdout
    assert "clean: 5 dice, 15 boxes, bonus 50 at 75, saved rolls" in text
    assert " ".join(text.split()).count("full_house 3+2 alike 25") == 1
