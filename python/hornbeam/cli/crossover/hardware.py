"""Describes the machine."""

import ctypes
import os
import platform
import re
from contextlib import suppress
from pathlib import Path

import hornbeam

MOST_HOST_BYTES = 4 << 30
_CONTAINER_MEMORY_FILES = ("memory.max", "memory/memory.limit_in_bytes")
_VECTOR_BITS = {"avx512": 512, "avx2": 256}


def usable_cores() -> int:
    """Within the process's affinity and its container's quota."""
    import joblib  # `hornbeam info` does without it.

    return int(joblib.cpu_count())


def host_memory_allowance() -> int:
    """A quarter of the machine's or the container's memory, up to a limit."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in _CONTAINER_MEMORY_FILES:
        with suppress(OSError, ValueError):  # Absent, or "max".
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(MOST_HOST_BYTES, min(sizes) // 4)


def cpu_name() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1].strip()
    return platform.machine()


def describe_vectors() -> str:
    name = hornbeam.instruction_set()
    return f"{name}, {_VECTOR_BITS.get(name, 128)} bits"


def describe_gpu(index: int) -> tuple[str, str]:
    """The card and its driver. The driver numbers cards as hornbeam does; nvidia-smi does not."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "unknown", "unknown"
    device, version, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    name = ctypes.create_string_buffer(256)
    if (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), index)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    ):
        return "unknown", "unknown"
    release = f"CUDA {version.value // 1000}.{version.value % 1000 // 10}"
    with suppress(OSError):  # WSL2 has no kernel module.
        release = f"{Path('/sys/module/nvidia/version').read_text().strip()}, {release}"
    return f"{name.value.decode()}, {memory.value / 2**30:.0f} GiB", release
