"""Every decision of a bot as a row of data."""
