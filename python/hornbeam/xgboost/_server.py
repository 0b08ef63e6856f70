"""Answers for NumPy matrices, for which the layers of a Booster would outlast a row's trees."""

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array
from hornbeam._predicting._answers import AS_RAW
from hornbeam.compat._matrix_answers import has_link
from hornbeam.xgboost import _objectives
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost.config import settings

_FLOAT32 = np.dtype(np.float32)
_AS_MARGINS = _core.AnswerForm(_core.Scale.RAW, in_float32=True)
_AS_VALUES = _core.AnswerForm(_core.Scale.RESPONSE, in_float32=True)


class Server:
    """Keeps all that follows from a learner's state and a range of its rounds."""

    def __init__(self, learner: Learner, rounds: tuple[int, int]) -> None:
        self._given_params, self._settings = learner.params, settings.values
        self._whole, self._rounds = learner.ensemble, rounds
        self._part, self._params = learner.part(*rounds), learner.prediction_params()
        self._objective = learner.param("objective")
        self._responds = has_link(self._part, _objectives.link_of(self._objective))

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
        if data.dtype is not _FLOAT32:
            if data.dtype.kind not in "fiub":
                return None
            data = data.astype(_FLOAT32)
        if as_margins or self._responds:
            form = _AS_MARGINS if as_margins else _AS_VALUES
            return _core.predict_plain(self._part, data, form, self._params)
        scores = _core.predict_plain(self._part, data, AS_RAW, self._params)
        if scores is None:
            return None
        return _objectives.respond(self._objective, scores).astype(_FLOAT32)
