"""Optimal values by backward induction, the prices of moves, and the table cache."""
