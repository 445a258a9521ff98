"""Where a bot loses its points."""
