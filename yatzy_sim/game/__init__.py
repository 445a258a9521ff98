"""The game: rule sets, dice, scoring and the engine."""
