"""Small rule sets for property tests, with every rule in the mix."""

from hypothesis import strategies as st

from yatzy_sim.game.schema import RulesDocument

NEEDS = {
    2: ["2 alike", "1+1 alike", "2 in a row", "5-6", "anything", "total 7", "total 9 or more"],
    3: [
        "2 alike", "3 alike", "2+1 alike", "2 in a row", "3 in a row", "1-2", "4-6-6", "anything",
        "exactly 2 alike", "exactly 1+1 alike", "total 11", "total 8 or less", "total 14 or more",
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
    first_roll = st.sampled_from([0] if saved_rolls else [0, 5])
    boxes = {f"upper_{face}": {"face": face} for face in faces}
    boxes["lower"] = {
        "needs": draw(st.lists(st.sampled_from(NEEDS[dice]), min_size=1, max_size=2)),
        "points": draw(st.sampled_from(POINTS)),
        "shared_faces": draw(st.booleans()),
        "first_roll": draw(first_roll),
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
    threshold = draw(st.integers(0, sum(faces) * dice))
    return rules_from(
        {
            "dice": dice,
            "rolls": draw(st.sampled_from([3, 3, 3, 1, 2, 4, 6])),
            "boxes": {name: boxes[name] for name in (order if forced_order else boxes)},
            "bonus": {"threshold": threshold, "points": 15} if threshold else False,
            "forced_order": forced_order,
            "saved_rolls": saved_rolls,
            "extra_yatzy": draw(st.sampled_from([0, 30])),
            "joker": draw(st.sampled_from(["none", "forced", "free"])),
        }
    )
