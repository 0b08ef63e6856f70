"""A booster's answers, as float32 in XGBoost's shapes."""

from typing import Any

import numpy as np

from hornbeam import _arrays, _core
from hornbeam._arrays import Array, Floats
from hornbeam._formats import xgboost as formats
from hornbeam._peer_matrix import Matrix
from hornbeam._prediction import read_margins, score_shape
from hornbeam.compat import _answers
from hornbeam.xgboost import _inputs
from hornbeam.xgboost._learner import Learner


def finished(learner: Learner, raw_scores: Floats, as_margins: bool, is_strict: bool) -> Array:
    answers = (
        raw_scores.astype(np.float32, order="C") if as_margins else learner.responses(raw_scores)
    )
    return answers[:, np.newaxis] if is_strict and answers.ndim == 1 else answers


def scores_in_place(
    learner: Learner,
    ensemble: _core.Ensemble,
    data: Any,
    missing: float | None,
    checks_names: bool,
    base_margin: Any,
) -> Floats:
    params, columns = learner.prediction_params(), learner.columns
    if type(data) is np.ndarray:
        is_plain = data.shape[1:] == (columns.count,) and data.dtype.kind in "fiub"
        if is_plain and base_margin is None and (missing is None or missing != missing):
            scores = np.empty(score_shape(len(data), ensemble.outputs))
            values = data.astype(np.float32, copy=False)
            ensemble.predict_matrix(values, _core.Scale.RAW, params, scores)
            return scores
        data = data[:, np.newaxis] if data.ndim == 1 and columns.count == 1 else data
    matrix = _inputs.read_matrix(data, missing, False)
    if checks_names and _inputs.is_pandas(data):
        columns.check_names(matrix.names)
    if base_margin is not None:
        base_margin = _inputs.read_by_row(base_margin, matrix.rows, "base_margin")
    matrix = columns.matrix_of(matrix, matrix.names)
    return _answers.raw_scores(ensemble, matrix, params, base_margin)


def beside(data: Any, answers: Array) -> Any:
    """Data on a GPU gets its answers there."""
    if not hasattr(type(data), "__cuda_array_interface__") or not _arrays.is_tensor(data):
        return answers
    with _arrays.own_card_current(data):
        return _arrays.library_of(data).asarray(answers)


def leaves(learner: Learner, ensemble: _core.Ensemble, matrix: Matrix, is_strict: bool) -> Array:
    found = _answers.leaves(ensemble, matrix, learner.prediction_params())
    model = learner.model(ensemble)
    ids: Array = formats.node_ids(model, found).astype(np.float32)
    if is_strict:
        return ids.reshape(matrix.rows, model.rounds, ensemble.outputs, model.parallel_trees)
    return ids[:, 0] if ids.shape[1] == 1 else ids


def contributions(
    ensemble: _core.Ensemble,
    matrix: Matrix,
    params: _core.Params,
    margins: Floats | None,
    are_approximate: bool,
) -> Floats:
    if are_approximate:
        return _path_contributions(ensemble, matrix, params, margins)
    return _answers.shap_values(ensemble, matrix, params, _core.Cover.HESSIAN, margins)


def interactions(
    ensemble: _core.Ensemble,
    matrix: Matrix,
    params: _core.Params,
    margins: Floats | None,
    are_approximate: bool,
) -> Floats:
    side = ensemble.features + 1
    values = np.zeros((*score_shape(matrix.rows, ensemble.outputs), side, side))
    if are_approximate:  # These have no interactions.
        diagonal = np.arange(side)
        values[..., diagonal, diagonal] = _path_contributions(ensemble, matrix, params, margins)
    else:
        margins = read_margins(margins, matrix.rows, ensemble.outputs)
        cover = _core.Cover.HESSIAN
        _core.interaction_values(ensemble, matrix.table(), margins, cover, params, values)
    return values


def _path_contributions(
    ensemble: _core.Ensemble, matrix: Matrix, params: _core.Params, margins: Floats | None
) -> Floats:
    """Saabas's: each split on a row's path credits its feature with the change in the mean."""
    from scipy import sparse  # type: ignore[import-untyped]

    roots = np.array(ensemble.tree_starts[:-1], np.intp)
    credits = _credits_along_paths(ensemble, roots)
    reached = (_answers.leaves(ensemble, matrix, params) + roots).reshape(-1)
    starts = np.arange(matrix.rows + 1) * len(roots)
    stored = (np.ones(len(reached)), reached, starts)
    visits = sparse.csr_array(stored, shape=(matrix.rows, credits.shape[0]))
    shape = score_shape(matrix.rows, ensemble.outputs)
    values: Floats = (visits @ credits).toarray().reshape(*shape, ensemble.features + 1)
    margins = read_margins(margins, matrix.rows, ensemble.outputs)
    values[..., -1] += np.squeeze(ensemble.intercepts) if margins is None else margins
    return values


def _credits_along_paths(ensemble: _core.Ensemble, roots: Array) -> Any:
    """A sparse matrix by node, and then by output and feature. A root's mean goes to the bias."""
    from scipy import sparse

    nodes, width = ensemble.node_arrays(), ensemble.features + 1
    feature, left, cover = nodes["feature"], nodes["left"], nodes["hessian"]
    count = len(feature)
    first_node = np.repeat(roots, np.diff(ensemble.tree_starts))
    levels, level = [], roots
    while len(splits := level[feature[level] >= 0]):
        levels.append((splits, children := (first_node + left)[splits] + np.array([[0], [1]])))
        level = children.reshape(-1)
    mean, parent = ensemble.node_values(), np.full(count, -1)
    for splits, children in reversed(levels):
        weights = cover[children] + np.finfo(float).tiny
        mean[splits] = np.average(mean[children], axis=0, weights=weights)
        parent[children] = splits
    is_root, below = parent < 0, np.flatnonzero(parent >= 0)
    output = (np.cumsum(is_root) - 1) % ensemble.outputs
    column = output * width + np.where(is_root, width - 1, feature[parent])
    change = mean - np.where(is_root, 0, mean[parent])
    shape = (count, ensemble.outputs * width)
    own = total = sparse.csr_array((change, (np.arange(count), column)), shape=shape)
    up = sparse.csr_array((np.ones(len(below)), (below, parent[below])), shape=(count, count))
    for _ in levels:
        total = own + up @ total
    return total
