"""Turning the names, files, folders and objects that people give into `Entrant`s."""
