"""The game: rules as data, dice, scoring tables and the one engine."""
