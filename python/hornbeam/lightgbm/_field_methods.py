"""The methods of a Dataset that get and set its labels, weights, groups and scores."""

from typing import Any, Self

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.lightgbm import _fields
from hornbeam.lightgbm._fields import Fields
from hornbeam.lightgbm._messages import LightGBMError


class FieldMethods:
    """Each field is also an attribute. Until construction, that holds it as it was given."""

    version: int
    _matrix: Matrix | None
    _fields: Fields

    def num_data(self) -> int:
        return self._constructed("num_data").rows

    def get_field(self, field_name: str) -> Array | None:
        """A copy. Groups are given as where each starts, and the last ends."""
        self._constructed(field_name)
        _fields.check_name(field_name)
        if (values := self._fields.get(field_name)) is None:
            return None
        return np.cumsum([0, *values], dtype=np.int32) if field_name == "group" else values.copy()

    def set_field(self, field_name: str, data: Any) -> Self:
        if self._matrix is None:
            raise LightGBMError(
                f"this Dataset has no {field_name} to set yet: call construct() first"
            )
        _fields.check_name(field_name)
        if data is None and field_name == "label":
            raise LightGBMError("the label can be replaced, but not removed with None")
        self._keep(
            field_name, None if data is None else _fields.read(field_name, data, self.num_data())
        )
        self.version += 1
        return self

    def set_label(self, label: Any) -> Self:
        return self._set("label", label)

    def set_weight(self, weight: Any) -> Self:
        return self._set("weight", weight)

    def set_init_score(self, init_score: Any) -> Self:
        return self._set("init_score", init_score)

    def set_group(self, group: Any) -> Self:
        return self._set("group", group)

    def set_position(self, position: Any) -> Self:
        return self._set("position", position)

    def get_label(self) -> Any:
        return self._get("label")

    def get_weight(self) -> Any:
        return self._get("weight")

    def get_init_score(self) -> Any:
        return self._get("init_score")

    def get_group(self) -> Any:
        return self._get("group")

    def get_position(self) -> Any:
        return self._get("position")

    def _constructed(self, wanted: str) -> Matrix:
        if self._matrix is None:
            raise LightGBMError(f"this Dataset has no {wanted} to give yet: call construct() first")
        return self._matrix

    def _get(self, name: str) -> Any:
        value = getattr(self, name)
        return self.get_field(name) if value is None else value

    def _set(self, name: str, data: Any) -> Self:
        if self._matrix is not None:
            return self.set_field(name, data)
        setattr(self, name, data)
        return self

    def _keep(self, name: str, values: Array | None) -> None:
        """The public attribute is a copy, which the user's functions may change."""
        # A new dictionary, as copy.copy shares the old one.
        self._fields = {key: own for key, own in self._fields.items() if key != name}
        if values is None or (name == "weight" and (values == 1).all()):
            setattr(self, name, None)
        else:
            self._fields[name] = values
            setattr(self, name, values.copy())
