"""Example bots, which the experiments play as a user's files."""
