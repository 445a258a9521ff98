"""The benchmark and its timers. Run it as `python -m experiments.benchmark`."""
