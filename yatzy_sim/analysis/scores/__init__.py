"""Logs of scores that have no dice: reading them, checking them, and comparing their players."""
