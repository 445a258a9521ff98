"""The defaults and limits of games, seeds, players, dice and points."""

from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.errors import InputError

DEFAULT_GAMES = 100_000
LEARNED_GAMES = 10_000  # of a review by learned values, which are slower than a table
LEAGUE_GAMES = 10_000
COMPARE_GAMES = 10_000_000
DEFAULT_MARGIN, DEFAULT_WIN_MARGIN = 0.1, 0.001
TRIAL_GAMES = 1_000
HABITS_SHOWN = 5
SHEET_SIZE = 12
MAX_GAMES = 10_000_000_000
MAX_LEARNING_GAMES = 100_000_000
MAX_ROLLOUTS = 1_000_000
MAX_SEED = 2**64 - 1
MAX_PLAYERS = 6
MAX_LEAGUE = 64
MAX_DICE = 8
USUAL_ROLLS, MAX_ROLLS = 3, 6
MAX_TARGET = 100_000
MAX_POINTS = 1_000  # for one box, so that a whole card fits an int16


def game_count(games: object) -> int:
    return whole_number(games, "The number of games", 1, MAX_GAMES)


def check_player_count(players: int) -> None:
    if not 1 <= players <= MAX_PLAYERS:
        raise InputError(f"A game has 1 to {MAX_PLAYERS} players, not {players}.")


def seed_number(seed: object) -> int:
    return whole_number(seed, "The seed", 0, MAX_SEED)


def target_score(target: object) -> int:
    return whole_number(target, "The target", 0, MAX_TARGET)


def later_seed(seed: int, steps: int = 1) -> int:
    """A seed for fresh games, whose dice have nothing to do with those of `seed`."""
    return (seed + steps) % (MAX_SEED + 1)
