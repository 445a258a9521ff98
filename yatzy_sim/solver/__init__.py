"""The solver: optimal values by backward induction, and the values of moves.

`layout` explains the tables, `turn_kernels` how a turn is planned, and `tables` builds the tables.
"""
