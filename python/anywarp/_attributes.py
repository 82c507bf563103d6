"""Devices as CUDA numbers and describes them."""

import re

from anywarp import _core
from anywarp._core import Device


def numbered_devices() -> list[Device]:
    """Return the devices of the current one's kind."""
    current = Device()
    return [current] if current._platform == "cpu" else [x for x in _core.devices() if x._platform == current._platform]


def device_numbered(number: int | None) -> Device:
    """Return one of those, or for None the current one."""
    if number is None:
        return Device()
    found = numbered_devices()
    if not 0 <= int(number) < len(found):
        raise ValueError(f"CUDA_ERROR_INVALID_DEVICE: there is no device {number}, as there are {len(found)}")
    return found[int(number)]


def number_of(device: Device) -> int:
    """Return its number among those."""
    return int(device.id.partition(":")[2].partition("+")[0] or 0)


def runtime_attributes(device: Device) -> dict[str, int]:
    """Return its attributes by the runtime API's names, such as MaxThreadsPerBlock."""
    return {name: value for name, _, value in device._attributes()}


def driver_attributes(device: Device) -> dict[str, int]:
    """Return them by the driver API's names, such as MAX_THREADS_PER_BLOCK."""
    return {
        re.sub("(?<!^)(?=[A-Z])", "_", name.replace("MultiProcessor", "Multiprocessor")).upper(): value
        for name, value in runtime_attributes(device).items()
    }


def compute_capability(device: Device) -> tuple[int, int]:
    """Return the major and the minor number, which are zero for an OpenCL device."""
    found = runtime_attributes(device)
    return found.get("ComputeCapabilityMajor", 0), found.get("ComputeCapabilityMinor", 0)
