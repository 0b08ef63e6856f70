"""Dataset."""

import contextlib
import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from hornbeam._formats.lightgbm.header import default_names
from hornbeam._inputs._frames import is_pandas
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm import _data_files, _features, _fields, _parameters, _raw_data, _spellings
from hornbeam.lightgbm._data_files import Contents
from hornbeam.lightgbm._features import Categories, Layout
from hornbeam.lightgbm._field_methods import FieldMethods
from hornbeam.lightgbm._messages import LightGBMError, engine_errors, log_warning
from hornbeam.lightgbm._names import find_columns, is_auto, names_for


class Dataset(FieldMethods):
    """Features and labels for train and cv, with the arguments of LightGBM's Dataset.

    Nothing is read until construct(), which takes a copy. Training bins that copy, so any
    parameter may differ from one training to the next.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: "Dataset | None" = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        params: dict[str, Any] | None = None,
        free_raw_data: bool = True,
        position: Any = None,
        *,
        silent: bool | None = None,  # LightGBM 3's. A Dataset prints nothing.
    ) -> None:
        self.data = data
        self.label = label
        self.reference = reference
        self.weight = weight
        self.group = group
        self.position = position
        self.init_score = init_score
        self.feature_name = feature_name
        self.categorical_feature = categorical_feature
        self.params = copy.deepcopy(params)
        self.free_raw_data = free_raw_data
        self.used_indices: list[int] | None = None
        self.pandas_categorical: Categories | None = None
        self.version = 0  # Rises with each change that a booster must notice.
        self._matrix: Matrix | None = None  # None until it is constructed.
        self._fields: _fields.Fields = {}
        self._names: list[str] = []
        self._has_own_names = False
        self._arranged: tuple[Layout, Matrix] | None = None
        self._is_borrowed = False

    def construct(self) -> Self:
        if self._matrix is not None:
            return self
        if self.reference is not None:
            check_dataset("reference", self.reference)
            self._update_params(self.reference.construct().get_params())
        matrix, fields, names, saved_params = self._read()
        if matrix.rows == 0 or matrix.columns == 0:
            raise LightGBMError("the data must have a row and a column")
        self.params = _spellings.overridden(saved_params or {}, self.params or {})
        given = {name: getattr(self, name) for name in _fields.TYPES}
        fields = {"label": np.zeros(matrix.rows), **fields}
        fields |= {name: data for name, data in given.items() if data is not None}
        checked = {name: _fields.read(name, data, matrix.rows) for name, data in fields.items()}
        self._name_columns(matrix, names)
        self._matrix = matrix
        for name, values in checked.items():
            self._keep(name, values)
        if self.free_raw_data:
            self.data = None
        elif self.reference is not None and self.used_indices is not None:
            raw = self.reference.data
            self.data = None if raw is None else _raw_data.take(raw, self.used_indices)
        return self

    def create_valid(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        params: dict[str, Any] | None = None,
        position: Any = None,
    ) -> "Dataset":
        own = {"params": params, "free_raw_data": self.free_raw_data, "position": position}
        return Dataset(data, label, self, weight, group, init_score, **own)

    def subset(self, used_indices: Any, params: dict[str, Any] | None = None) -> "Dataset":
        """Those rows, in ascending order."""
        part = self.create_valid(None, params=self.params if params is None else params)
        part.categorical_feature = self.categorical_feature
        part.used_indices = np.sort(np.asarray(used_indices)).tolist()
        return part

    def save_binary(self, filename: str | Path) -> Self:
        """In hornbeam's own format, which Dataset(filename) reads and LightGBM does not."""
        matrix = self.construct()._constructed("data")
        categorical = {"categorical_feature": list(self._categorical())}
        typed = _parameters.canonical(self.get_params()) | categorical
        _data_files.save(filename, Contents(matrix, self._fields, self._names, typed))
        return self

    def add_features_from(self, other: "Dataset") -> Self:
        left, right = self._matrix, other._matrix
        if left is None or right is None:
            raise ValueError(
                "add_features_from joins constructed Datasets: call construct() on each"
            )
        if left.rows != right.rows:
            raise LightGBMError(
                f"a Dataset of {left.rows} rows cannot take the features of one of {right.rows}"
            )
        categorical = [*self._categorical(), *(left.columns + own for own in other._categorical())]
        names = list(self._names)
        for name in other._names:
            names.append(f"D{len(self._names)}_{name}" if name in names else name)
        self._matrix = _features.read_matrix(
            _features.side_by_side(left.values, right.values), False
        )
        self.data = _raw_data.join(self.data, other.data)
        self.pandas_categorical = self._arranged = self.reference = None
        self.categorical_feature = categorical or "auto"
        return self.set_feature_name(names)

    def get_params(self) -> dict[str, Any]:
        """Those that concern the data."""
        return _spellings.of_the_data(self.params)

    def set_categorical_feature(self, categorical_feature: Any) -> Self:
        old, new = self.categorical_feature, categorical_feature
        if is_auto(new) or np.array_equal(old, new):
            return self
        if old is not None and not is_auto(old):
            log_warning(
                f"categorical_feature in Dataset is overridden.\nNew categorical_feature is {new}"
            )
        self.categorical_feature = new
        self.version += 1
        return self

    def set_feature_name(self, feature_name: Any) -> Self:
        if is_auto(feature_name) or feature_name is None:
            return self
        if self._matrix is not None:
            names = names_for(self._matrix, feature_name)
            if self._categorical():  # It may hold the old names.
                self.categorical_feature = list(self._categorical())
            self._names = names
            self.version += 1
        self.feature_name, self._has_own_names = feature_name, True
        return self

    def set_reference(self, reference: "Dataset") -> Self:
        if self.used_indices is None and self not in reference.get_ref_chain():
            self.reference = reference
        return self

    def get_ref_chain(self, ref_limit: int = 100) -> set["Dataset"]:
        """This Dataset, its reference, and so on."""
        chain: set[Dataset] = set()
        link: Dataset | None = self
        while isinstance(link, Dataset) and link not in chain and len(chain) < ref_limit:
            chain.add(link)
            link = link.reference
        return chain

    def get_data(self) -> Any:
        self._constructed("data")
        if self.data is None:
            raise LightGBMError(
                "this Dataset has let go of its raw data: make it with free_raw_data=False"
            )
        return self.data

    def get_feature_name(self) -> list[str]:
        self._constructed("feature_name")
        return list(self._names)

    def num_feature(self) -> int:
        return self._constructed("num_feature").columns

    def feature_num_bin(self, feature: int | str) -> int:
        """One for each value, zero and NaN included, up to max_bin. A constant has none."""
        matrix = self._constructed("feature_num_bin")
        column = self._names.index(feature) if isinstance(feature, str) else feature
        if not 0 <= column < matrix.columns:
            raise LightGBMError(f"there is no feature {column} among {matrix.columns}")
        cells = _features.column_cells(matrix.values, column)
        if len(np.unique(cells)) + (len(cells) < matrix.rows) < 2:
            return 0
        limit = (_parameters.DEFAULTS | _parameters.canonical(self.get_params()))["max_bin"]
        return int(min(len(np.union1d(cells, [0])), limit))

    def _read(self) -> Contents:
        reference = self.reference
        if reference is not None and self.used_indices is not None:
            whole, rows = reference._constructed("data"), np.array(self.used_indices)
            if rows.dtype.kind not in "iu" or rows[0] < 0 or rows[-1] >= whole.rows:
                raise LightGBMError(f"used_indices must be rows from 0 to {whole.rows - 1}")
            return Contents(whole.take(rows), _fields.take(reference._fields, rows))
        if isinstance(self.data, str | Path):
            with engine_errors:
                params = _parameters.canonical(self.params)
            columns = None if reference is None else reference.num_feature()
            return _data_files.load(self.data, params, columns)
        if self.data is None:
            raise TypeError("this Dataset has nothing to be constructed from: its data is None")
        matrix = _features.read_matrix(self.data, copy=not self._is_borrowed)
        return Contents(matrix, {}, matrix.names)

    def _name_columns(self, matrix: Matrix, names: list[str] | None) -> None:
        reference = self.reference
        if self.feature_name is not None and not is_auto(self.feature_name):
            names = self.feature_name
        self._has_own_names = names is not None
        if names is None and reference is not None and reference.num_feature() == matrix.columns:
            names = reference._names
        if names is None:
            names = default_names(matrix.columns)
        self._names = names_for(matrix, names)
        self._categorical(matrix)  # Unknown names are refused now.
        self.feature_name = list(self._names)
        if matrix.categories or is_pandas(self.data):
            self.pandas_categorical = list(matrix.categories.values())
        if reference is not None and reference.pandas_categorical is not None:
            self.pandas_categorical = reference.pandas_categorical

    def _categorical(self, matrix: Matrix | None = None) -> tuple[int, ...]:
        """The argument beats a frame's unordered categories, and both beat the parameter."""
        matrix = matrix or self._constructed("categorical_feature")
        choice = self.categorical_feature
        if is_auto(choice) and self.reference is not None:
            return self.reference.construct()._categorical()
        if is_auto(choice):
            choice = [place for place, kind in enumerate(matrix.kinds or ()) if kind == "category"]
        if choice is None or np.size(choice) == 0:
            choice = _spellings.value_of("categorical_feature", self.params or {})
        found = find_columns(() if choice is None or is_auto(choice) else choice, self._names)
        return tuple(column for column in found if 0 <= column < matrix.columns)

    def _rows(self, layout: Layout | None = None) -> Rows:
        """The arranged matrix is kept, because the engine then keeps its bins."""
        matrix = self._constructed("data")
        if layout is None:
            return _fields.as_rows(matrix, self._fields, ())
        if self._arranged is None or self._arranged[0] != layout:
            self._arranged = layout, layout.arrange(matrix)
        return _fields.as_rows(self._arranged[1], self._fields, layout.categorical)

    def _borrow(self) -> Self:
        """For a caller who is done with it before the user can change the data."""
        self._is_borrowed = True
        return self

    def _update_params(self, params: dict[str, Any]) -> Self:
        """Takes those that concern the data."""
        own = _spellings.of_the_data(params)
        self.params = _spellings.overridden(self.params or {}, copy.deepcopy(own))
        return self

    @contextlib.contextmanager
    def _trying_params(self, params: dict[str, Any]) -> Iterator[None]:
        """Parameters that are refused must not stay behind for the next attempt."""
        before = self.params
        self._update_params(params)
        try:
            yield
        except BaseException:
            self.params = before
            raise


def check_dataset(what: str, data: object) -> None:
    if not isinstance(data, Dataset):
        raise TypeError(f"{what} must be a Dataset; got {type(data).__name__}")
