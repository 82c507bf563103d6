"""Assembling a matrix again and again."""

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.sparse._base import Shape, on, to_shape
from anywarp.sparse._compressed import csr_array


class AssemblyPlan:
    """Takes the indices of triplets once, and then makes a CSR matrix from their values in one pass.

    Triplets at one place add up, in the order given. One with a negative index is dropped, as in PETSc.
    """

    def __init__(self, row: Like, col: Like, shape: Shape) -> None:
        """Sort the indices. They may have any one shape, which the values then have too."""
        rows = on(col.device if isinstance(col, Array) else None, row)
        columns = on(rows.device, col)
        if rows.shape != columns.shape:
            raise ValueError(f"the row indices have the shape {rows.shape}, and the column indices {columns.shape}")
        self.shape, self.device, self._given = to_shape(shape), rows.device, rows.shape
        self._plan = _core._sparse.Assembly(*self.shape, rows.reshape(-1), columns.reshape(-1), True)
        self.nnz: int = self._plan.size

    def assemble(self, data: Like) -> csr_array:
        """Return the matrix. It does not wait for the device, and all matrices of a plan share their indices."""
        values = on(self.device, data)
        return csr_array._of(self._plan.matrix(values.reshape(-1) if values.shape == self._given else values))

    __call__ = assemble
