"""Small rule sets for property tests, with every rule in the mix."""

from hypothesis import strategies as st

from yatzy_sim.game.schema import RulesDocument

NEEDS = {
    2: ["2 alike", "1+1 alike", "2 in a row", "5-6", "anything"],
    3: ["2 alike", "3 alike", "2+1 alike", "2 in a row", "3 in a row", "1-2", "4-6-6", "anything"],
}


def rules_from(content):
    return RulesDocument(content, "test").rules(name="test", source="test")


@st.composite
def small_rules(draw):
    dice = draw(st.sampled_from([2, 3]))
    faces = draw(st.lists(st.integers(1, 6), max_size=2, unique=True))
    lower = st.fixed_dictionaries(
        {
            "needs": st.lists(st.sampled_from(NEEDS[dice]), min_size=1, max_size=2),
            "points": st.sampled_from(["used dice", "all dice", 7, 25]),
            "shared_faces": st.booleans(),
        }
    )
    boxes = {f"upper_{face}": {"face": face} for face in faces}
    boxes["lower"] = draw(lower)
    boxes["yatzy"] = {"needs": f"{dice} alike", "points": draw(st.sampled_from([20, "used dice"]))}
    threshold = draw(st.integers(0, sum(faces) * dice))
    return rules_from(
        {
            "dice": dice,
            "boxes": dict(draw(st.permutations(list(boxes.items())))),
            "bonus": {"threshold": threshold, "points": 15} if threshold else False,
            "forced_order": draw(st.booleans()),
            "saved_rolls": draw(st.booleans()),
            "extra_yatzy": draw(st.sampled_from([0, 30])),
            "joker": draw(st.sampled_from(["none", "forced", "free"])),
        }
    )
