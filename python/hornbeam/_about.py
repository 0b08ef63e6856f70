"""What this installation can use, and which parameters it takes."""

import itertools
from typing import NamedTuple

from hornbeam import _core
from hornbeam._params import _parameters


class Machine(NamedTuple):
    """What hornbeam can use in this process."""

    instruction_set: str
    threads: int  # With the default n_jobs.
    cuda: bool  # Whether the build holds the CUDA back end.
    gpus: list[str]  # Values for `device`.
    gpu_problem: str | None  # Why there are none.


def describe_machine() -> Machine:
    """Say what hornbeam can use here. This starts the CUDA driver, if there is one."""
    gpus, params = [], _core.Params()
    for card in itertools.count():
        params.set("device", f"cuda:{card}")
        try:
            _core.works_on_card(card, params)
        except _core.DeviceError as error:
            problem = str(error)
            break
        gpus.append(f"cuda:{card}")
    has_cuda = "has no CUDA back end" not in problem
    threads = _core.thread_count(params)
    return Machine(_core.instruction_set(), threads, has_cuda, gpus, None if gpus else problem)


def describe_parameters() -> list[_parameters.Row]:
    """Return the estimators' parameters, each with a name, default, accepts and help."""
    return list(_parameters.ROWS.values())
