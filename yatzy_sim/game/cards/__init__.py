"""The built-in score cards, as rules files."""
