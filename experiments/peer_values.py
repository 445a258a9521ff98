"""Every move's value in random positions, against the independent solver `yatzy-solver`."""

import random

import yatzy_solver

from experiments.findings import save, section, table, verdict
from yatzy_sim import Rules, View, advise, load_rules

PEER_VARIANTS = {"scandinavian": "yatzy-scandinavian", "yahtzee": "american+forced-joker"}
POSITIONS = 4_000


def random_view(rules: Rules, rng: random.Random) -> View:
    """A random position.

    One hand in five is a Yatzy, so that jokers and extra Yatzys come up.
    """
    filled = rng.sample(rules.boxes, rng.randrange(len(rules.boxes)))
    card = {
        box: rng.choice(sorted(set(rules.points[:, rules.boxes.index(box)].tolist())))
        for box in filled
    }
    dice = [rng.randint(1, 6)] * 5 if rng.random() < 0.2 else rng.choices(range(1, 7), k=5)
    return View.of(dice, card=card, rolls_left=rng.randrange(3), rules=rules)


def largest_difference(rules_name: str, positions: int) -> tuple[int, float]:
    """How many moves were compared, and the most that a value differed."""
    rules, rng = load_rules(rules_name), random.Random(0)
    variant = yatzy_solver.Variant(PEER_VARIANTS[rules_name])
    peer = yatzy_solver.Solver.build(variant)
    peer_name = dict(zip(rules.boxes, variant.categories, strict=True))
    our_move = {f"score {theirs}": f"score {ours}" for ours, theirs in peer_name.items()}
    our_move["keep -"] = "hold nothing"

    differences = []
    for view in (random_view(rules, rng) for _ in range(positions)):
        filled = ",".join(peer_name[box] for box in view.card) or "-"
        situation = (
            f"dice {' '.join(map(str, view.dice))} | rolls {view.rolls_left} | "
            f"upper {min(view.upper_total, 63)} | filled {filled}"
        )
        if rules.extra_yatzy and "yatzy" in view.card:
            situation += f" | {peer_name['yatzy']} {view.card['yatzy']}"
        theirs = {
            our_move.get(move, move.replace("keep", "hold")): view.total + value
            for move, value in peer.option_values(situation)
        }
        ours = advise(view.dice, card=view.card, rolls_left=view.rolls_left, rules=rules)
        if {move.move for move in ours} != theirs.keys():
            raise RuntimeError(f"The legal moves differ in {view!r}")
        differences += [abs(move.value - theirs[move.move]) for move in ours]
    return len(differences), max(differences)


if __name__ == "__main__":
    rows = []
    for name in PEER_VARIANTS:
        moves, most = largest_difference(name, POSITIONS)
        rows.append([name, f"{POSITIONS:,}", f"{moves:,}", f"{most:.5f}", verdict(most < 0.001)])
    header = ["Rule set", "Positions", "Moves", "Largest difference", "Agreement to 0.001"]
    text = (
        "`advise` is compared with `option_values` of yatzy-solver 1.0.0, on seeded random "
        "positions."
    )
    save(
        "optimum",
        section("Move values against another solver", "peer_values", text, table(header, rows)),
    )
