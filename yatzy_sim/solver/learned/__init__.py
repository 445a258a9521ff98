"""Learned values: a small network that estimates what a state is worth, under any rules."""
