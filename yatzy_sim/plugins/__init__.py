"""What a bot is, what it sees, the tools it may use, and how it is found."""
