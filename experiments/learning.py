"""A value network that learns from its own games alone. The solver only says what the best is."""

import copy
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from experiments.findings import RESULTS, hardware, save, section, table
from experiments.value_network import HIDDEN, Learner, Network, features
from yatzy_sim import Floats, Ints, Rules, States, Views, evaluate, exact, load_rules, solve
from yatzy_sim.bots.views import positions_of

ROUNDS, GAMES, BATCH = 100, 4_000, 500
CHECKPOINTS = (0, 4, 8, 16, 40, ROUNDS)
RATE, TRACE = 0.002, 0.4  # Adam's first rate, which falls to nothing, and the λ of TD(λ)
PUBLISHED_YAHTZEE = 241.78


class Checkpoint(NamedTuple):
    """The network after some training."""

    games: int
    seconds: float
    mean: float


class Recorder(Learner):
    """Plays one batch of games, and notes the state and the total in each turn."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.inputs: list[Floats] = []
        self.totals: list[Ints] = []

    def choose_boxes(self, views: Views) -> Ints:
        self.inputs.append(features(States(views.rules, positions_of(views))))
        self.totals.append(views.total)
        return super().choose_boxes(views)


def own_play(network: Network, rules: Rules, games: int, seed: int) -> tuple[Floats, Floats]:
    """The states of some games, and as a target for each its λ-return."""
    bot = Recorder(network)
    finals = evaluate(bot, games, seed, rules).totals
    gains = np.diff([*bot.totals, finals], axis=0)
    targets, later = np.empty(gains.shape, np.float32), np.zeros(games)
    for turn in reversed(range(len(gains))):
        targets[turn] = gains[turn] + later
        later = TRACE * targets[turn] + (1 - TRACE) * network(bot.inputs[turn])
    return np.vstack(bot.inputs), targets.ravel()


def train(rules: Rules, rounds: int = ROUNDS, games: int = GAMES) -> Iterator[Network]:
    """The one network, before training and after each round of play and fitting."""
    random = np.random.default_rng(0)
    network = Network(features(States.of(rules=rules)).shape[1], random)
    yield network
    for played in range(rounds):
        inputs, targets = own_play(network, rules, games, seed=played)
        for rows in np.array_split(random.permutation(len(targets)), len(targets) // BATCH):
            network.learn(inputs[rows], targets[rows], RATE * (1 - played / rounds))
        yield network


def progress(rules: Rules) -> list[Checkpoint]:
    started = time.perf_counter()
    kept = [
        (rounds * GAMES, time.perf_counter() - started, Learner(copy.deepcopy(network)))
        for rounds, network in enumerate(train(rules))
        if rounds in CHECKPOINTS
    ]
    return [
        Checkpoint(games, seconds, exact(bot, rules=rules).mean) for games, seconds, bot in kept
    ]


def draw(curves: dict[str, list[Checkpoint]]) -> None:
    with sns.axes_style("whitegrid"), sns.color_palette("colorblind"):
        figure = Figure(figsize=(9, 4), layout="constrained")
        panels = figure.subplots(1, len(curves), sharey=True)
        for axes, (rules, (_, *curve)) in zip(panels, curves.items(), strict=True):
            _, seconds, means = zip(*curve, strict=True)
            optimum = solve(rules).expected_score
            axes.axhline(optimum, color="0.3", linestyle="--", label=f"Optimum, {optimum:.2f}")
            label = f"The network, in the end {means[-1]:.2f}"
            sns.lineplot(x=seconds, y=means, marker="o", label=label, ax=axes)
            if rules == "yahtzee":
                label = f"Published agent, {PUBLISHED_YAHTZEE}"
                axes.axhline(PUBLISHED_YAHTZEE, color="C1", linestyle=":", label=label)
            axes.set(xlim=0, title=rules, xlabel="Seconds of training", ylabel="Exact mean")
            axes.legend(loc="lower right")
        figure.savefig(RESULTS / "learning.png", dpi=110)


if __name__ == "__main__":
    curves = {rules: progress(load_rules(rules)) for rules in ("scandinavian", "yahtzee")}
    draw(curves)
    rows = [
        [f"`{rules}`", f"{games:,}", f"{seconds:.0f} s", f"{mean:.2f}", f"{mean / optimum:.1%}"]
        for rules, curve in curves.items()
        for optimum in [solve(rules).expected_score]
        for games, seconds, mean in curve
    ]
    method = (
        f"A `ValueStrategy` on a NumPy network, with hidden layers of {HIDDEN[0]} and {HIDDEN[1]} "
        f"units, starts from random weights. It plays {GAMES:,} games, fits itself to them by "
        f"TD({TRACE}), and does so {ROUNDS} times. It sees no value from the solver. Each score is "
        f"from `exact`, whose time is not counted. {hardware()}."
    )
    beside = (
        f"On `yahtzee`, Pape's agent (papetronics/case-studies-final-project) learned to "
        f"{PUBLISHED_YAHTZEE} by reinforcement. The two are not on equal terms: ours plans its "
        "rolls exactly within each turn, and that agent did not."
    )
    figures = table(["Rule set", "Games played", "Training", "Exact mean", "Of the optimum"], rows)
    chart = "![The exact mean against the training time, beside the optimum](learning.png)"
    save(
        "learning",
        section(
            "A value network that learns from its own games",
            "learning",
            method,
            chart,
            figures,
            beside,
        ),
    )
