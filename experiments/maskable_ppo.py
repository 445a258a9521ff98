"""sb3-contrib's MaskablePPO, alone and against a bot. It needs `pip install sb3-contrib`."""

import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, ClassVar

from sb3_contrib import MaskablePPO

from experiments.findings import hardware, save, section, table, verdict
from yatzy_sim import Bools, Floats, Ints, evaluate, match
from yatzy_sim.gym import PolicyStrategy, sb3_vec_env

STAGES, STEPS, GAMES = 3, 327_680, 20_000
ENVIRONMENTS, SETTINGS = (
    256,
    {"n_steps": 64, "batch_size": 1024, "n_epochs": 4, "learning_rate": 1e-3},
)
OPPONENT = "greedy"
UNSEEN_SEED = 1


class Trained(PolicyStrategy):
    """Make the move that a model thinks best."""

    def __init__(self, model: MaskablePPO) -> None:
        self.policy = model.policy

    def choose_actions(self, observations: Floats, masks: Bools) -> Ints:
        actions: Ints = self.policy.predict(observations, action_masks=masks, deterministic=True)[0]
        return actions


class TrainedAgainstOne(Trained):
    """The same, for a model that has seen its opponent's card."""

    opponent_count: ClassVar[int] = 1


def mean_score(model: MaskablePPO) -> tuple[float, float]:
    scored = evaluate(Trained(model), GAMES, UNSEEN_SEED)
    return scored.mean, scored.ci95 or 0


def percent_won(model: MaskablePPO) -> tuple[float, float]:
    run = match([TrainedAgainstOne(model), OPPONENT], games=GAMES, seed=UNSEEN_SEED)
    own = run.as_dict()["players"][0]
    return 100 * own["win_share"], 100 * own["ci95"]


def train(title: str, measure: Callable[[MaskablePPO], tuple[float, float]], **options: Any) -> str:
    envs = sb3_vec_env(ENVIRONMENTS, strict=True, **options)
    model, seconds = MaskablePPO("MlpPolicy", envs, seed=0, **SETTINGS), 0.0
    untrained, margin = measure(model)
    rows = [["0", "", f"{untrained:.1f} ± {margin:.1f}", ""]]
    for _ in range(STAGES):
        started = time.perf_counter()
        model.learn(STEPS, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        figure, ci95 = measure(model)
        is_better = verdict(figure - ci95 > untrained + margin)
        rows.append(
            [
                f"{model.num_timesteps:,}",
                f"{seconds:.0f} s",
                f"{figure:.1f} ± {ci95:.1f}",
                is_better,
            ]
        )
    return table(["Steps", "Training", title, "Clearly better than untrained"], rows)


if __name__ == "__main__":
    settings = ", ".join(f"`{key}={value}`" for key, value in SETTINGS.items())
    method = (
        f"`MaskablePPO` of sb3-contrib {version('sb3-contrib')}, with {settings}, on "
        f"`sb3_vec_env({ENVIRONMENTS})` with the Scandinavian rules. An illegal action would raise "
        f"an error. Each figure is from a `PolicyStrategy`, over {GAMES:,} games of another seed. "
        f"{hardware()}."
    )
    parts = [
        "### Alone, rewarded with points",
        train("Mean", mean_score),
        f"### Against `{OPPONENT}`, rewarded only for the win",
        train("Wins in a `match` (%)", percent_won, opponents=[OPPONENT], reward="win"),
    ]
    save("learning", section("MaskablePPO on the environment", "maskable_ppo", method, *parts))
