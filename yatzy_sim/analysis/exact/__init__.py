"""`exact`: a bot's score distribution, computed without sampling."""
