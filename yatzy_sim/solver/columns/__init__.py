"""Exact play for rules with columns: which states there are, and their values."""
