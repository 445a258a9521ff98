"""People playing a game: in the terminal, or on a page."""
