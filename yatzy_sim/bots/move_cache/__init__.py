"""A plain bot's moves, remembered by the questions that it asked about the position."""
