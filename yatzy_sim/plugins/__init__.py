"""What a bot is made of: its code, its files and its parameters, and how it is loaded."""
