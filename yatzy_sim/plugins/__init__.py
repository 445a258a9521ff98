"""Finding, loading and identifying bots."""
