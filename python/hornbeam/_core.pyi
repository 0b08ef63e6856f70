import enum
from typing import Any

import numpy as np
from _typeshed import StrOrBytesPath
from numpy.typing import NDArray

class DeviceError(RuntimeError): ...

class Parameter:
    name: str
    help: str
    accepts: str
    default: int | float | str | None
    affects_model: bool

def parameter_table() -> list[Parameter]: ...

class Params:
    def set(self, name: str, value: int | float | str | None) -> None: ...

class Table:
    def __init__(self, rows: int, arrays: list[NDArray[Any]]) -> None: ...

class Objective(enum.Enum):
    SQUARED_ERROR = 0
    LOGISTIC = 1
    SOFTMAX = 2

class Scale(enum.Enum):
    RAW = 0
    RESPONSE = 1

class Ensemble:
    objective: Objective
    features: int
    outputs: int
    rounds: int
    intercepts: list[float]
    tree_starts: list[int]
    attributes: dict[str, str]
    def __init__(self, data: bytes) -> None: ...
    @staticmethod
    def load(path: StrOrBytesPath) -> Ensemble: ...
    def save(self, path: StrOrBytesPath, attributes: dict[str, str]) -> None: ...
    def predict(
        self, table: Table, scale: Scale, params: Params, out: NDArray[np.float64]
    ) -> None: ...
    def node_arrays(self) -> dict[str, NDArray[Any]]: ...

class History:
    metric: str
    losses: list[list[float]]
    best_round: int

def train(
    objective: Objective,
    outputs: int,
    sets: list[tuple[Table, NDArray[np.float64], NDArray[np.float64] | None]],
    params: Params,
) -> tuple[Ensemble, History]: ...
def instruction_set() -> str: ...
