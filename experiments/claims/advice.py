"""The Dice.now guide's advice, each piece set in a position and priced by the solver."""

from typing import NamedTuple

from experiments.findings import save, section, table, verdict
from yatzy_sim import advise, load_rules, outcomes, solve

PAR = {"ones": 3, "twos": 6, "threes": 9, "fours": 12, "fives": 15, "sixes": 18}
TYPICAL = PAR | {
    "one_pair": 10, "two_pairs": 18, "three_of_a_kind": 12, "four_of_a_kind": 16,
    "small_straight": 15, "large_straight": 20, "full_house": 22, "chance": 22, "yatzy": 0,
}  # fmt: skip


class Case(NamedTuple):
    """A position in which a piece of advice is tried."""

    advice: str
    dice: str
    rolls_left: int
    move: str
    card: dict[str, int] | None = None
    is_warning: bool = False  # the guide says not to make the move


def only_open(*boxes: str) -> dict[str, int]:
    return {box: points for box, points in TYPICAL.items() if box not in boxes}


ROUND_3 = {"fives": 15, "sixes": 18}
LATE = only_open("ones", "four_of_a_kind", "full_house")
LATE_STRAIGHT = only_open("small_straight", "four_of_a_kind", "full_house")
LATE_CHANCE = only_open("large_straight", "four_of_a_kind", "chance")

EXAMPLES = [
    Case("Full House is the box for 2 2 5 5 5", "22555", 0, "score full_house"),
    Case("Hold three 6s", "12666", 2, "hold 6 6 6"),
    Case("Three 6s go in Sixes", "12666", 0, "score sixes"),
    Case("Score a large straight", "23456", 2, "score large_straight"),
    Case("1 2 3 4 6 can go in Ones, which keeps Chance", "12346", 0, "score ones"),
    Case("Five 4s are a Yatzy", "44444", 2, "score yatzy"),
    Case("With Yatzy used, they go in Fours", "44444", 0, "score fours", {"yatzy": 50}),
    Case("Take 22 in Two Pairs rather than roll once more", "15566", 1, "score two_pairs"),
]
TIPS = [
    Case("1. Of like scores early on, take the upper box", "12555", 0, "score fives"),
    Case("2. Hold the high pair", "22366", 2, "hold 6 6"),
    Case("2. Hold the 2s once Sixes is filled", "22366", 2, "hold 2 2", {"sixes": 18}),
    Case("3. Keep 2 2 out of One Pair early on", "22346", 0, "score one_pair", ROUND_3, True),
    Case("3. Bank 6 6 5 5 at once", "15566", 2, "score two_pairs"),
    Case("4. Take a full house when you see one", "55666", 2, "score full_house"),
    Case("4. Early on, break a low one and hold the three", "11122", 2, "hold 1 1 1"),
    Case("5. Hold four to a straight after the first roll", "23455", 2, "hold 2 3 4 5"),
    Case("5. Do not chase a straight with one roll", "23455", 1, "hold 2 3 4 5", None, True),
    Case("6. Hold three alike", "23444", 2, "hold 4 4 4"),
    Case("7. Scratch Ones, a cheap box", "22346", 0, "score ones", LATE),
    Case("7. The same, with the bonus earned", "22346", 0, "score ones", LATE | {"sixes": 24}),
    Case("7. Scratch Small Straight", "22346", 0, "score small_straight", LATE_STRAIGHT),
    Case("7. Never scratch Four of a Kind", "22346", 0, "score four_of_a_kind", LATE, True),
    Case("8. Late on, take the sure points in Chance", "12356", 0, "score chance", LATE_CHANCE),
]
MISTAKES = [
    Case("Do not put 14 in Chance in round two", "11246", 0, "score chance", {"fives": 15}, True),
    Case(
        "Do not roll once more on two pairs for a full house",
        "14466",
        1,
        "hold 4 4 6 6",
        None,
        True,
    ),
    Case("Do not treat 1 2 3 4 6 as nearly a straight", "12346", 1, "hold 1 2 3 4", None, True),
    Case("Six behind pace, put four 5s in Fives", "25555", 0, "score fives", {"sixes": 12}),
]


def card_text(card: dict[str, int]) -> str:
    unfilled = [box for box in load_rules().boxes if box not in card]
    if len(unfilled) < len(card):
        upper_total = sum(card.get(box, 0) for box in PAR)
        return f"only {', '.join(unfilled)} open; upper total {upper_total}"
    return ", ".join(f"{box}={points}" for box, points in card.items()) or "empty"


def priced(cases: list[Case]) -> str:
    rows = []
    for case in cases:
        moves = advise(case.dice, rolls_left=case.rolls_left, card=case.card)
        loss = next(move.loss for move in moves if move.move == case.move)
        if case.is_warning:
            cost = moves[1].loss
            judged = (
                f"right: it costs {loss:.2f}"
                if loss
                else f"**wrong**: avoiding it costs {cost:.2f}"
            )
        else:
            judged = f"**wrong**: it costs {loss:.2f}" if loss else "right"
        position = f"{' '.join(case.dice)}, rolls left: {case.rolls_left}"
        rows.append(
            [case.advice, position, card_text(case.card or {}), case.move, moves[0].move, judged]
        )
    return table(["Advice", "Dice", "Card", "Move in question", "Best move", "Verdict"], rows)


def cost_of_a_zero(box: str) -> float:
    """What a zero in a box costs.

    Against a full game with the box open. The guide puts it at 15 to 25 for its dear boxes.
    """
    rules = solve().rules
    least = int(rules.points[:, rules.box_number(box)].min())  # Chance cannot really hold 0
    return solve().expected_score - sum(
        chance * (advise(hand, rolls_left=2, card={box: least})[0].value - least)
        for hand, chance in outcomes(()).items()
    )


def findings() -> str:
    tables = [priced(cases) for cases in (EXAMPLES, TIPS, MISTAKES)]
    wrong = sum(text.count("**wrong**") for text in tables)
    costs = {box: cost_of_a_zero(box) for box in ("chance", "sixes", "four_of_a_kind")}
    zeros = [[box, f"{cost:.1f}", verdict(15 <= cost <= 25)] for box, cost in costs.items()]
    return section(
        "The advice in each position",
        "claims.advice",
        f"The Dice.now guide is wrong in {wrong} of these {len(EXAMPLES + TIPS + MISTAKES)} "
        "positions. A cost is in expected final points, and a verdict is about that position "
        "alone.",
        *("### The worked examples", tables[0]),
        *("### The eight tips", tables[1]),
        "Tip 7 also puts a zero in a dear box at 15 to 25 points. At the start of a game:",
        table(["A zero in", "Costs", "Verdict"], zeros),
        *("### The common mistakes that are a choice of move", tables[2]),
    )


if __name__ == "__main__":
    save("advice", findings())
