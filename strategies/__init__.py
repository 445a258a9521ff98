"""The built-in bots, one file each, written against the public API alone. Copy one to start yours.

A file added here is found by scanning. A `revision` marks a bot as released: it stands for the bot
in stored runs, and is raised whenever its play changes. Leave it out of a bot that you are still
working on, which is then known by a hash of its file.
"""
