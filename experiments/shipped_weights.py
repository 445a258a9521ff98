"""Writes the learned values that come with the package. `make weights` runs it."""

import shutil

from yatzy_sim import learn, load_rules
from yatzy_sim.solver.learned.loading import SHIPPED, weights_path

GAMES = {"maxi": 140_000, "balut": 300_000, "triple": 300_000, "yamb": 300_000}

if __name__ == "__main__":
    for name, games in GAMES.items():
        print(learn(name, games=games, force=True))
        shutil.move(weights_path(load_rules(name)), SHIPPED / f"{name}.bin")
