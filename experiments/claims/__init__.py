"""Experiments that test the claims of the Dice.now strategy guide."""
