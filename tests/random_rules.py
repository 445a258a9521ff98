"""Small rule sets for property tests, with every rule in the mix."""

from hypothesis import strategies as st

from yatzy_sim.game.schema import RulesDocument

NEEDS = {
    2: [
        "2 alike", "1+1 alike", "2 in a row", "5-6", "anything", "total 7", "total 9 or more",
        "only 1,6",
    ],
    3: [
        "2 alike", "3 alike", "2+1 alike", "2 in a row", "3 in a row", "1-2", "4-6-6", "anything",
        "exactly 2 alike", "exactly 1+1 alike", "total 11", "total 8 or less", "total 14 or more",
        "only 2,3,5",
    ],
}  # fmt: skip
POINTS = ["used dice", "all dice", 7, 25, "used dice + 10", "all dice x 2"]


def rules_from(content):
    return RulesDocument(content, "test").rules(name="test", source="test")


@st.composite
def small_rules(draw):
    dice = draw(st.sampled_from([2, 3]))
    faces = draw(st.lists(st.integers(1, 6), max_size=2, unique=True))
    forced_order, saved_rolls = draw(st.booleans()), draw(st.booleans())
    rolls = draw(st.sampled_from([3, 3, 3, 1, 2, 4, 6]))
    first_roll = st.sampled_from([0] if saved_rolls else [0, 5])
    boxes = {f"upper_{face}": {"face": face} for face in faces}
    boxes["lower"] = {
        "needs": draw(st.lists(st.sampled_from(NEEDS[dice]), min_size=1, max_size=2)),
        "points": draw(st.sampled_from(POINTS)),
        "shared_faces": draw(st.booleans()),
        "first_roll": draw(first_roll),
        "second_roll": draw(st.sampled_from([0] if saved_rolls or rolls == 1 else [0, 0, 7])),
        "label": "Två par",
    }
    is_only_yatzy = set(boxes["lower"]["needs"]) != {f"{dice} alike"}
    boxes["kniffel" if is_only_yatzy and draw(st.booleans()) else "yatzy"] = {
        "needs": f"{dice} alike",
        "points": draw(st.sampled_from([20, "used dice", "all dice + 8"])),
        "first_roll": draw(first_roll),
    }
    # The boxes can be filled in this order.
    order = draw(st.permutations(list(boxes)))
    for turn, name in enumerate(order, 1):
        boxes[name]["from_turn"] = draw(st.sampled_from([1, 1, turn]))
    thresholds = draw(st.sets(st.integers(1, sum(faces) * dice), max_size=3)) if faces else ()
    steps = dict(zip(map(str, sorted(thresholds)), (15, 21, 40), strict=False))
    return rules_from(
        {
            "dice": dice,
            "rolls": rolls,
            "boxes": {name: boxes[name] for name in (order if forced_order else boxes)},
            "bonus": {"steps": steps} if steps else False,
            "forced_order": forced_order,
            "saved_rolls": saved_rolls,
            "extra_yatzy": draw(st.sampled_from([0, 30])),
            "joker": draw(st.sampled_from(["none", "forced", "free"])),
        }
    )


def random_grid(rng):
    """The content of a small rules file with columns, fields or terms, in any legal mix."""

    def steps(most):
        thresholds = rng.sample(range(most + 1), rng.randint(1, min(3, most + 1)))
        return {str(threshold): rng.randint(-9, 20) for threshold in thresholds}

    dice, rolls = rng.choice([1, 2, 2]), rng.choice([1, 2, 3, 3])
    saved_rolls, face = rng.random() < 0.2, rng.randint(1, 6)
    paid = (
        {}
        if saved_rolls
        else {rng.choice(["first_roll", "second_roll"][:rolls]): rng.choice([0, 4])}
    )
    boxes = {
        "upper": {"face": face},
        "lower": {
            "needs": rng.choice(NEEDS[2] if dice == 2 else ["anything", "total 4 or more"]),
            **paid,
        },
        "yatzy": {"needs": f"{dice} alike", "points": rng.choice([9, "all dice"])},
    }
    content = {"dice": dice, "rolls": rolls, "saved_rolls": saved_rolls, "boxes": boxes}
    shape = rng.choice(["columns", "columns", "columns", "fields", "one"])
    has_awards, count = rng.random() < 0.3, 1 if shape == "one" else rng.choice([1, 2, 2, 2])
    if shape == "columns":
        content["columns"] = {
            name: {
                "order": rng.choice(["free", "down", "up"]),
                "announce": rng.random() < 0.4,
                "times": 1 if has_awards else rng.choice([1, 1, 3]),
            }
            for name in "ab"[:count]
        }
    elif shape == "fields":
        content["fields"] = count = 2
    else:
        content["forced_order"] = rng.random() < 0.3
    is_free = all(
        one["order"] == "free" and not one["announce"]
        for one in content.get("columns", {}).values()
    )
    content["joker"] = rng.choice(["none", "free", "forced"][: 2 + is_free])
    if has_awards:
        content["awards"] = {
            "upper": {"sum": steps(face * dice * count)},
            "lower": {"made": steps(count)},
            "total": rng.choice([{"sum": steps(10 * count)}, {"made": steps(3 * count)}]),
        }
        return content
    content["extra_yatzy"] = rng.choice([0, 30])
    if rng.random() < 0.7:
        content["bonus"] = {"steps": steps(face * dice)}
    if shape == "one" or rng.random() < 0.5:
        content["difference"] = dict(
            zip(("high", "low", "times"), rng.sample(list(boxes), 3), strict=True)
        )
    return content
