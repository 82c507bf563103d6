"""Compressed rows and compressed columns. The second is stored as the first of its transpose."""

from typing import Any, Self

import numpy as np

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.sparse import _keys
from anywarp.sparse._base import Rows, Shape, issparse, on, sparray, spmatrix


class _Compressed(sparray):
    """Indices are always sorted and never repeated. They cannot be written to, as plans are made from them."""

    has_canonical_format = has_sorted_indices = True
    _stored: Rows

    @classmethod
    def _turned(cls, pair: tuple[Any, Any]) -> tuple[Any, Any]:
        return pair if cls.format == "csr" else pair[::-1]

    @classmethod
    def _holding(cls, stored: Rows) -> Self:
        made = cls.__new__(cls)
        made._stored = stored
        return made

    @classmethod
    def _of(cls, rows: Rows) -> Self:
        return cls._holding(rows if cls.format == "csr" else rows.transposed())

    @classmethod
    def _of_arrays(cls, arrays: list[Array], shape: Shape | None) -> Self:
        data, indices, indptr = arrays
        if shape is None and indices.size == 0:
            raise ValueError("with no entries, the shape must be given")
        extents = cls._turned(shape) if shape else (indptr.size - 1, max(0, int(indices.max()) + 1))
        return cls._holding(_core._sparse.from_compressed(*extents, indptr, indices, data))

    def _take(self, other: sparray) -> None:
        if self.format == "csc":
            other = other.T
        rows = other._rows()
        self._stored = rows.with_values(rows.values)

    def _rows(self) -> Rows:
        return self._stored if self.format == "csr" else self._stored.transposed()

    def _arrays(self) -> tuple[Any, ...]:
        return self.data, self.indices, self.indptr

    @property
    def shape(self) -> Shape:
        """The rows and the columns."""
        return self._turned(self._stored.shape)

    @property
    def data(self) -> Array:
        """The stored values, which may be written to."""
        return self._stored.values

    @data.setter
    def data(self, values: Like) -> None:
        self._stored = self._stored.with_values(on(self.device, values))

    @property
    def indices(self) -> Array:
        """Each value's column in CSR, or row in CSC."""
        return self._stored.columns

    @property
    def indptr(self) -> Array:
        """Where each row starts in CSR, or each column in CSC."""
        return self._stored.starts

    def transpose(self) -> sparray:
        """Return the transpose, in the other format, which shares the arrays."""
        made = self._kin("csc" if self.format == "csr" else "csr")
        assert issubclass(made, _Compressed)
        return made._holding(self._stored.with_values(self.data))

    def sum_duplicates(self) -> None:
        """Return at once, as there are none."""

    def sort_indices(self) -> None:
        """Return at once, as they are sorted."""

    def eliminate_zeros(self) -> None:
        """Drop the stored zeros."""
        self._stored = self._stored.filtered(self.data != 0)

    def setdiag(self, values: Like, k: int = 0) -> None:
        """Set diagonal `k`, as far as there are values."""
        self._stored.set_diagonal(values, k if self.format == "csr" else -k)

    def replace_rows(self, rows: Like, diagonal: Like = 1, *, symmetric: bool = False) -> None:
        """Zero `rows`, given as indices or a mask, and put `diagonal` on their diagonal: a Dirichlet condition.

        `symmetric` zeroes those columns too. The zeros stay stored, so the pattern changes only to gain a diagonal.
        """
        chosen = _keys.resolve(rows, min(self.shape), "row", self.device).reshape(-1)
        values = _core.broadcast_to(on(self.device, diagonal), chosen.shape)
        self._stored.set_entries(chosen, chosen, values)  # Whatever is refused is refused here, before any change.
        values = self._stored.entries(chosen, chosen)
        for are_columns in (False, True) if symmetric else (self.format == "csc",):
            self._stored.clear_lines(chosen, are_columns)
        self._stored.set_entries(chosen, chosen, values)

    def _parse(self, key: Any) -> tuple[Any, Any]:
        return self._turned(_keys.parse(key, self.shape, self.device))

    def __getitem__(self, key: Any) -> Any:
        """Return a copy of a part; or dense values, for two numbers, or two arrays that are not from ``ix_``."""
        major, minor = self._parse(key)
        if not (isinstance(major, range) or isinstance(minor, range) or _keys.is_outer(*self._turned((major, minor)))):
            return self._stored.entries(major, minor)
        stored = self._stored
        if not _keys.is_all(major, stored.shape[0]):
            stored = stored.select_rows(_keys.as_array(major, self.device).reshape(-1))
        if isinstance(minor, range) and minor.step > 0:
            return self._holding(stored.slice_columns(minor.start, len(minor), minor.step))
        return self._holding(stored.select_columns(_keys.as_array(minor, self.device).reshape(-1)))

    def __setitem__(self, key: Any, value: Any) -> None:
        """Set entries. Each assignment that adds one rebuilds the matrix."""
        lines = self._parse(key)
        for axis in (0, 1):
            if np.isscalar(value) and value == 0 and _keys.is_all(lines[1 - axis], self._stored.shape[1 - axis]):
                self._stored.clear_lines(_keys.as_array(lines[axis], self.device).reshape(-1), bool(axis))
                return
        rows, columns = (_keys.as_array(line, self.device) for line in self._turned(lines))
        if any(isinstance(line, range) for line in lines) and rows.ndim and columns.ndim:
            rows, columns = rows.reshape(-1, 1), columns.reshape(-1)
        if issparse(value):
            value = value.toarray().reshape(np.broadcast_shapes(rows.shape, columns.shape))
        self._stored.set_entries(*self._turned((rows, columns)), value)


class csr_array(_Compressed):
    """Compressed rows: the format that products and solvers use."""

    format = "csr"


class csc_array(_Compressed):
    """Compressed columns."""

    format = "csc"


class csr_matrix(spmatrix, csr_array):
    """A `csr_array` for which ``*`` is the matrix product."""


class csc_matrix(spmatrix, csc_array):
    """A `csc_array` for which ``*`` is the matrix product."""
