"""Which of two bots is better, and where they play differently."""
