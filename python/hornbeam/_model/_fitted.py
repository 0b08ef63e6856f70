"""Everything that a fit produces, and the part of it that a model file holds."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _labels
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._schema import Schema
from hornbeam._model._calibration import Calibration
from hornbeam._model._evaluation import Evaluation
from hornbeam._params._parameter_values import parse_saved

if TYPE_CHECKING:
    from hornbeam._model._report import FitReport

FilePath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_CALIBRATION = "calibration"
_CLASSES = "classes"
_METADATA = "metadata"
_NATIVE_START = b"HORNBEAM"


def data_attributes(schema: Schema, classes: Array | None) -> dict[str, str]:
    labels = {} if classes is None else {_CLASSES: _labels.classes_to_json(classes)}
    return schema.to_attributes() | labels


def saved_values(ensemble: _core.Ensemble, attribute: str) -> dict[str, Any]:
    """The parameters as they were given ("parameters"), or what "auto" became ("chosen")."""
    return parse_saved(ensemble.attributes.get(attribute, ""))


class FittedModel(NamedTuple):
    """An estimator swaps this in with one assignment, so it is never half fitted."""

    ensemble: _core.Ensemble
    schema: Schema
    classes: Array | None
    evaluation: Evaluation
    calibration: Calibration | None = None
    report: "FitReport | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Equal models pickle to equal bytes, however long they took and wherever they ran.
        return type(self), tuple(self._replace(report=None))

    def metadata(self) -> dict[str, Any]:
        try:
            return {**json.loads(self.ensemble.attributes.get(_METADATA, "{}"))}
        except (RecursionError, TypeError, ValueError) as error:
            raise ValueError(f"the model's metadata is damaged: {error}") from error

    def save(self, path: FilePath, metadata: Mapping[str, Any] | None = None) -> None:
        attributes = data_attributes(self.schema, self.classes)
        if metadata is not None:
            attributes[_METADATA] = json.dumps({**metadata})
        if self.calibration is not None:
            attributes[_CALIBRATION] = self.calibration.to_json()
        self.ensemble.save(os.fsencode(path), attributes)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        encoded = os.fsencode(path)
        # A pipe cannot be glanced at and then opened again.
        imported = _read_peer_file(encoded) if os.path.isfile(encoded) else None
        ensemble = imported or _core.Ensemble.load(encoded)
        try:
            return cls._from_attributes(ensemble)
        except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
            name = os.fsdecode(path)
            raise ValueError(f"cannot use the attributes of {name}: {error}") from error

    @classmethod
    def _from_attributes(cls, ensemble: _core.Ensemble) -> Self:
        attributes = ensemble.attributes
        categorical = saved_values(ensemble, "parameters").get("categorical_features") or []
        schema = Schema.from_attributes(attributes, ensemble.features, categorical)
        text = attributes.get(_CALIBRATION)
        calibration = None if text is None else Calibration.from_json(text, ensemble.outputs)
        classes = _saved_classes(ensemble, attributes.get(_CLASSES))
        return cls(ensemble, schema, classes, Evaluation({}), calibration)


def _read_peer_file(path: bytes) -> _core.Ensemble | None:
    """The peers' readers take longer to import than a native file takes to load."""
    with open(path, "rb") as file:
        if file.read(len(_NATIVE_START)) == _NATIVE_START:
            return None
    from hornbeam._formats.importing import read_peer_file

    return read_peer_file(path)


def _saved_classes(ensemble: _core.Ensemble, text: str | None) -> Array | None:
    if ensemble.task is not _core.Task.CLASSIFICATION:
        return None
    count = max(2, ensemble.outputs)
    # A model that was trained from C++ knows its classes only by number.
    classes = np.arange(count) if text is None else _labels.classes_from_json(text)
    if classes.shape != (count,):
        raise ValueError(f"expected {count} class labels")
    return classes
