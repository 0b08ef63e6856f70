"""DMatrix and its kin."""

import copy
import os
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from hornbeam._inputs._arrays import Array, Floats
from hornbeam.compat._rows import Rows
from hornbeam.xgboost import _categories, _cuts, _data_files, _inputs
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._batches import DataIter, gather
from hornbeam.xgboost._categories import Categories
from hornbeam.xgboost._errors import XGBoostError, as_xgboost_errors

_BOUNDS = ("label_lower_bound", "label_upper_bound")
_KEPT_BY_SLICES = (
    "_names",
    "_types",
    "_feature_weights",
    "_max_bin",
    "missing",
    "nthread",
    "silent",
)


class DMatrix:
    """A float32 copy of the features, with labels and what else is known about the rows.

    `data` is an array, a list of rows, a data frame or series, a sparse matrix (whose absent
    entries are missing), a DataIter, or a path such as "train.csv?format=csv&label_column=0".
    """

    # Every change makes a new `_rows`, which is how a booster notices it.
    _rows: Rows
    _names: list[str] | None = None
    _types: list[str] | None = None
    _feature_weights: Floats | None = None
    _max_bin: int | None = None
    _trained_max_bin: int | None = None

    @keywords_by_position
    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | Categories | None = None,
        nthread: int | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
        data_split_mode: int = 0,
    ) -> None:
        if data_split_mode != 0:
            raise ValueError("data_split_mode must be 0: data cannot be split by column")
        self._fill(data, missing, enable_categorical, feature_types, feature_names, True)
        self.nthread = -1 if nthread is None else nthread
        self.silent = silent
        self.set_info(
            label=label,
            weight=weight,
            base_margin=base_margin,
            group=group,
            qid=qid,
            label_lower_bound=label_lower_bound,
            label_upper_bound=label_upper_bound,
            feature_weights=feature_weights,
        )

    @classmethod
    def _borrowing(cls, data: Any, missing: float | None, categorical: bool, types: Any) -> Self:
        """For the length of one call, in which nobody changes `data`."""
        self = cls.__new__(cls)
        self._fill(data, missing, categorical, types, None, False)
        return self

    def _fill(
        self, data: Any, missing: Any, categorical: bool, types: Any, names: Any, copies: bool
    ) -> None:
        self.missing = np.nan if missing is None else missing
        info: dict[str, Any] = {}
        if isinstance(data, DataIter):
            matrix, info = gather(data, self.missing)
        elif isinstance(data, str | os.PathLike):
            matrix, info = _data_files.load(data, self.missing)
        else:
            matrix = _inputs.read_matrix(data, self.missing, copies)
        _inputs.refuse_infinities(matrix)
        stored_names, stored_types = (
            info.pop(f"feature_{key}", None) for key in ("names", "types")
        )
        types = stored_types if types is None else types
        if isinstance(types, Categories):
            matrix, types = _categories.in_codes_of(types.by_column, matrix), None
        own_types = _inputs.frame_types(matrix, categorical)
        self._rows = Rows(matrix)
        self.feature_names = (stored_names or matrix.names) if names is None else names
        self.feature_types = own_types if types is None else types
        self.set_info(**info)

    def set_info(
        self,
        *,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        feature_weights: Any = None,
    ) -> None:
        """Set whichever of these are not None."""
        given = {name: value for name, value in locals().items() if value is not None}
        del given["self"]
        if "group" in given and "qid" in given:
            raise ValueError("`group` and `qid` both describe the queries: drop one")
        for field, value in given.items():
            if field in ("feature_names", "feature_types"):
                setattr(self, field, value)
            else:
                self.set_float_info(field, value)

    def set_float_info(self, field: str, data: Any) -> None:
        """Set one of the arrays that `set_info` names."""
        rows, count = self._rows, self.num_row()
        match field:
            case "label":
                rows = replace(rows, labels=_inputs.read_by_row(data, count, "label"))
            case "base_margin":
                rows = replace(rows, margins=_inputs.read_by_row(data, count, field))
            case "weight":
                rows = replace(rows, weights=_inputs.read_weights(data, field))
            case "group":
                rows = replace(rows, groups=_inputs.read_groups(data))
            case "group_ptr":
                rows = replace(rows, groups=_inputs.read_groups(np.diff(data)))
            case "qid":
                rows = replace(rows, groups=_inputs.groups_of_queries(data))
            case "feature_weights":
                rows, self._feature_weights = replace(rows), _inputs.read_weights(data, field)
            case _ if field in _BOUNDS:
                raise XGBoostError(f"{field} is for survival objectives, which are not supported")
            case _:
                raise XGBoostError(f"a DMatrix has no field {field!r} to set")
        self._rows = rows

    set_float_info_npy2d = set_uint_info = set_float_info

    def get_float_info(self, field: str) -> Array:
        """A copy of one of the arrays, which is empty if it was never set."""
        if field == "group_ptr":
            groups = self._rows.groups
            return np.array([] if groups is None else np.r_[0, np.cumsum(groups)], np.uint32)
        arrays = dict.fromkeys(_BOUNDS) | self._floats()
        if field not in arrays:
            raise XGBoostError(
                f"a DMatrix has no field {field!r}: choose group_ptr or one of {[*arrays]}"
            )
        return np.array([] if arrays[field] is None else arrays[field], np.float32)

    get_uint_info = get_float_info

    def _floats(self) -> dict[str, Any]:
        return {
            "label": self._rows.labels,
            "weight": self._rows.weights,
            "base_margin": self._rows.margins,
            "feature_weights": self._feature_weights,
        }

    def set_label(self, label: Any) -> None:
        self.set_float_info("label", label)

    def set_weight(self, weight: Any) -> None:
        """One for each row or, in ranking, for each query."""
        self.set_float_info("weight", weight)

    def set_base_margin(self, margin: Any) -> None:
        """Raw scores that stand in for the intercept, in training and in prediction."""
        self.set_float_info("base_margin", margin)

    def set_group(self, group: Any) -> None:
        """The sizes of consecutive queries."""
        self.set_float_info("group", group)

    def get_label(self) -> Array:
        return self.get_float_info("label")

    def get_weight(self) -> Array:
        return self.get_float_info("weight")

    def get_base_margin(self) -> Array:
        return self.get_float_info("base_margin")

    def get_group(self) -> Array:
        return np.diff(self.get_uint_info("group_ptr"))

    @property
    def feature_names(self) -> list[str] | None:
        return copy.copy(self._names)

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._names = None if names is None else _inputs.checked_names(names, self.num_col())
        self._rows = replace(self._rows)

    @property
    def feature_types(self) -> list[str] | None:
        """ "c" marks a column of category codes."""
        return copy.copy(self._types)

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        self._types = None if types is None else _inputs.checked_types(types, self.num_col())
        categorical = tuple(place for place, kind in enumerate(self._types or ()) if kind == "c")
        self._rows = replace(self._rows, categorical=categorical)

    def num_row(self) -> int:
        return self._rows.matrix.rows

    def num_col(self) -> int:
        return self._rows.matrix.columns

    def num_nonmissing(self) -> int:
        matrix = self._rows.matrix
        cells = matrix.values.data if matrix.is_sparse else matrix.values
        return int(cells.size - np.count_nonzero(np.isnan(cells)))

    def get_data(self) -> Any:
        """The features as a CSR matrix, which stores zeros and leaves out missing values."""
        return _inputs.present_cells(self._rows.matrix)

    def get_quantile_cut(self) -> tuple[Array, Array]:
        """Where each feature's edges start, and the edges of the bins that training makes."""
        self._check_lengths()
        with as_xgboost_errors:
            bins = self._max_bin or self._trained_max_bin
            return _cuts.quantile_cut(self._rows, self.get_data().tocsc(), bins)

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        return _categories.describe(self._rows.matrix.categories, self._names, self.num_col())

    def slice(self, rindex: Any, allow_groups: bool = False) -> "DMatrix":
        """A copy of some rows. It has no groups."""
        if self._rows.groups is not None and not allow_groups:
            raise XGBoostError(
                "a slice would lose the groups: pass allow_groups=True to accept that"
            )
        part = self._take(rindex)
        part._rows = replace(part._rows, groups=None)
        return part

    def _take(self, rindex: Any) -> "DMatrix":
        rows = np.asarray(rindex)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        if rows.ndim != 1 or ((rows < 0) | (rows >= self.num_row())).any():
            raise XGBoostError(f"rows must be a list of indices from 0 to {self.num_row() - 1}")
        self._check_lengths()
        part = DMatrix.__new__(DMatrix)
        # What a subclass has added may be by row, so it stays behind.
        kept = {name: value for name, value in vars(self).items() if name in _KEPT_BY_SLICES}
        vars(part).update(kept, _rows=self._rows.take(rows))
        return part

    def _check_lengths(self) -> None:
        """Weights and groups are set one after the other, so they are checked only when used."""
        count, groups, weights = self.num_row(), self._rows.groups, self._rows.weights
        if groups is not None and groups.sum() != count:
            raise XGBoostError(f"the groups hold {groups.sum()} rows, but the data has {count}")
        if weights is not None and len(weights) not in (
            count,
            count if groups is None else len(groups),
        ):
            raise XGBoostError(f"there are {len(weights)} weights for {count} rows")

    def save_binary(self, fname: str | os.PathLike[str], silent: bool = True) -> None:
        """Write a file that `DMatrix(fname)` reads. XGBoost cannot read it."""
        info = {"group": self._rows.groups, "feature_names": self._names, **self._floats()}
        _data_files.save(fname, self._rows.matrix, info | {"feature_types": self._types})


