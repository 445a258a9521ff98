"""Scripts that reproduce each published figure. Run one as `python -m experiments.NAME`."""
