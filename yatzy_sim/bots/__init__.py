"""What a bot's author touches: the classes, views and toolkit, and how a bot is asked."""
