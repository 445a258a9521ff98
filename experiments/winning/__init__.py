"""Experiments on playing for a target score or for the win."""
