"""What all formats share. Each can give its entries as the core's compressed rows, where the work is done."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from anywarp import _core
from anywarp._core import Array, Device
from anywarp._types import Like

Rows: TypeAlias = Any  # The core's `Matrix`.
Shape: TypeAlias = tuple[int, int]

_CLASSES: dict[tuple[str, bool], type[sparray]] = {}


def issparse(x: object) -> bool:
    """Tell whether `x` is one of these sparse matrices."""
    return isinstance(x, sparray)


def isspmatrix(x: object) -> bool:
    """Tell whether `x` is one for which ``*`` is the matrix product."""
    return isinstance(x, spmatrix)


def is_foreign(x: object) -> bool:
    """Tell whether `x` is a sparse matrix of SciPy's or CuPy's."""
    return not issparse(x) and hasattr(x, "tocsr")


def class_for(format: str | None, as_matrix: bool = False) -> type[sparray]:
    """Return the class of a format; CSR by default."""
    name = "csr" if format in {None, "lil"} else str(format)
    if (name, as_matrix) not in _CLASSES:
        raise ValueError(f"there is no sparse format {format!r} here; use 'coo', 'csr' or 'csc'")
    return _CLASSES[name, as_matrix]


def as_sparse(x: Any, device: Device | None = None) -> sparray:
    """Return `x` if it is sparse already, and otherwise its CSR form."""
    if hasattr(x, "_as_operator"):
        raise TypeError("this needs a whole matrix, and a RowMatrix is spread over ranks; use an iterative solver")
    return x if isinstance(x, sparray) else class_for("csr")(x, device=device)


def on(device: Device | None, x: Any) -> Array:
    """Return `x` as an array. What is on the host goes to `device`, and what is on another device stays."""
    return x if isinstance(x, Array) else _core.asarray(x, device=device)


def to_shape(shape: Any) -> Shape:
    """Check that `shape` is two whole numbers."""
    if np.shape(shape) != (2,):
        raise ValueError(f"a sparse matrix has two dimensions, not the shape {shape}")
    return operator.index(shape[0]), operator.index(shape[1])


def _is_scalar(x: Any) -> bool:
    return np.isscalar(x) or getattr(x, "ndim", None) == 0


class sparray(ABC):
    """A sparse matrix. As in SciPy, ``*`` works entry by entry, and ``@`` is the matrix product."""

    format: ClassVar[str]
    ndim = 2
    __array_ufunc__ = None

    def __init_subclass__(cls) -> None:
        """Note which class stands for a format."""
        if hasattr(cls, "format"):
            _CLASSES.setdefault((cls.format, issubclass(cls, spmatrix)), cls)

    def __init__(
        self,
        arg1: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: Device | str | None = None,
    ) -> None:
        """Take a dense array, any library's sparse matrix, a shape, ``(data, (row, col))`` or compressed arrays.

        Arrays that are on a device stay there, and are shared if they can be. Others go to the current device.
        """
        self._take(self._convert(arg1, None if shape is None else to_shape(shape), device))
        if shape is not None and self.shape != to_shape(shape):
            raise ValueError(f"the shape {shape} was asked for, and the matrix has the shape {self.shape}")
        if copy or dtype is not None:
            self.data = self.data.astype(self.dtype if dtype is None else dtype, copy=copy)

    def _convert(self, given: Any, shape: Shape | None, device: Device | str | None) -> sparray:
        if isinstance(given, sparray):
            return given if device is None else given.to_device(device)
        if is_foreign(given):
            if given.format not in {"csr", "csc"}:
                given = given.tocoo()
                return class_for("coo")((given.data, (given.row, given.col)), given.shape, device=device)
            return class_for(given.format)((given.data, given.indices, given.indptr), given.shape, device=device)
        if not isinstance(given, tuple):
            dense = _core.asarray(given, device=device)
            return class_for("csr")._of(_core._sparse.from_dense(dense if dense.ndim > 1 else dense.reshape(1, -1)))
        if len(given) == 2 and all(isinstance(extent, int | np.integer) for extent in given):
            none = _core.zeros(0, np.int32, device)
            return class_for("coo")((none.astype(np.float64), (none, none)), given)
        if len(given) == 2 and len(given[1]) != 2:
            raise ValueError(f"(data, (row, col)) needs two arrays of indices, not {len(given[1])}")
        parts = (given[0], *given[1]) if len(given) == 2 else given
        if len(parts) != 3:
            raise ValueError("a tuple must be a shape, (data, (row, col)) or (data, indices, indptr)")
        near = next((part.device for part in parts if isinstance(part, Array)), None)
        arrays = [on(near, part) if device is None else _core.asarray(part, device=device) for part in parts]
        if len(given) == 3 and self.format == "coo":
            raise ValueError("(data, indices, indptr) makes a csr_array or a csc_array")
        return class_for("coo" if len(given) == 2 else self.format)._of_arrays(arrays, shape)

    @classmethod
    @abstractmethod
    def _of_arrays(cls, arrays: list[Array], shape: Shape | None) -> Self: ...

    @classmethod
    @abstractmethod
    def _of(cls, rows: Rows) -> Self: ...

    @abstractmethod
    def _take(self, other: sparray) -> None:
        """Get the entries of `other`, and share its arrays if it has this format."""

    @abstractmethod
    def _rows(self) -> Rows: ...

    @abstractmethod
    def _arrays(self) -> tuple[Any, ...]:
        """Return what this format is made from."""

    @abstractmethod
    def transpose(self) -> sparray:
        """Return the transpose, which shares the values."""

    @property
    @abstractmethod
    def shape(self) -> Shape:
        """The rows and the columns."""

    @property
    @abstractmethod
    def data(self) -> Array:
        """The stored values, which may be written to."""

    @data.setter
    @abstractmethod
    def data(self, values: Like) -> None: ...

    def _kin(self, format: str | None) -> type[sparray]:
        return class_for(format, isspmatrix(self))

    def _result(self, rows: Rows) -> sparray:
        return self._kin("csc" if self.format == "csc" else "csr")._of(rows)

    def _with(self, values: Array) -> Self:
        result = type(self)(self)
        result.data = values
        return result

    @property
    def dtype(self) -> Any:
        """The type of the values."""
        return self.data.dtype

    @property
    def device(self) -> Device:
        """Where the arrays are."""
        return self.data.device

    @property
    def nnz(self) -> int:
        """The number of stored values, zeros included."""
        return int(self.data.size)

    size = nnz

    @property
    def T(self) -> sparray:  # noqa: N802
        """The transpose, which shares the values."""
        return self.transpose()

    @property
    def real(self) -> Self:
        """The real parts."""
        return self._with(self.data.real.copy())

    @property
    def imag(self) -> Self:
        """The imaginary parts."""
        return self._with(self.data.imag.copy())

    def asformat(self, format: str | None, copy: bool = False) -> sparray:
        """Convert to "coo", "csr" or "csc"; duplicates are summed by the last two."""
        return self if format in {None, self.format} and not copy else self._kin(format or self.format)(self, copy=copy)

    def tocoo(self, copy: bool = False) -> Any:
        """Convert to triplets."""
        return self.asformat("coo", copy)

    def tocsr(self, copy: bool = False) -> Any:
        """Convert to compressed rows."""
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        """Convert to compressed columns."""
        return self.asformat("csc", copy)

    def tolil(self) -> Any:
        """Return a copy in CSR, which takes assignment."""
        return self.tocsr(copy=True)

    def toarray(self) -> Array:
        """Return the dense form, on the device."""
        return self._rows().dense()

    todense = toarray

    def _converted(self, convert: Any) -> tuple[Any, ...]:
        return tuple(tuple(map(convert, part)) if isinstance(part, tuple) else convert(part) for part in self._arrays())

    def get(self) -> Any:
        """Return a copy on the host, as SciPy's class of the same name."""
        import scipy.sparse  # noqa: PLC0415 - it is slow to import

        return getattr(scipy.sparse, self._kin(self.format).__name__)(self._converted(Array.get), self.shape)

    to_scipy = get

    def to_cupy(self) -> Any:
        """Return CuPy's matrix over the same memory."""
        import cupy  # noqa: PLC0415 - it is optional
        import cupyx.scipy.sparse  # noqa: PLC0415

        arrays = self._converted(cupy.asarray)
        result = getattr(cupyx.scipy.sparse, f"{self.format}_matrix")(arrays, self.shape)
        own, theirs = (arrays[1][0], result.row) if self.format == "coo" else (arrays[1], result.indices)
        if theirs.dtype != own.dtype:
            raise TypeError(f"CuPy would narrow the {own.dtype} indices to {theirs.dtype}; build the matrix from those")
        return result

    def to_device(self, device: Device | str) -> Self:
        """Return this matrix on `device`."""
        return self if Device(device) == self.device else type(self)(self._arrays(), self.shape, device=device)

    def copy(self) -> Self:
        """Return a matrix with values of its own."""
        return type(self)(self, copy=True)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Self:
        """Convert the values."""
        return type(self)(self, dtype=dtype, copy=copy)

    def conj(self) -> Self:
        """Return the complex conjugate."""
        return self._with(_core.conj(self.data).copy())

    conjugate = conj

    def power(self, n: float) -> Self:
        """Raise each stored value to a positive power."""
        if not n > 0:
            raise ValueError(f"the power {n} of a sparse matrix's zeros is not zero")
        return self._mapped(lambda values: values**n)

    def _mapped(self, function: Any) -> Self:
        summed = type(self)(self.tocsr()) if self.format == "coo" else self
        return summed._with(function(summed.data))

    def diagonal(self, k: int = 0) -> Array:
        """Return diagonal `k`, which is above the main one if `k` is positive."""
        return self._rows().diagonal(k)

    def trace(self, offset: int = 0) -> Array:
        """Return the sum of a diagonal."""
        return self.diagonal(offset).sum()

    def count_nonzero(self) -> int:
        """Count the entries that are not zero."""
        return int(_core.count_nonzero(self._rows().values))

    def nonzero(self) -> tuple[Array, Array]:
        """Return the rows and the columns of the entries that are not zero."""
        rows = self._rows()
        kept = rows.filtered(rows.values != 0)
        return kept.rows(), kept.columns

    def sum(self, axis: int | None = None) -> Array:
        """Add up all entries, or those of each column (0) or row (1)."""
        if axis is None:
            return self.data.sum()
        if axis not in {-2, -1, 0, 1}:
            raise ValueError(f"a matrix has no axis {axis}")
        lines = self if axis % 2 else self.T
        sums = lines @ _core.ones(lines.shape[1], self.data[:0].sum().dtype, self.device)
        return sums.reshape((-1, 1) if axis % 2 else (1, -1)) if isspmatrix(self) else sums

    def mean(self, axis: int | None = None) -> Array:
        """Average all entries, or those of each column (0) or row (1), with the zeros."""
        return self.sum(axis) / (self.shape[0] * self.shape[1] if axis is None else self.shape[axis])

    def _candidates(self) -> Array:
        values = self._rows().values
        is_full = values.size == self.shape[0] * self.shape[1]
        return values if is_full else _core.concat([values, _core.zeros(1, self.dtype, self.device)])

    def max(self) -> Array:
        """Return the greatest entry, stored or not."""
        return self._candidates().max()

    def min(self) -> Array:
        """Return the least entry, stored or not."""
        return self._candidates().min()

    def _scaled(self, other: Any, operation: Any) -> sparray:
        if _is_scalar(other):
            return self._with(operation(self.data, other))
        dense, rows = on(self.device, other), self._rows()
        picked = _core.broadcast_to(dense, self.shape)[rows.rows(), rows.columns]
        return self._result(rows.with_values(operation(rows.values, picked)))

    def multiply(self, other: Any) -> sparray:
        """Multiply entry by entry, by a number, a sparse matrix, or a dense array that broadcasts to this shape."""
        if issparse(other) or is_foreign(other):
            return self._result(self._rows().multiply_entries(as_sparse(other, self.device)._rows()))
        return self._scaled(other, operator.mul)

    def dot(self, other: Any) -> Any:
        """Return the matrix product."""
        return self.multiply(other) if _is_scalar(other) else self @ other

    def __matmul__(self, other: Any) -> Any:
        """Multiply by a sparse matrix, or by a dense vector or matrix."""
        if hasattr(other, "matvec"):
            return NotImplemented
        if issparse(other) or is_foreign(other):
            return self._result(self._rows().times(as_sparse(other, self.device)._rows()))
        return self._rows().times_dense(on(self.device, other))

    def __rmatmul__(self, other: Any) -> Any:
        """Multiply from the left."""
        return as_sparse(other, self.device) @ self if is_foreign(other) else (self.T @ on(self.device, other).T).T

    def _add(self, other: Any, subtracts: bool) -> Any:
        if issparse(other) or is_foreign(other):
            return self._result(self._rows().add(as_sparse(other, self.device)._rows(), subtracts))
        if hasattr(other, "matvec"):
            return NotImplemented
        if not _is_scalar(other):
            return (operator.sub if subtracts else operator.add)(self.toarray(), on(self.device, other))
        if other != 0:
            raise NotImplementedError("adding a number that is not zero would make the matrix dense; use toarray()")
        return self.copy()

    def __add__(self, other: Any) -> Any:
        """Add; the result is dense if `other` is."""
        return self._add(other, subtracts=False)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        """Subtract."""
        return self._add(other, subtracts=True)

    def __rsub__(self, other: Any) -> Any:
        """Subtract from `other`."""
        return -self + other

    def __mul__(self, other: Any) -> Any:
        """Multiply entry by entry."""
        return self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        """Multiply entry by entry."""
        return self.multiply(other)

    def __imul__(self, other: Any) -> Any:
        """Scale in place."""
        if not _is_scalar(other):
            return self * other
        self.data *= other
        return self

    def __truediv__(self, other: Any) -> sparray:
        """Divide the stored values by a number or a dense array."""
        return self._scaled(other, operator.truediv)

    def __itruediv__(self, other: Any) -> sparray:
        """Scale in place."""
        if not _is_scalar(other):
            return self / other  # type: ignore[no-any-return]
        self.data /= other
        return self

    def __pow__(self, n: Any) -> sparray:
        """Raise each entry to a power."""
        return self.power(n)

    def __neg__(self) -> Self:
        """Negate."""
        return self._with(-self.data)

    def __abs__(self) -> Self:
        """Take each entry's size."""
        return self._mapped(abs)

    def __ne__(self, other: Any) -> Any:
        """Return a matrix of bools that stores where the two differ."""
        if not (issparse(other) or is_foreign(other) or (_is_scalar(other) and other == 0)):
            raise NotImplementedError("a sparse matrix is compared only with another, or with zero")
        rows = (self.astype(np.int8) if self.dtype == bool else self)._add(other, subtracts=True)._rows()
        return self._result(rows.filtered(rows.values != 0)).astype(bool)

    def __eq__(self, other: object) -> bool:
        """Refuse, as the result would be dense."""
        raise NotImplementedError("== would give a dense matrix; use (a != b).nnz == 0")

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        """Refuse, as a matrix has no one truth."""
        raise ValueError("the truth of a sparse matrix is ambiguous; use nnz or count_nonzero()")

    def __array__(self, *_: Any, **__: Any) -> Any:
        """Refuse to copy to the host unasked."""
        raise TypeError("a sparse matrix is not copied to the host unasked; use .get() or .toarray().get()")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the arrays."""
        return type(self), (self._arrays(), self.shape)

    def __repr__(self) -> str:
        """Describe the matrix, without its entries."""
        return f"<{type(self).__name__} of {self.dtype}, shape {self.shape}, {self.nnz} stored, on {self.device}>"


class spmatrix(sparray):
    """SciPy's older interface, in which ``*`` and ``**`` are the matrix product and power."""

    def __mul__(self, other: Any) -> Any:
        """Return the matrix product."""
        return self.dot(other)

    def __rmul__(self, other: Any) -> Any:
        """Return the matrix product."""
        return self.multiply(other) if _is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, n: Any) -> sparray:
        """Return a positive power of the matrix."""
        if operator.index(n) < 1:
            raise ValueError(f"a sparse matrix takes only positive powers, not {n}")
        result: sparray = self.copy()
        for _ in range(n - 1):
            result @= self
        return result

    def getnnz(self) -> int:
        """Return `nnz`."""
        return self.nnz
