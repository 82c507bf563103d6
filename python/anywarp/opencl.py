"""Shares arrays on an OpenCL device with PyOpenCL, without a copy."""

from typing import Any

import numpy as np

from anywarp import _core, _types  # noqa: F401 - it completes Array
from anywarp._core import Array, Device


def queue(device: Device | str | None = None) -> Any:  # noqa: ANN401
    """Return a device's current stream as PyOpenCL's queue. Work that both libraries give it runs in order."""
    import pyopencl  # noqa: PLC0415

    stream = _core.current_stream(device)
    if stream.device._platform != "opencl":
        raise ValueError(f"{stream.device} is no OpenCL device")
    return pyopencl.CommandQueue.from_int_ptr(stream.handle)


def to_pyopencl(x: Array) -> Any:  # noqa: ANN401
    """Return PyOpenCL's view of `x`, on `queue`."""
    import pyopencl.array  # noqa: PLC0415

    x = Array(x)
    ours = queue(x.device)
    if x.size == 0:
        return pyopencl.array.empty(ours, x.shape, x.dtype)
    buffer, offset = _core._lend_buffer(x)
    data = pyopencl.Buffer.from_int_ptr(buffer)
    return pyopencl.array.Array(ours, x.shape, x.dtype, data=data, offset=offset, strides=x.strides)


def from_pyopencl(theirs: Any) -> Array:  # noqa: ANN401
    """Return a view of PyOpenCL's array, once its queue's work so far is done. `anywarp.asarray` does the same."""
    if theirs.queue is None:
        raise ValueError("this PyOpenCL array has no queue; give it one with .with_queue()")
    device = _core._device_of_queue(theirs.queue.int_ptr)
    if theirs.size == 0:
        return _core.empty(theirs.shape, theirs.dtype, device)
    if not hasattr(theirs.base_data, "int_ptr"):
        raise NotImplementedError("an array in OpenCL's shared virtual memory cannot be shared")
    steps, rest = np.divmod(np.array([theirs.offset, *theirs.strides]), theirs.dtype.itemsize)
    if rest.any():
        raise ValueError(f"the array's offset and strides must be whole numbers of {theirs.dtype} elements")
    theirs.finish()
    theirs.queue.finish()
    everything = _core._adopt_buffer(device, theirs.base_data.int_ptr, theirs.base_data)
    return _core._with_layout(everything[theirs.offset :][:0].view(theirs.dtype), theirs.shape, steps[1:])
