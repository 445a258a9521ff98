"""Cheat sheets: their rules of thumb, their files, and the search for good rules."""
