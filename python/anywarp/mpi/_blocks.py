"""An array that is cut into one block for each rank, with halos for stencils."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.mpi._buffers import Exchange, Host
from anywarp.mpi._communicator import Communicator, world
from anywarp.mpi._job import MPI, Waiting


def share(size: int, parts: int, number: int) -> range:
    """Return one of `parts` ranges that differ in length by at most one."""
    return range(size * number // parts, size * (number + 1) // parts)


@dataclass(frozen=True)
class Region:
    """A box of a block's cells, as `slices` of its `local` array. ``region + (1, 0)`` is the box one row on."""

    slices: tuple[slice, ...]
    halo: int
    _shift: tuple[int, ...] = ()
    _moved: dict[tuple[int, ...], "Region"] = field(default_factory=dict, compare=False, repr=False)

    def __add__(self, shift: Sequence[int]) -> "Region":
        """Move by at most the halo's width along each axis."""
        if known := self._moved.get(tuple(shift)):  # A stencil asks for the same ones at every step.
            return known
        total = tuple(map(sum, itertools.zip_longest(self._shift, shift, fillvalue=0)))
        if len(shift) != len(self.slices) or max(map(abs, total)) > self.halo:
            raise IndexError(f"a shift needs {len(self.slices)} numbers within the halo of {self.halo}, not {shift}")
        moved = tuple(slice(part.start + by, part.stop + by) for part, by in zip(self.slices, shift, strict=True))
        return self._moved.setdefault(tuple(shift), Region(moved, self.halo, total))

    def __sub__(self, shift: Sequence[int]) -> "Region":
        """Move the other way."""
        return self + [-by for by in shift]


