"""Triplets."""

from typing import Any, Self

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.sparse._base import Rows, Shape, on, sparray, spmatrix


class coo_array(sparray):
    """Entries in any order, as `row`, `col` and `data`. Those at one place add up.

    Every operation but scaling converts it first, so convert it once yourself for repeated use.
    """

    format = "coo"
    row: Array
    col: Array
    _data: Array
    _shape: Shape

    @classmethod
    def _made(cls, data: Array, row: Array, col: Array, shape: Shape) -> Self:
        made = cls.__new__(cls)
        made._data, made.row, made.col, made._shape = data, row, col, shape
        return made

    @classmethod
    def _of_arrays(cls, arrays: list[Array], shape: Shape | None) -> Self:
        data, row, col = arrays
        if shape is None and row.size * col.size == 0:
            raise ValueError("with no entries, the shape must be given")
        shape = shape or (max(0, int(row.max()) + 1), max(0, int(col.max()) + 1))
        index = _core._sparse.check_triplets(*shape, row, col, data)
        return cls._made(data, row.astype(index, copy=False), col.astype(index, copy=False), shape)

    @classmethod
    def _of(cls, rows: Rows) -> Self:
        return cls._made(rows.values, rows.rows(), rows.columns.copy(), rows.shape)

    def _take(self, other: sparray) -> None:
        same = other if isinstance(other, coo_array) else self._of(other._rows())
        self._data, self.row, self.col, self._shape = same.data, same.row, same.col, same.shape

    def __init__(
        self, arg1: Any, shape: Shape | None = None, dtype: Any = None, copy: bool = False, **options: Any
    ) -> None:
        """Take what any sparse matrix is made from."""
        super().__init__(arg1, shape, dtype, copy, **options)
        if copy:
            self.row, self.col = self.row.copy(), self.col.copy()

    def _rows(self) -> Rows:
        return _core._sparse.Assembly(*self.shape, self.row, self.col, False).matrix(self.data)

    def _arrays(self) -> tuple[Any, ...]:
        return self.data, self.coords

    @property
    def shape(self) -> Shape:
        """The rows and the columns."""
        return self._shape

    @property
    def data(self) -> Array:
        """The values, which may be written to."""
        return self._data

    @data.setter
    def data(self, values: Like) -> None:
        given = on(self.device, values)
        if given.shape != self.row.shape:
            raise ValueError(f"the values must have the shape {self.row.shape}, not {given.shape}")
        self._data = given

    @property
    def coords(self) -> tuple[Array, Array]:
        """`row` and `col`."""
        return self.row, self.col

    def transpose(self) -> Self:
        """Return the transpose, which shares the arrays."""
        return self._made(self.data, self.col, self.row, self.shape[::-1])

    def sum_duplicates(self) -> None:
        """Sort the entries by row and column, and add up those at one place."""
        self._take(self.tocsr())

    def eliminate_zeros(self) -> None:
        """Drop the stored zeros."""
        kept = self.data != 0
        self._data, self.row, self.col = self.data[kept], self.row[kept], self.col[kept]

    def setdiag(self, values: Like, k: int = 0) -> None:
        """Set diagonal `k`, as far as there are values."""
        rows = self.tocsr()
        rows.setdiag(values, k)
        self._take(rows)


class coo_matrix(spmatrix, coo_array):
    """A `coo_array` for which ``*`` is the matrix product."""
