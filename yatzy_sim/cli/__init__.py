"""The command line. Each command parses its options, calls a public function and prints the result.

A command imports its work only when it runs, so that `--help` and a usage error are instant.
"""
