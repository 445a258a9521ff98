"""The whole game of two perfect players, under the one built-in rule set that is small enough."""

from experiments.findings import hardware, save, section
from yatzy_sim import solve

if __name__ == "__main__":
    solution = solve("yacht", players=2, force=True, allow_large=True)
    text = (
        f"If both players of `yacht` play perfectly for the win, the first player's share of the "
        f"win is {solution.win:.6f}, with a tie as half. The second player is better off, because "
        "it knows more at each of its turns."
    )
    method = (
        f"`yatzy-sim solve --players 2 --rules yacht` took {solution.seconds:.0f} s. {hardware()}."
    )
    save("winning", section("Two perfect players", "winning.two_players", text, method))
