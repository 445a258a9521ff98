"""`tune`: the search for a bot's best parameter values."""
