"""A bot's score distribution, with no sampling."""
