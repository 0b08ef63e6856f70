"""A booster's answers, as float32 in XGBoost's shapes."""

from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats import xgboost as formats
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._frames import is_pandas
from hornbeam._predicting._answers import Answers
from hornbeam.compat._matrix_answers import raw_scores
from hornbeam.xgboost import _inputs
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost._path_credits import path_credits


def finished(learner: Learner, scores: Floats, as_margins: bool, is_strict: bool) -> Array:
    answers = scores.astype(np.float32, order="C") if as_margins else learner.responses(scores)
    return in_strict_shape(answers) if is_strict else answers


def in_strict_shape(answers: Array) -> Array:
    return answers[:, np.newaxis] if answers.ndim == 1 else answers


def scores_in_place(
    learner: Learner,
    ensemble: _core.Ensemble,
    data: Any,
    missing: float | None,
    checks_names: bool,
    base_margin: Any,
) -> Floats:
    params, columns = learner.prediction_params(), learner.columns
    if type(data) is np.ndarray and data.ndim == 1 and columns.count == 1:
        data = data[:, np.newaxis]
    matrix = _inputs.read_matrix(data, missing, False)
    if checks_names and is_pandas(data):
        columns.check_names(matrix.names)
    if base_margin is not None:
        base_margin = _inputs.read_by_row(base_margin, matrix.rows, "base_margin")
    matrix = columns.matrix_of(matrix, matrix.names)
    return raw_scores(ensemble, matrix, params, base_margin)


def beside(data: Any, answers: Array) -> Any:
    """Data on a GPU gets its answers there."""
    if not hasattr(type(data), "__cuda_array_interface__") or not _arrays.is_tensor(data):
        return answers
    with _arrays.own_card_current(data):
        return _arrays.library_of(data).asarray(answers)


def leaves(learner: Learner, answers: Answers, is_strict: bool) -> Array:
    ensemble = answers.ensemble
    model = learner.model(ensemble)
    ids: Array = formats.node_ids(model, answers.leaves()).astype(np.float32)
    if is_strict:
        return ids.reshape(answers.rows, model.rounds, ensemble.outputs, model.parallel_trees)
    return ids[:, 0] if ids.shape[1] == 1 else ids


def contributions(answers: Answers, are_approximate: bool) -> Array:
    if are_approximate:
        return path_credits(answers)
    return answers.float32_shap_values(_core.Cover.HESSIAN)


def interactions(answers: Answers, are_approximate: bool) -> Floats:
    if not are_approximate:
        return answers.interaction_values(_core.Cover.HESSIAN)
    credits = path_credits(answers)  # These have no interactions.
    side = credits.shape[-1]
    values = np.zeros((*credits.shape, side))
    values[..., np.arange(side), np.arange(side)] = credits
    return values
