"""Checking that a bot is legal, repeatable and fit to run."""