class BlockArray:
    """An array of the global `shape`, of which each rank holds one block, at first of zeros.

    `local` is the block with `halo` more cells on every side. Towards a neighbour they get its cells at each exchange;
    at the domain's edge they are yours, for boundary values. `grid` gives the ranks along each axis, with 0 for any
    number. All ranks make the same calls.
    """

    def __init__(  # noqa: PLR0913
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.float64,
        *,
        halo: int = 1,
        grid: Sequence[int] | None = None,
        periodic: bool | Sequence[bool] = False,
        comm: Communicator | None = None,
    ) -> None:
        self.comm, self.halo = comm or world(), operator.index(halo)
        self.shape = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        axes = len(self.shape)
        self.periodic = tuple(periodic) if isinstance(periodic, Sequence) else (periodic,) * axes
        wanted = list(grid or [0] * axes)
        if not axes or len(wanted) != axes or len(self.periodic) != axes or self.halo < 0:
            raise ValueError("`shape`, `grid` and `periodic` need an entry for each axis, and `halo` must be 0 or more")
        fixed = math.prod(filter(None, wanted))
        if min(wanted) < 0 or self.comm.size % fixed or (all(wanted) and fixed != self.comm.size):
            raise ValueError(f"{self.comm.size} ranks cannot form the grid {tuple(wanted)}")
        self.grid = tuple(MPI.Compute_dims(self.comm.size, wanted))
        if any(size // parts < max(1, self.halo) for size, parts in zip(self.shape, self.grid, strict=True)):
            raise ValueError(f"the shape {self.shape} is too small for the grid {self.grid} and a halo of {self.halo}")
        self.ranges = self._ranges_of(self.comm.rank)
        self._local: Array = _core.zeros([len(part) + 2 * self.halo for part in self.ranges], dtype=dtype)
        self.region = Region(tuple(slice(self.halo, self.halo + len(part)) for part in self.ranges), self.halo)
        self._private = self.comm._private

    @classmethod
    def scatter(cls, whole: Host | None, root: int = 0, **options: Any) -> Self:  # noqa: ANN401
        """Make one from the root's NumPy array, with the constructor's options."""
        comm = (options.get("comm") or world()).comm
        with Waiting():
            shape, dtype = comm.bcast(None if whole is None else (whole.shape, whole.dtype), root)
        made = cls(shape, dtype, **options)
        blocks = None if whole is None else [whole[made._slices_of(rank)] for rank in range(comm.size)]
        made.owned[...] = _core.asarray(comm.scatter(blocks, root))
        return made

    def _ranges_of(self, rank: int) -> tuple[range, ...]:
        return tuple(map(share, self.shape, self.grid, map(int, np.unravel_index(rank, self.grid))))

    def _slices_of(self, rank: int) -> tuple[slice, ...]:
        return tuple(slice(part.start, part.stop) for part in self._ranges_of(rank))

    @property
    def dtype(self) -> Any:  # noqa: ANN401
        """The type of the elements."""
        return self.local.dtype

    @property
    def local(self) -> Array:
        """The block with its halo."""
        return self._local

    @local.setter
    def local(self, values: Like) -> None:
        if values is not self._local:
            self._local[...] = values

    @property
    def owned(self) -> Array:
        """A view of the block without its halo."""
        return self[self.region]

    @owned.setter
    def owned(self, values: Like) -> None:
        self[self.region] = values

    def __getitem__(self, region: Region) -> Array:
        """Return a view of a region's cells."""
        if not isinstance(region, Region):
            raise TypeError("a BlockArray is indexed by a Region; slice its `local` or its `owned` instead")
        return self._local[region.slices]

    def __setitem__(self, region: Region, values: Like) -> None:
        """Write a region's cells."""
        self[region][...] = values

    def coordinates(self) -> tuple[Array, ...]:
        """Return the global indices of `local`'s cells, one array an axis, which broadcast. Halos start below 0."""
        return tuple(
            _core.arange(part.start - self.halo, part.stop + self.halo, device=self.local.device).reshape(
                [-1 if other == axis else 1 for other in range(len(self.shape))]
            )
            for axis, part in enumerate(self.ranges)
        )

    def copy(self) -> Self:
        """Return another with the same cells and halos."""
        made = type(self)(
            self.shape, self.dtype, halo=self.halo, grid=self.grid, periodic=self.periodic, comm=self.comm
        )
        made._local = self.local.copy()
        return made

    def _neighbour(self, direction: Sequence[int]) -> int | None:
        place = np.add(np.unravel_index(self.comm.rank, self.grid), direction)
        if self.halo == 0 or any(((place < 0) | (place >= self.grid)) & np.logical_not(self.periodic)):
            return None
        return int(np.ravel_multi_index(tuple(place), self.grid, mode="wrap"))

    def _side(self, direction: Sequence[int], outwards: int) -> Host:
        """Return the flat indices of the outermost own cells in a direction, moved outwards by so many."""
        lines = [
            np.arange(own.start, own.stop)[{-1: slice(self.halo), 0: slice(None), 1: slice(-self.halo, None)}[way]]
            + way * outwards
            for own, way in zip(self.region.slices, direction, strict=True)
        ]
        return np.ravel_multi_index(np.ix_(*lines), self.local.shape).ravel()

    @cached_property
    def _plan(self) -> tuple[Exchange, Array, Array] | None:
        """The exchange, the cells that go, and those that come. One launch packs for all neighbours."""
        directions = list(itertools.product((-1, 0, 1), repeat=len(self.shape)))
        sends, receives, going, coming = [], [], [], []
        for number, direction in enumerate(directions):
            if any(direction) and (peer := self._neighbour(direction)) is not None:
                going.append(self._side(direction, 0))
                coming.append(self._side(direction, self.halo))
                sends.append((peer, number, going[-1].size))
                receives.append((peer, len(directions) - 1 - number, going[-1].size))  # The opposite direction.
        if not sends:
            return None
        packed, unpacked = (_core.asarray(np.concatenate(x), device=self.local.device) for x in (going, coming))
        return Exchange(self._private, self.local, sends, receives), packed, unpacked

    @cached_property
    def _regions(self) -> tuple[list[Region], list[Region]]:
        """The cells that need no neighbour's, and the rims around them."""
        inner, rims = list(self.region.slices), []
        for axis, way in itertools.product(range(len(inner)), (-1, 1)):
            if self._neighbour([way * (other == axis) for other in range(len(inner))]) is None:
                continue
            start, stop = inner[axis].start, inner[axis].stop
            cut = min(start + self.halo, stop) if way < 0 else max(stop - self.halo, start)
            rim, inner[axis] = (slice(start, cut), slice(cut, stop))[::-way]
            rims.append([*inner[:axis], rim, *inner[axis + 1 :]])

        def filled(boxes: list[list[slice]]) -> list[Region]:
            return [Region(tuple(box), self.halo) for box in boxes if all(part.stop > part.start for part in box)]

        return filled([inner]), filled(rims)

    def overlapped(self) -> Iterator[Region]:
        """Exchange the halos, and meanwhile yield regions that together make up the block.

        The first needs no neighbour's cells, and the device works on it while the messages travel. The rest come once
        the halos are there. The loop should read this array, write another, and run to its end.
        """
        inner, rims = self._regions
        if self._plan is None:
            yield from inner
            return
        exchange, going, coming = self._plan
        exchange.outgoing[...] = _core._sparse.gather(self.local, going)
        exchange.start()
        yield from inner
        exchange.finish()
        _core._sparse.scatter(self.local, coming, exchange.incoming)
        yield from rims

    def exchange(self) -> None:
        """Bring the halos up to date, corners included."""
        for _ in self.overlapped():
            pass

    def sum(self) -> Array:
        """Return the sum of all blocks, without their halos, on every rank."""
        return self.comm.allreduce(self.owned.sum())

    def mean(self) -> Array:
        """Return their mean."""
        return self.sum() / math.prod(self.shape)

    def min(self) -> Array:
        """Return their smallest element."""
        return self.comm.allgather(self.owned.min()).min()  # MPI's own minimum may lose a NaN.

    def max(self) -> Array:
        """Return their largest element."""
        return self.comm.allgather(self.owned.max()).max()

    def gather(self, root: int = 0) -> Host | None:
        """Return the whole array on the root's host, and None elsewhere."""
        own = self.owned.get()
        with Waiting():
            blocks = self.comm.comm.gather(own, root)
        if blocks is None:
            return None
        whole = np.empty(self.shape, self.dtype)
        for rank, block in enumerate(blocks):
            whole[self._slices_of(rank)] = block
        return whole

    def __repr__(self) -> str:
        """Say which part this rank has."""
        part = ", ".join(f"{own.start}:{own.stop}" for own in self.ranges)
        return f"<BlockArray of {self.dtype}, shape {self.shape}, grid {self.grid}; rank {self.comm.rank} has [{part}]>"
