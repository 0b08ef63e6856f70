"""A fitted estimator's methods, applied to each partition when the result is computed."""

import contextlib
import copy
from collections.abc import Callable
from typing import Any

import dask
import dask.array
import distributed
import numpy as np
from dask.delayed import Delayed

from hornbeam._estimators._estimator import Estimator
from hornbeam._inputs._arrays import Array
from hornbeam.dask._devices import device_of
from hornbeam.dask._fetching import LazyAnswers, Packed
from hornbeam.dask._partitions import matching_cuts, partitions_of
from hornbeam.dask._pieces import join_cuts


class Question:
    """One node of the graph, so that each worker gets the model once."""

    def __init__(
        self, local: Estimator, devices: Any, method: str, options: dict[str, Any]
    ) -> None:
        self._local, self._devices, self._method, self._options = local, devices, method, options

    def lazily(self, X: Any, base_margin: Any) -> dask.array.Array:
        beside = {} if base_margin is None else {"base_margin": base_margin}
        partitions, *others = partitions_of({"X": X} | beside)
        empty = self._answer(_blank_row(X), None, "cpu")[:0]  # Bad arguments are refused now.
        lengths = _known_lengths(X, partitions)
        margins: list[Any] = [None] * len(partitions)
        if base_margin is not None:
            [own] = others
            lengths, own_lengths = _lengths(X, partitions), _lengths(base_margin, own)
            cuts = matching_cuts(lengths, own, own_lengths, ("X", "base_margin"))
            margins = [dask.delayed(join_cuts)(each) if each else None for each in cuts]
        question = dask.delayed(self, traverse=False)

        def for_each(method: Callable[..., Any]) -> list[Delayed]:
            pairs = zip(partitions, margins, strict=True)
            return [dask.delayed(method)(question, *pair, empty) for pair in pairs]

        blocks = [
            dask.array.from_delayed(answer, (rows, *empty.shape[1:]), meta=empty)
            for answer, rows in zip(for_each(Question._for_partition), lengths, strict=True)
        ]
        return LazyAnswers.of(dask.array.concatenate(blocks), lambda: for_each(Question._packed))

    def _packed(self, X: Any, base_margin: Any, empty: Array) -> Packed:
        return Packed.of(self._for_partition(X, base_margin, empty))

    def _for_partition(self, X: Any, base_margin: Any, empty: Array) -> Array:
        return self.answer(X, base_margin) if X.shape[0] else empty

    def answer(self, X: Any, base_margin: Any) -> Array:
        """For rows in memory, on the device of the worker that has them."""
        worker = None
        with contextlib.suppress(ValueError):  # Dask's local schedulers have no workers.
            worker = distributed.get_worker()
        return self._answer(X, base_margin, device_of(self._devices, worker))

    def _answer(self, X: Any, base_margin: Any, device: Any) -> Array:
        estimator = copy.copy(self._local).set_params(device=device)
        if estimator.get_params()["n_jobs"] is None:
            estimator.set_params(n_jobs=1)  # Each of a worker's threads has a partition.
        margins = {} if base_margin is None else {"base_margin": base_margin}
        answer: Array = getattr(estimator, self._method)(X, **margins, **self._options)
        return answer


def _blank_row(X: Any) -> Any:
    if not hasattr(X, "columns"):
        return np.full((1, *X.shape[1:]) if X.ndim == 2 else 1, np.nan)
    import pandas as pd  # type: ignore[import-untyped]

    return pd.DataFrame(np.nan, [0], X.columns)


def _known_lengths(data: Any, partitions: list[Any]) -> list[Any]:
    return (
        list(data.chunks[0]) if isinstance(data, dask.array.Array) else [np.nan] * len(partitions)
    )


def _lengths(data: Any, partitions: list[Any]) -> list[int]:
    if not dask.is_dask_collection(data):
        return [len(data)]
    known = _known_lengths(data, partitions)
    if not np.isnan(known).any():
        return known
    return list(dask.compute(*(partition.shape[0] for partition in partitions)))
