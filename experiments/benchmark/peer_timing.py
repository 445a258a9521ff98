"""The peer's side of the benchmark: yatzy-solver's solve, its optimal play, and a Python policy."""

import json
import time

import yatzy_solver

from yatzy_sim import load_rules

OPTIMAL_GAMES = 50_000
POLICY_GAMES = 10_000

_RULES = load_rules()
_POINTS = {
    " ".join(map(str, hand)): {
        f"score {box}": points for box, points in zip(_RULES.boxes, row, strict=True)
    }
    for hand, row in zip(_RULES.hands, _RULES.points.tolist(), strict=True)
}


def keep_high(situation: str, legal: list[str], score: int) -> str:
    """keep_high.py in the peer's notation, with the points looked up so that it is not slowed."""
    dice, rolls_left = situation[5:14], situation[23]
    high = [die for die in dice.split() if die >= "5"]
    if rolls_left != "0" and len(high) < 5:
        return f"keep {' '.join(high) or '-'}"
    points = _POINTS[dice]
    return max((action for action in legal if action in points), key=points.__getitem__)


if __name__ == "__main__":
    started = time.perf_counter()
    solver = yatzy_solver.Solver.build(yatzy_solver.Variant("yatzy-scandinavian"))
    report = {
        "seconds": time.perf_counter() - started,
        "expected_score": solver.state_value("upper 0 | filled -"),
    }
    plays = [("optimal", OPTIMAL_GAMES, None), ("keep-high", POLICY_GAMES, keep_high)]
    for name, games, policy in plays:
        started = time.perf_counter()
        played = solver.simulate(games, policy=policy)
        rate = games / (time.perf_counter() - started)
        report[name] = {
            "rate": rate,
            "games": games,
            "mean": played["mean"],
            "sd": played["std_dev"],
        }
    print(json.dumps(report))
