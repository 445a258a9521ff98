"""Yatzy for machine learning: environments to train in, and a bot that plays a trained policy.

Importing this package registers `Yatzy-v0`, and so does `gymnasium.make("yatzy_sim.gym:Yatzy-v0")`.
"""

from typing import Any

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "yatzy_sim.gym needs Gymnasium, which is the extra yatzy-sim[gym]. "
        'In a checkout, run: pip install ".[gym]"'
    ) from None

from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.gym.observations import observe_moves
from yatzy_sim.gym.policy import PolicyStrategy
from yatzy_sim.support.arguments import whole_number

__all__ = ["PolicyStrategy", "aec_env", "observe_moves", "sb3_vec_env"]

gymnasium.register(
    "Yatzy-v0",
    entry_point="yatzy_sim.gym.environments:YatzyEnv",
    vector_entry_point="yatzy_sim.gym.environments:YatzyVectorEnv",
    # The environment checks its own calls, and a wrapper would hide `action_masks`.
    order_enforce=False,
    disable_env_checker=True,
)


def aec_env(
    players: int = 2,
    rules: RulesLike = None,
    *,
    strict: bool = False,
    render_mode: str | None = None,
) -> Any:
    """Make a PettingZoo environment for self-play, in which you move for every player.

    An agent observes a dict: `observation` is as in the Gymnasium environment with opponents, and
    `action_mask` has a 1 for each legal action. The reward comes at the end: 1 for a win, 0 for a
    tie and -1 for a loss.

    Args:
        players: How many players there are, from 2 to 6. They are "player_0", "player_1" and so on.
        rules: A built-in name, a rules file, a dict or a `Rules`. By default, `scandinavian`.
        strict: Raise `InputError` for an illegal action. Otherwise it ends the game, with a reward
            of -1 for that player and 0 for the others.
        render_mode: "ansi" has `render` return text, and "human" prints it after every step.

    Returns:
        An `AECEnv`.

    Example:
        >>> from yatzy_sim.gym import aec_env
        >>> env = aec_env(players=3)
        >>> env.reset(seed=0)
        >>> env.agent_selection, int(env.last()[0]["action_mask"].sum())
        ('player_0', 46)
    """
    from yatzy_sim.gym.self_play import YatzyAECEnv

    players = whole_number(players, "The number of players", 2, MAX_PLAYERS)
    return YatzyAECEnv(players, load_rules(rules), strict, render_mode)


def sb3_vec_env(num_envs: int, **options: Any) -> Any:
    """Make the fast vector environment in the form that Stable-Baselines3 takes.

    It has the action masks that sb3-contrib's `MaskablePPO` asks for. Install that library first.

    Args:
        num_envs: How many games are played side by side.
        options: The arguments of the Gymnasium environment, such as `rules`, `opponents` and
            `reward`.

    Returns:
        A `VecEnv`.
    """
    from yatzy_sim.gym.environments import YatzyVectorEnv

    try:
        from yatzy_sim.gym.stable_baselines import YatzySB3Env
    except ImportError as error:
        error.add_note("sb3_vec_env needs Stable-Baselines3. Run: pip install sb3-contrib")
        raise
    return YatzySB3Env(YatzyVectorEnv(num_envs, **options))
