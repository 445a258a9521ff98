"""The command line: one small module per command, and no logic of its own.

A command imports its work only when it runs, so that `--help` and a usage error are instant.
"""
