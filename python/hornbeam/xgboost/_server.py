"""Answers for NumPy matrices, for which the layers of a Booster would outlast a row's trees."""

import numpy as np

from hornbeam._core import AnswerForm, PlainTypes, Scale, predict_plain
from hornbeam._inputs._arrays import Array
from hornbeam.compat._matrix_answers import has_link
from hornbeam.xgboost import _objectives
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost.config import settings

_AS_SCORES = AnswerForm(Scale.RAW, takes=PlainTypes.FLOAT32)
_AS_MARGINS = AnswerForm(Scale.RAW, in_float32=True, takes=PlainTypes.FLOAT32)
_AS_VALUES = AnswerForm(Scale.RESPONSE, in_float32=True, takes=PlainTypes.FLOAT32)


class Server:
    """Keeps all that follows from a learner's state and a range of its rounds."""

    def __init__(self, learner: Learner, rounds: tuple[int, int]) -> None:
        self._given_params, self._settings = learner.params, settings.values
        self._whole, self._rounds = learner.ensemble, rounds
        self._part, self._params = learner.part(*rounds), learner.prediction_params()
        self._objective = learner.param("objective")
        responds = has_link(self._part, _objectives.link_of(self._objective))
        self._for_values = _AS_VALUES if responds else _AS_SCORES

    def serves(self, learner: Learner, rounds: object) -> bool:
        return (
            self._whole is learner.forest.ensemble
            and self._given_params is learner.params
            and self._settings is settings.values
            and type(rounds) is tuple
            and self._rounds == rounds
        )

    def answers(self, data: Array, as_margins: bool) -> Array | None:
        """None unless the array is a matrix of numbers with the model's columns."""
        form = _AS_MARGINS if as_margins else self._for_values
        found = predict_plain(self._part, data, form, self._params)
        if found is None and data.dtype.kind in "fiub":
            found = predict_plain(self._part, data.astype(np.float32), form, self._params)
        if found is None or form is not _AS_SCORES:
            return found
        return _objectives.respond(self._objective, found).astype(np.float32)
