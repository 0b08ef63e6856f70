"""How much more memory the process can use."""

import resource
from collections.abc import Iterator
from pathlib import Path

from hornbeam import _core

# By controller: where its groups are, the files of a group's limits, and its memory that no file
# backs. The controller of version 2 has no name.
_CONTROL_GROUPS = {
    "": ("sys/fs/cgroup", ("memory.max", "memory.high"), ("anon", "shmem")),
    "memory": ("sys/fs/cgroup/memory", ("memory.limit_in_bytes",), ("total_rss", "total_shmem")),
}


def free_memory(root: Path = Path("/")) -> int:
    """The least that the machine, a container and `ulimit -d` leave. Cached files count as free."""
    amounts = [1024 * _fields(root / "proc/meminfo")["MemAvailable:"], *_left_by_groups(root)]
    if (limit := resource.getrlimit(resource.RLIMIT_DATA)[0]) != resource.RLIM_INFINITY:
        amounts.append(limit - _core.private_bytes())
    return max(0, min(amounts))


def _left_by_groups(root: Path) -> Iterator[int]:
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controller, own = line.split(":", 2)
        if controller not in _CONTROL_GROUPS:
            continue
        mount, limits, uses = _CONTROL_GROUPS[controller]
        group = Path(own.lstrip("/"))
        # A container sees its own group at the top, whatever the host calls it.
        for folder in (root / mount / each for each in (group, *group.parents)):
            for limit in filter(str.isdecimal, (_text(folder / name) for name in limits)):
                used = _fields(folder / "memory.stat")
                yield int(limit) - sum(used.get(use, 0) for use in uses)


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _fields(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, _text(path).splitlines())}
