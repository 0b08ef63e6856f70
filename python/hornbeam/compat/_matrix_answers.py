"""What an ensemble says of a Matrix."""

import math

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam._predicting._answers import Answers, one_table, table_scores


def raw_scores(
    ensemble: _core.Ensemble, matrix: Matrix, params: _core.Params, margins: Floats | None = None
) -> Floats:
    return table_scores(ensemble, params, matrix.rows, matrix.table(), margins, _core.Scale.RAW)


def answers_for(
    ensemble: _core.Ensemble, matrix: Matrix, params: _core.Params, margins: Floats | None = None
) -> Answers:
    return Answers(ensemble, params, matrix.rows, one_table(matrix.rows, matrix.table()), margins)


def has_link(ensemble: _core.Ensemble, link: str | None) -> bool:
    """Whether the engine's responses are those of through_link."""
    return ensemble.link.name.lower() == link


def through_link(link: str, raw_scores: Floats) -> Floats:
    scores = np.array(raw_scores, np.float64, order="C")
    if link != "identity":
        _core.respond(_core.Link[link.upper()], math.prod(scores.shape[1:]), scores)
    return scores
