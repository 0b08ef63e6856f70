"""The data of a fit, for many fits to share."""

import os
from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from hornbeam import _chunks, _core
from hornbeam._fitted import FittedModel
from hornbeam._reading import ReadSets, read_sets, reading_key
from hornbeam._sets import given_sets

if TYPE_CHECKING:
    from hornbeam._estimator import Estimator

DATA_ARGUMENTS = (
    "sample_weight",
    "eval_set",
    "sample_weight_eval_set",
    "base_margin",
    "base_margin_eval_set",
    "qid",
    "eval_qid",
)


class Dataset:
    """Training data that is read and binned once, for any number of calls of `fit(dataset)`.

    Each model is the one that fitting on the same arguments gives. Fits may run on any threads.

    Parameters
    ----------
    X, y, sample_weight, eval_set, sample_weight_eval_set, base_margin, base_margin_eval_set, qid, \
eval_qid
        As for fit.
    copy : bool, default=True
        False saves the memory of a copy, but then none of the arguments may change afterwards.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin: Any = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        qid: Any = None,
        eval_qid: Sequence[Any] | None = None,
        copy: bool = True,
    ) -> None:
        arguments = {
            "X": X,
            "y": y,
            "sample_weight": sample_weight,
            "eval_set": None if eval_set is None else list(eval_set),
            "sample_weight_eval_set": sample_weight_eval_set,
            "base_margin": base_margin,
            "base_margin_eval_set": base_margin_eval_set,
            "qid": qid,
            "eval_qid": eval_qid,
        }
        if _chunks.count_rows(X) and hasattr(X, "shape"):  # Before a copy is made.
            _core.check_table_size("X", *X.shape)
        self._arguments = deepcopy(arguments) if copy else arguments
        self._given = given_sets(**self._arguments)
        self._latest: tuple[Any, ReadSets] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    def _read(self, estimator: "Estimator", start: FittedModel | None) -> ReadSets:
        # A forked child would wait for ever for the bins that another thread was making.
        key, latest = (os.getpid(), reading_key(estimator)), self._latest
        if latest is not None and latest[0] == key:
            sets = latest[1]
            if start is None or (start.schema is sets.schema and start.classes is sets.classes):
                return sets
        sets = read_sets(estimator, self._given, start, is_reused=start is None)
        if start is None:
            self._latest = key, sets
        return sets
