"""A sparse matrix whose rows are spread over the ranks."""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.mpi._blocks import share
from anywarp.mpi._buffers import Exchange, Host
from anywarp.mpi._communicator import Communicator, world
from anywarp.mpi._job import MPI, Waiting
from anywarp.sparse import AssemblyPlan, csr_array
from anywarp.sparse._base import Shape, on, to_shape
from anywarp.sparse.linalg import LinearOperator


@dataclass(frozen=True)
class _Team:
    """What a solver needs to add up its inner products."""

    comm: MPI.Intracomm
    rows: int

    @property
    def speaks(self) -> bool:
        return self.comm.rank == 0

    def reduce(self, numbers: memoryview, largest: bool) -> None:
        with Waiting():
            self.comm.Allreduce(MPI.IN_PLACE, [numbers, MPI.DOUBLE], MPI.MAX if largest else MPI.SUM)


def _pieces(values: Host, owners: Host, ranks: int) -> list[Host]:
    """Return, for each rank, the values that it owns."""
    order = np.argsort(owners, kind="stable")
    return np.split(values[order], np.cumsum(np.bincount(owners, minlength=ranks))[:-1])


class RowMatrix:
    """A square matrix, assembled from every rank's ``(data, (row, col))`` with global indices.

    A rank may give entries of any row, and those at one place add up. It ends up with the range `rows`: an even share,
    or `local_rows` of them, in the order of the ranks. A vector is a plain array of this rank's rows. The solvers of
    `anywarp.sparse.linalg` take the matrix as it is, and its preconditioners work on `local`, the square block whose
    columns are this rank's too.
    """

    ndim = 2
    __array_ufunc__ = None

    def __init__(
        self,
        triplets: tuple[Like, Sequence[Like]],
        shape: Shape,
        *,
        local_rows: int | None = None,
        comm: Communicator | None = None,
    ) -> None:
        data, (row, col) = triplets
        self.comm, self.shape = comm or world(), to_shape(shape)
        self.device = _core.current_stream().device
        self._private = self.comm._private
        starts = self._deal_rows(local_rows)
        self.rows = range(*map(int, starts[self.comm.rank : self.comm.rank + 2]))
        row, col, data = (on(self.device, x).reshape(-1) for x in (row, col, data))
        if row.size + col.size + data.size == 0:
            row, col = row.astype(np.int64), col.astype(np.int64)
        _core._sparse.check_triplets(*self.shape, row, col, data)
        self._given = data.size
        self.dtype = np.result_type(*(self._private.allgather(data.dtype)))

        self._leaving = _core.nonzero((row < self.rows.start) | (row >= self.rows.stop))[0]
        self._owners = np.searchsorted(starts, row[self._leaving].get(), side="right") - 1
        row, col = self._with_arrivals(row), self._with_arrivals(col)
        row, col = row - self.rows.start, col - self.rows.start
        size = len(self.rows)
        is_own = (row >= 0) & (row < size)
        is_near = (col >= 0) & (col < size)
        self._near = AssemblyPlan(_core._where(is_own & is_near, row, -1), _core._where(is_near, col, -1), (size, size))

        # The other entries are few, and form a matrix of only the rows and columns that have any.
        self._far_entries = _core.nonzero(is_own & ~is_near)[0]
        far_rows, far_row = np.unique(row[self._far_entries].get(), return_inverse=True)
        ghosts, far_col = np.unique(col[self._far_entries].get().astype(np.int64), return_inverse=True)
        self._far_rows = on(self.device, far_rows.astype(np.int64))
        self._far = AssemblyPlan(on(self.device, far_row), far_col, (far_rows.size, ghosts.size))
        self._plan_exchange(ghosts + self.rows.start, starts)
        self.assemble(data)

    def _deal_rows(self, local_rows: int | None) -> Host:
        own = len(share(self.shape[0], self.comm.size, self.comm.rank)) if local_rows is None else local_rows
        with Waiting():
            counts, shapes = zip(*self._private.allgather((operator.index(own), self.shape)), strict=True)
        if len(set(shapes)) > 1 or self.shape[0] != self.shape[1]:
            raise ValueError(f"a RowMatrix has one square shape on all ranks, not {sorted(set(shapes))}")
        if min(counts) < 1 or sum(counts) != self.shape[0]:
            raise ValueError(f"each rank needs a row, and together {self.shape[0]}; they have {list(counts)}")
        return np.array([0, *itertools.accumulate(counts)])

    def _with_arrivals(self, own: Array) -> Array:
        """Send what belongs to other ranks' rows, and add what comes from them at the end."""
        leaving = _pieces(own[self._leaving].get(), self._owners, self.comm.size)
        with Waiting():
            arrivals = self._private.alltoall(leaving)
        joined = np.concatenate(arrivals).astype(own.dtype)
        return _core.concat([own, on(self.device, joined)]) if joined.size else own

    def _plan_exchange(self, ghosts: Host, starts: Host) -> None:
        needed = _pieces(ghosts, np.searchsorted(starts, ghosts, side="right") - 1, self.comm.size)
        wanted = self._private.alltoall(needed)
        self._wanted = on(self.device, np.concatenate(wanted) - self.rows.start)
        self._messages = [[(peer, 0, part.size) for peer, part in enumerate(x) if part.size] for x in (wanted, needed)]
        self._exchanges: dict[np.dtype[Any], Exchange] = {}

    def assemble(self, data: Like) -> None:
        """Take new values for the triplets that this rank gave at first."""
        values = on(self.device, data).reshape(-1)
        if values.size != self._given:
            raise ValueError(f"this rank gave {self._given} triplets, and now gives {values.size} values")
        if not np.can_cast(values.dtype, self.dtype, "same_kind"):
            raise TypeError(f"a matrix of {self.dtype} cannot take values of {values.dtype}")
        values = self._with_arrivals(values.astype(self.dtype, copy=False))
        self.local: csr_array = self._near(values)
        self._coupling = self._far(values[self._far_entries])

    def diagonal(self) -> Array:
        """Return this rank's part of the diagonal."""
        return self.local.diagonal()

    def __matmul__(self, x: Like) -> Array:
        """Multiply. The device works on `local` while the other ranks' elements of `x` travel."""
        own = on(self.device, x)
        if own.shape != (len(self.rows),):
            raise ValueError(f"rank {self.comm.rank} has {len(self.rows)} rows, and the vector the shape {own.shape}")
        if not any(self._messages):
            return self.local @ own
        if own.dtype not in self._exchanges:
            self._exchanges[own.dtype] = Exchange(self._private, own, *self._messages)
        exchange = self._exchanges[own.dtype]
        exchange.outgoing[...] = _core._sparse.gather(own, self._wanted)
        exchange.start()
        product = self.local @ own
        exchange.finish()
        if self._far_rows.size:
            whole = _core._sparse.gather(product, self._far_rows) + self._coupling @ exchange.incoming
            _core._sparse.scatter(product, self._far_rows, whole)
        return product

    dot = __matmul__

    def _as_operator(self) -> LinearOperator:
        made = LinearOperator((len(self.rows),) * 2, self.__matmul__, dtype=self.dtype)
        made.device, made._team = self.device, _Team(self._private, self.shape[0])
        return made

    def __repr__(self) -> str:
        """Say which part this rank has."""
        part = f"rank {self.comm.rank} has rows {self.rows.start}:{self.rows.stop}"
        return f"<RowMatrix of {self.dtype}, shape {self.shape}; {part}>"
