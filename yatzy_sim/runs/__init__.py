"""Tournaments, matches and sweeps: playing them, storing them and ranking their bots."""
