"""Tournaments, matches and sweeps, their folder on disk and their standings."""
