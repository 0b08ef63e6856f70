"""The `device` parameter on a cluster: one value for all workers, or a dict of values by worker."""

from collections.abc import Mapping
from typing import Any

from hornbeam._params._parameter_values import engine_params


def device_of(devices: Any, worker: Any) -> Any:
    """With no worker, that of the caller's own process."""
    if not isinstance(devices, Mapping):
        return devices
    if worker is None:
        return "auto"
    return devices.get(worker.name, devices.get(worker.address, "auto"))


def check_devices(devices: Any, client: Any) -> None:
    if not isinstance(devices, Mapping):
        return
    workers = client.scheduler_info(n_workers=-1)["workers"]
    names = [worker["name"] for worker in workers.values()]
    for key, device in devices.items():
        engine_params({"device": device})
        if key not in workers and key not in names:
            raise ValueError(
                f"device has the key {key!r}, which is no worker's name or address; "
                f"the names are {names}"
            )
