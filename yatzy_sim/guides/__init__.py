"""The strategy guide for a rule set: its facts, its cheat sheet and its page."""
