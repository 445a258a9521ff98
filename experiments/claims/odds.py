"""Every probability and average that the Dice.now guide quotes, by enumerating the dice."""

from collections import defaultdict
from collections.abc import Callable

from experiments.findings import save, section, table, verdict
from yatzy_sim import load_rules, outcomes, plan_turn

Hand = tuple[int, ...]
Chances = dict[Hand, float]

RULES = load_rules()
FIRST_ROLL = outcomes(())


def rolled(start: Chances, keep: Callable[[Hand], Hand], rolls: int = 2) -> Chances:
    for _ in range(rolls):
        after: Chances = defaultdict(float)
        for hand, chance in start.items():
            for outcome, further in outcomes(keep(hand)).items():
                after[outcome] += chance * further
        start = after
    return start


def mean(chances: Chances, value: Callable[[Hand], float]) -> float:
    return sum(chance * value(hand) for hand, chance in chances.items())


def hit_rate(chances: Chances, *boxes: str) -> float:
    return mean(chances, lambda hand: any(RULES.score(box, hand) for box in boxes))


def points(chances: Chances, box: str) -> float:
    return mean(chances, lambda hand: RULES.score(box, hand))


def points_of_a_hit(box: str) -> float:
    return points(FIRST_ROLL, box) / hit_rate(FIRST_ROLL, box)


def faces_in(*faces: int) -> Callable[[Hand], Hand]:
    return lambda hand: tuple(die for die in hand if die in faces)


def most_common(hand: Hand) -> Hand:
    return faces_in(max(hand, key=hand.count))(hand)


def alike_with_a_fixed_face(count: int) -> float:
    """The chance of so many alike for a player who never changes face.

    The face is picked after the first roll, and only that face counts.
    """
    total = 0.0
    for hand, chance in FIRST_ROLL.items():
        face = most_common(hand)[0]
        ends = rolled({hand: chance}, faces_in(face))
        total += sum(share for end, share in ends.items() if end.count(face) >= count)
    return total


def claims() -> list[tuple[str, str, float]]:
    """What is claimed, the guide's figure as it is printed there, and the exact one."""
    afresh = rolled(FIRST_ROLL, most_common)
    straight = rolled(FIRST_ROLL, lambda hand: tuple(set(hand) - {1}))
    small = rolled(FIRST_ROLL, lambda hand: tuple(set(hand) - {6}))
    open_ended, two_pairs = outcomes((2, 3, 4, 5)), outcomes((5, 5, 6, 6))
    straights = ("small_straight", "large_straight")
    either = rolled(open_ended, lambda hand: hand if len(set(hand)) == 5 else (2, 3, 4, 5), 1)
    large = rolled(open_ended, lambda hand: tuple(set(hand) - {1}), 1)
    yatzy, four = hit_rate(afresh, "yatzy"), hit_rate(afresh, "four_of_a_kind")
    three, full_house = hit_rate(afresh, "three_of_a_kind"), hit_rate(two_pairs, "full_house")
    from_a_pair = rolled({(1, 1, 2, 3, 4): 1.0}, most_common)
    return [
        ("Three alike in a turn, holding the most common face each time", "70.8%", three),
        ("Four alike, the same way", "28.3%", four),
        ("Five alike, the same way", "4.53%", yatzy),
        ("Three alike, of a face that the first roll fixes", "70.8%", alike_with_a_fixed_face(3)),
        ("Four alike, the same way", "28.3%", alike_with_a_fixed_face(4)),
        ("Five alike, the same way", "4.53%", alike_with_a_fixed_face(5)),
        ("Turns to a Yatzy", "22", 1 / yatzy),
        ("A Yatzy in 15 turns of chasing it", "0.5", 1 - (1 - yatzy) ** 15),
        ("A given straight in a turn", "19.7%", hit_rate(straight, "large_straight")),
        ("The small straight is missed", "80%", 1 - hit_rate(small, "small_straight")),
        ("The sum of five dice", "17.5", mean(FIRST_ROLL, sum)),
        ("Chance, holding 4s, 5s and 6s", "23", mean(rolled(FIRST_ROLL, faces_in(4, 5, 6)), sum)),
        ("Chance, played best", "23", plan_turn(sum).expected),
        ("Points that Chance guarantees", "17", min(map(sum, RULES.hands))),
        ("A full house in one roll", "3.9%", hit_rate(FIRST_ROLL, "full_house")),
        ("Two Pairs, when it hits", "14", points_of_a_hit("two_pairs")),
        ("A full house from 6 6 5 5 in one roll, in the worked example", "17%", full_house),
        ("The same, among the common mistakes", "33%", full_house),
        ("Either straight from 2 3 4 5 in two rolls", "31%", hit_rate(either, *straights)),
        ("Either straight from 2 3 4 5 in one roll", "17%", hit_rate(open_ended, *straights)),
        ("A given straight from 2 3 4 5 in two rolls", "31%", hit_rate(large, "large_straight")),
        (
            "A given straight from 2 3 4 5 in one roll",
            "17%",
            hit_rate(open_ended, "large_straight"),
        ),
        ("Chasing a Yatzy from a pair fails", "95%", 1 - hit_rate(from_a_pair, "yatzy")),
        ("Ones, from a turn spent on it", "2", points(rolled(FIRST_ROLL, faces_in(1)), "ones")),
        ("The large straight, from a turn spent on it", "4", points(straight, "large_straight")),
        ("Four of a kind, when it hits", "14", points_of_a_hit("four_of_a_kind")),
        ("Four of a kind, at those odds", "4", four * points_of_a_hit("four_of_a_kind")),
        ("The highest game", "374", RULES.points.max(axis=0).sum() + RULES.bonus_points),
    ]


def findings() -> str:
    rows = []
    for claim, printed, exact in claims():
        digits, unit = printed.rstrip("%"), "%" * printed.endswith("%")
        ours = exact * 100 if unit else float(exact)
        agrees = round(ours, len(digits.partition(".")[2])) == float(digits)
        rows.append([claim, printed, f"{ours:.5g}{unit}", verdict(agrees)])
    first_rolls = [
        [f"`{box}`", f"{hit_rate(FIRST_ROLL, box) * 6**5:,.0f}"] for box in RULES.boxes[6:]
    ]
    return section(
        "The guide's figures",
        "claims.odds",
        "A claim holds if the exact figure rounds to the one in the Dice.now guide.",
        table(["Claim", "The guide", "Exact", "Verdict"], rows),
        table(["Box", f"First rolls that score in it, of {6**5:,}"], first_rolls),
    )


if __name__ == "__main__":
    save("odds", findings())
