import json
import os
import subprocess
import sys

import numpy as np
import pytest

from yatzy_sim import solve, tournament
from yatzy_sim.game.hands import hands_of
from yatzy_sim.solver.lane_kernels import lane_rows
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, maximise_holds

LATTICE = hands_of(5).lattice


def random_lanes(rows, seed):
    lanes = lane_rows(rows)
    lanes[:] = np.random.default_rng(seed).integers(0, 40, lanes.shape) / 7  # with many ties
    return lanes


def test_averaging_equals_the_plain_form_to_the_bit():
    work = random_lanes(462, 0)
    plain = work.copy()
    for hold in range(252, 462):
        a, b, c, d, e, f = plain[LATTICE.more[hold]]
        plain[hold] = ((a + b + c) + (d + e + f)) / np.float32(6)
    average_holds(LATTICE, work)
    assert work.tobytes() == plain.tobytes()


def test_maximising_equals_the_plain_form():
    stop, work, choice = random_lanes(252, 1), random_lanes(462, 2), lane_rows(462)
    worth = np.concatenate([stop, work[252:]])
    best = worth[LATTICE.hold_of].max(axis=1)
    other = work.copy()
    maximise_holds(LATTICE, stop, work)
    choose_holds(LATTICE, stop, other, choice)
    assert np.array_equal(work[:252], best) and np.array_equal(other[:252], best)
    chosen = choice[:252].astype(int)
    assert np.array_equal(np.take_along_axis(worth, chosen, axis=0), best)
    assert all(set(holds) <= set(LATTICE.hold_of[hand]) for hand, holds in enumerate(chosen))


@pytest.mark.slow
def test_a_generic_cpu_plays_the_same_games(tmp_path):
    script = (
        "import yatzy_sim as y; score = y.solve('yahtzee', force=True).expected_score\n"
        "run = y.tournament('optimal', games=1000, rules='yahtzee')\n"
        "print([score, *run.games().total.tolist()])"
    )
    generic = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    environment = os.environ | generic | {"YATZY_SIM_CACHE": str(tmp_path)}
    there = json.loads(subprocess.check_output([sys.executable, "-c", script], env=environment))
    here = tournament("optimal", games=1000, rules="yahtzee").games().total
    assert there == [solve("yahtzee").expected_score, *here]
