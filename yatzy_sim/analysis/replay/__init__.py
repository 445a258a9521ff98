"""One game again, move by move."""