class QuantileDMatrix(DMatrix):
    """A DMatrix with its own `max_bin`. Training cuts its bins, so `ref` is not needed."""

    ref: weakref.ref[DMatrix] | None = None

    @keywords_by_position
    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | Categories | None = None,
        nthread: int | None = None,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
        max_quantile_batches: int | None = None,
        data_split_mode: int = 0,
    ) -> None:
        given = dict(locals())
        own = ("self", "__class__", "max_bin", "ref", "max_quantile_batches")
        super().__init__(**{name: value for name, value in given.items() if name not in own})
        self.max_bin = self._max_bin = max_bin
        self.ref = None if ref is None else weakref.ref(ref)


class ExtMemQuantileDMatrix(QuantileDMatrix):
    """The batches of a DataIter, joined in memory."""

    @keywords_by_position
    def __init__(
        self,
        data: DataIter,
        *,
        missing: float | None = None,
        nthread: int | None = None,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        enable_categorical: bool = True,
        max_quantile_batches: int | None = None,
        cache_host_ratio: float | None = None,
    ) -> None:
        super().__init__(
            data,
            missing=missing,
            nthread=nthread,
            max_bin=max_bin,
            ref=ref,
            enable_categorical=enable_categorical,
        )


def check_matrix(data: Any) -> None:
    if not isinstance(data, DMatrix):
        raise TypeError(f"the data must be a DMatrix; got {type(data).__name__}")
