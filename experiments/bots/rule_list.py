"""A list of rules of thumb, which stands for a plain bot of ordinary size in the experiments."""

from yatzy_sim import Strategy, View

UPPER = ["ones", "twos", "threes", "fours", "fives", "sixes"]
RUNS = {"large_straight": range(2, 7), "small_straight": range(1, 6)}
PARS = {"ones": 3, "twos": 6, "threes": 9, "fours": 12, "fives": 14, "sixes": 17, "chance": 24}
PARS |= {"one_pair": 10, "two_pairs": 14, "three_of_a_kind": 12, "four_of_a_kind": 9}
PARS |= {"small_straight": 4, "large_straight": 7, "full_house": 13, "yatzy": 12}


class RuleList(Strategy):
    """Go for a straight, a house or many alike, else for an upper box; score most above par."""

    cache_moves = True

    def choose_hold(self, view: View) -> list[int]:
        counts = view.counts
        for box, run in RUNS.items():
            shown = [face for face in run if counts[face]]
            if box in view.open and len(shown) >= 4 + (len(view.open) > 8):
                return shown
        ranked = sorted(set(view.dice), key=lambda face: (-counts[face], -face))
        paired = [face for face in ranked if counts[face] > 1]
        if len(paired) == 2 and sum(paired) > 6 and is_any_open(view, "full_house", "two_pairs"):
            return [die for die in view.dice if counts[die] > 1]
        if counts[ranked[0]] < 3 or not is_any_open(view, "yatzy", "four_of_a_kind"):
            ranked = [face for face in ranked if UPPER[face - 1] in view.open] or ranked
        return [ranked[0]] * counts[ranked[0]]

    def choose_box(self, view: View) -> str:
        upper_weight = 3 if view.bonus_needed > 0 else 1

        def above_par(box: str) -> int:
            return (view.options[box] - PARS[box]) * (upper_weight if box in UPPER else 1)

        return max(view.options, key=above_par)


def is_any_open(view: View, *boxes: str) -> bool:
    return any(box in view.open for box in boxes)
