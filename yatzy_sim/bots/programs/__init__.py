"""Bots in other languages: programs that are asked in lines of JSON."""
