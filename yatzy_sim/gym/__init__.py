"""Yatzy for machine learning: a Gymnasium environment, and a bot that plays a trained policy.

Importing this package registers `Yatzy-v0`, and so does `gymnasium.make("yatzy_sim.gym:Yatzy-v0")`.
"""

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "yatzy_sim.gym needs Gymnasium, which is the extra yatzy-sim[gym]. "
        'In a checkout, run: pip install ".[gym]"'
    ) from None

from yatzy_sim.gym.observations import observe_moves
from yatzy_sim.gym.policy import PolicyStrategy

__all__ = ["PolicyStrategy", "observe_moves"]

gymnasium.register(
    "Yatzy-v0",
    entry_point="yatzy_sim.gym.environments:YatzyEnv",
    vector_entry_point="yatzy_sim.gym.environments:YatzyVectorEnv",
    # The environment checks its own calls, and a wrapper would hide `action_masks`.
    order_enforce=False,
    disable_env_checker=True,
)
