"""Judging a bot's moves: advice, replays, reviews, exact evaluation and the checker."""
