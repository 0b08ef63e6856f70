"""Brings lazy answers to the client with less copying than a plain Dask array would."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import dask
import dask.array
import numpy as np
from dask.delayed import Delayed

from hornbeam._inputs._arrays import Array


class Packed(NamedTuple):
    """A block without its columns of zeros, which a column that no tree uses has in SHAP values."""

    columns: slice | Array  # Among all of a row's values.
    values: Array

    @classmethod
    def of(cls, block: Array) -> Self:
        flat = block.reshape(len(block), math.prod(block.shape[1:]))
        if flat.dtype == np.float64 and flat.shape[1] > 1:
            used = np.flatnonzero(np.bitwise_or.reduce(flat.view(np.uint64), axis=0))
            if 2 * len(used) <= flat.shape[1]:
                return cls(used, flat.take(used, axis=1))
        return cls(slice(None), flat)


class LazyAnswers(dask.array.Array):  # type: ignore[misc]
    """Dask would join the blocks on one worker, which would need memory for all of them twice."""

    @classmethod
    def of(cls, array: dask.array.Array, packed: Callable[[], list[Delayed]]) -> Self:
        """`packed` gives a Packed for each block."""
        answers = cls(array.dask, array.name, array.chunks, meta=array._meta)
        answers._packed, answers._first_name = packed, array.name
        return answers

    def compute(self, **options: Any) -> Any:
        if self.name != self._first_name:  # It has been assigned to.
            return super().compute(**options)
        blocks = dask.compute(*self._packed(), **options)
        rows = sum(len(block.values) for block in blocks)
        joined, first = np.zeros((rows, math.prod(self.shape[1:])), self.dtype), 0
        for columns, values in blocks:
            joined[first : first + len(values), columns] = values
            first += len(values)
        return joined.reshape(rows, *self.shape[1:])
