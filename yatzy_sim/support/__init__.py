"""Small helpers that know nothing about Yatzy."""
