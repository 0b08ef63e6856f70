"""The data of a fit, for many fits to share."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Self

from hornbeam import _core
from hornbeam._fitting._reading import ReadSets, read_sets, reading_key
from hornbeam._inputs import _chunks
from hornbeam._inputs._sets import GivenSet, given_sets
from hornbeam._large_data._batches import store_batches, with_objects
from hornbeam._large_data._scratch import Scratch
from hornbeam._model._fitted import FilePath, FittedModel

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator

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
    For data that is larger than memory, see from_batches and from_parquet.

    Parameters
    ----------
    X, y, sample_weight, eval_set, sample_weight_eval_set, base_margin, base_margin_eval_set, qid, \
eval_qid
        As for fit.
    copy : bool, default=True
        False saves the memory of a copy, but then none of the arguments may change afterwards.
    """

    _scratch: Scratch | None = None
    _latest: tuple[Any, ReadSets] | None = None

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

    @classmethod
    def from_batches(
        cls,
        batches: Iterable[Any],
        *,
        eval_set: Sequence[Iterable[Any]] | None = None,
        folder: FilePath | None = None,
        memory: int | None = None,
    ) -> Self:
        """Read each batch once, into unnamed files. Models are those of the batches joined.

        Parameters
        ----------
        batches : iterable
            Each is (X, y), or a dict of "X", "y" and any of "sample_weight", "base_margin" and
            "qid", in the forms that fit takes.
        eval_set : list of iterables, default=None
            The batches of each evaluation set.
        folder : path, default=None
            Where the files go. By default the temporary folder, or /var/tmp if that is in memory.
        memory : int, default=None
            The bytes that a fit plans for, by default all that are free. Bins, and then each row's
            scores, are mapped from files when they do not fit. With 0 they always are.
        """
        scratch = Scratch.checked(folder, memory)
        named = _named_sets("batches", batches, eval_set)
        return cls._stored([store_batches(each, what, scratch) for what, each in named], scratch)

    @classmethod
    def from_parquet(
        cls,
        paths: FilePath | Sequence[FilePath],
        target: str | Sequence[str],
        *,
        columns: Sequence[str] | None = None,
        sample_weight: str | None = None,
        base_margin: str | Sequence[str] | None = None,
        qid: str | None = None,
        eval_set: Sequence[FilePath | Sequence[FilePath]] | None = None,
        folder: FilePath | None = None,
        memory: int | None = None,
    ) -> Self:
        """Read Parquet files as from_batches reads batches. It needs pyarrow.

        Parameters
        ----------
        paths : path or list of paths
            Each is a file, a folder or a glob, whose files are read in the order of their paths.
        target, sample_weight, base_margin, qid : str or list of str
            The columns that hold y and those arguments of fit, in every set.
        columns : list of str, default=None
            The features. By default, all the other columns but a pandas index.
        eval_set : list, default=None
            The paths of each evaluation set.
        folder, memory
            As for from_batches.
        """
        from hornbeam._large_data._parquet import Roles, store_parquet

        others = {
            "y": target,
            "sample_weight": sample_weight,
            "base_margin": base_margin,
            "qid": qid,
        }
        roles = Roles.checked(columns, others)
        scratch = Scratch.checked(folder, memory)
        named = _named_sets("paths", paths, eval_set)
        return cls._stored([store_parquet(each, roles, scratch) for _, each in named], scratch)

    @classmethod
    def _stored(cls, sets: list[GivenSet], scratch: Scratch) -> Self:
        dataset = cls.__new__(cls)
        evaluated = [each._replace(position=index) for index, each in enumerate(sets[1:])]
        dataset._given, dataset._scratch = [sets[0], *evaluated], scratch
        return dataset

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    def _read(self, estimator: "Estimator", start: FittedModel | None) -> ReadSets:
        # A forked child would wait for ever for the bins that another thread was making.
        key, latest = (os.getpid(), reading_key(estimator)), self._latest
        if latest is not None and latest[0] == key:
            sets = latest[1]
            if start is None or (start.schema is sets.schema and start.classes is sets.classes):
                return sets
        with self._scratch.reading() if self._scratch else nullcontext():
            given = list(map(with_objects, self._given))
            sets = read_sets(estimator, given, start, is_reused=start is None)
        if start is None:
            self._latest = key, sets
        return sets

    def _fitting(self) -> AbstractContextManager[None]:
        return self._scratch.fitting() if self._scratch else nullcontext()


def _named_sets(what: str, training: Any, eval_set: Any) -> list[tuple[str, Any]]:
    if not isinstance(eval_set, list | tuple | None):
        raise TypeError(f"eval_set must be a list, with the {what} of each evaluation set")
    return [(what, training), *((f"eval_set[{i}]", each) for i, each in enumerate(eval_set or ()))]
