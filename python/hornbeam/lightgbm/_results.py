"""A metric's value, as callbacks get it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple


class EvalResult(NamedTuple):
    """It unpacks into four items, or into five in cross-validation."""

    dataset_name: str
    metric_name: str
    metric_value: float
    maximize: bool
    metric_std_dev: float | None = None

    def is_cv_result(self) -> bool:
        return self.metric_std_dev is not None

    def __len__(self) -> int:
        return 4 + self.is_cv_result()

    def __iter__(self) -> Iterator[Any]:
        return iter(self[: len(self)])


def describe(result: Sequence[Any], show_stdv: bool = True) -> str:
    set_name, name, value, _, deviation = EvalResult(*result)[:]
    spread = f" + {deviation:g}" if show_stdv and deviation is not None else ""
    return f"{set_name}'s {name}: {value:g}{spread}"


def log_line(iteration: int, results: Sequence[EvalResult], show_stdv: bool = True) -> str:
    return "\t".join([f"[{iteration + 1}]", *(describe(each, show_stdv) for each in results)])
