"""Parts agree on the schema and the classes that their concatenation has."""

import itertools

import numpy as np
import pandas as pd
import pytest

from hornbeam import Classifier, Regressor
from hornbeam._fitting._parts import agree, read_part
from hornbeam._inputs._sets import GivenSet

FRAME = pd.DataFrame(
    {
        "number": [np.nan, np.nan, 1, 2, 3, 4],
        "blank": np.nan,
        "word": [None, None, "z", "b", "a", "z"],
        "mixed": [7, 3.5, "x", 1, None, 2],
        "declared": pd.Categorical([9, 9, 5, 5, 1, None], categories=[9, 5, 1, 0]),
        "day": pd.to_datetime([None, None, "2020-01-02", "2020-01-01", None, "2021-01-01"]),
        "marked": [4, 4, 2, 9, 0, 0],
    }
)
CUTS = [(0, 6), (0, 2, 6), (0, 0, 1, 2, 3, 4, 5, 6, 6)]


def agreed(estimator, X, y, cuts, start=None):
    parts = [GivenSet(X[a:b], y[a:b]) for a, b in itertools.pairwise(cuts)]
    return agree(estimator, start, lambda survey: map(survey, parts))


@pytest.mark.parametrize("cuts", CUTS)
@pytest.mark.parametrize("X", [FRAME, FRAME.drop(columns="day").to_numpy()])
def test_the_schema_is_that_of_the_whole(X, cuts):
    model, y = Regressor(n_estimators=1, categorical_features=[X.shape[1] - 1]), np.arange(6.0)
    assert agreed(model, X, y, cuts).schema == model.fit(X, y)._fitted.schema


@pytest.mark.parametrize("cuts", CUTS)
def test_continued_training_extends_the_schema(cuts):
    y = np.arange(6.0)
    first = Regressor(n_estimators=1).fit(FRAME[2:4], y[2:4])
    X = FRAME.assign(blank=[None, 1, None, "b", "a", 0])
    whole = Regressor(n_estimators=1).fit(X, y, init_model=first)
    assert agreed(Regressor(), X, y, cuts, first._fitted).schema == whole._fitted.schema


@pytest.mark.parametrize("cuts", CUTS)
@pytest.mark.parametrize(
    "y",
    [
        np.array(["no", "no", "perhaps", "a", "a", "no"]),
        np.array([3, 3, 1.0, 2, "x", 3], object),
        np.array([1, 1, 0, 0.25, 0.5, 0]),
        np.array([1.0, 1, 0, 0, 1, 0]),
        np.eye(6)[:, :3],
    ],
)
def test_the_classes_are_those_of_the_whole(y, cuts):
    model = Classifier(objective="logistic")
    targets, classes = model._read_targets(y, "y", None)
    agreement = agreed(model, FRAME, y, cuts)
    assert repr(agreement.classes) == repr(classes)
    part = read_part(model, agreement, GivenSet(FRAME[:2], y[:2]))
    np.testing.assert_array_equal(part.targets, targets[:, :2])


def test_columns_are_matched_by_name():
    parts = [GivenSet(FRAME[:2], [0, 1]), GivenSet(FRAME.iloc[2:, ::-1], [0, 1, 2, 3])]
    found = agree(Regressor(), None, lambda survey: map(survey, parts))
    assert found == agreed(Regressor(), FRAME, np.arange(6), (0, 6))


def test_parts_that_do_not_belong_together_are_refused():
    def agreement(*tables):
        parts = [GivenSet(X, np.zeros(len(X))) for X in tables]
        return agree(Regressor(), None, lambda survey: map(survey, parts))

    with pytest.raises(ValueError, match="missing 'word'"):
        agreement(FRAME, FRAME.drop(columns="word"))
    with pytest.raises(ValueError, match="has 2 columns, but the first has 3"):
        agreement(np.eye(3), np.eye(2))
    with pytest.raises(ValueError, match="'day' of X mixes dates and strings"):
        agreement(FRAME, FRAME.assign(day="Monday"))
    with pytest.raises(ValueError, match="no rows"):
        agreement(FRAME[:0])
    with pytest.raises(ValueError, match="has 6 rows, but that of y has 5"):
        read_part(Regressor(), agreement(FRAME), GivenSet(FRAME, np.zeros(5)))
