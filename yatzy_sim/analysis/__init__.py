"""Judging bots: tournaments, matches, reviews, exact evaluation and advice."""
