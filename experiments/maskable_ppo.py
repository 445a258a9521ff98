"""sb3-contrib's MaskablePPO on the environment as it comes. It needs `pip install sb3-contrib`."""

import time
from importlib.metadata import version

import gymnasium
from sb3_contrib import MaskablePPO

from experiments.benchmark import hardware
from experiments.findings import page, save, table, verdict
from yatzy_sim import Bools, Floats, Ints, evaluate
from yatzy_sim.gym import PolicyStrategy

STAGES, STEPS, GAMES = 3, 51_200, 20_000
UNSEEN_SEED = 1


class Trained(PolicyStrategy):
    """Make the move that a model thinks best."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def choose_actions(self, observations: Floats, masks: Bools) -> Ints:
        actions: Ints = self.model.predict(observations, action_masks=masks, deterministic=True)[0]
        return actions


if __name__ == "__main__":
    env = gymnasium.make("yatzy_sim.gym:Yatzy-v0", strict=True)
    model, seconds = MaskablePPO("MlpPolicy", env, seed=0), 0.0
    scored = evaluate("random", GAMES, UNSEEN_SEED)
    rows = [["`random`", "", f"{scored.mean:.1f} ± {scored.ci95:.1f}", ""]]
    to_beat = scored.mean + (scored.ci95 or 0)
    for _ in range(STAGES):
        started = time.perf_counter()
        model.learn(STEPS, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        scored = evaluate(Trained(model), GAMES, UNSEEN_SEED)
        rows.append(
            [
                f"After {model.num_timesteps:,} steps",
                f"{seconds:.0f} s",
                f"{scored.mean:.1f} ± {scored.ci95:.1f}",
                verdict(scored.mean - (scored.ci95 or 0) > to_beat),
            ]
        )
    method = (
        f"`MaskablePPO` of sb3-contrib {version('sb3-contrib')}, with its defaults and no adapter, "
        "on one Scandinavian environment that raises for an illegal action. Each score is from "
        f"`evaluate` of a `PolicyStrategy`, over {GAMES:,} games of another seed. {hardware()}."
    )
    figures = table(["Policy", "Training", "Mean", "Clearly above `random`"], rows)
    save("maskable_ppo", page("MaskablePPO on the environment", "maskable_ppo", method, figures))
