"""What an ensemble says of a Matrix, and ensembles with other leaves.

Results have a row for each row, and then an axis of outputs only if there are several.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._arrays import Floats
from hornbeam._peer_matrix import Matrix
from hornbeam._prediction import read_margins, score_shape


def raw_scores(
    ensemble: _core.Ensemble, matrix: Matrix, params: _core.Params, margins: Floats | None = None
) -> Floats:
    scores = np.empty(score_shape(matrix.rows, ensemble.outputs))
    margins = read_margins(margins, matrix.rows, ensemble.outputs)
    ensemble.predict(matrix.table(), _core.Scale.RAW, params, scores, margins)
    return scores


def through_link(link: str, raw_scores: Floats) -> Floats:
    scores = np.array(raw_scores, np.float64, order="C")
    if link != "identity":
        _core.respond(_core.Link[link.upper()], math.prod(scores.shape[1:]), scores)
    return scores


def leaves(ensemble: _core.Ensemble, matrix: Matrix, params: _core.Params) -> NDArray[np.int32]:
    """By row and then by tree, the leaf's index among its tree's nodes."""
    found = np.empty((matrix.rows, ensemble.rounds * ensemble.outputs), np.int32)
    ensemble.find_leaves(matrix.table(), params, found)
    return found


def shap_values(
    ensemble: _core.Ensemble,
    matrix: Matrix,
    params: _core.Params,
    cover: _core.Cover,
    margins: Floats | None = None,
) -> Floats:
    values = np.zeros((*score_shape(matrix.rows, ensemble.outputs), ensemble.features + 1))
    margins = read_margins(margins, matrix.rows, ensemble.outputs)
    every = _core.ColumnChoice.ALL
    _core.shap_values(ensemble, matrix.table(), margins, cover, every, params, values)
    return values


def with_intercepts_in_leaves(ensemble: _core.Ensemble, rounds: int) -> _core.Ensemble:
    """The first `rounds` share them equally."""
    trees = rounds * ensemble.outputs
    starts = ensemble.tree_starts[: trees + 1]
    values = ensemble.node_values()
    shares = np.tile(np.divide(ensemble.intercepts, rounds), rounds)
    values[: starts[-1]] += np.repeat(shares, np.diff(starts))
    return ensemble.with_values(values, [0] * ensemble.outputs)
