"""Judging and improving a bot: advice, replay, review, compare, tune, moves, exact and check."""
