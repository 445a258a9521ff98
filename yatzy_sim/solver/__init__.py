"""The solver: optimal values by backward induction, and the values of moves.

`layout` explains the tables, `turn_kernels` how a turn is planned, and `tables` builds the tables.
`values` is what the tools call, whether the values are from a table or `learned`.
"""

from typing import Literal

# It is here so that a stored run can be read without importing numba.
ValuesKind = Literal["exact", "learned"]
