"""The HTML view of a model."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr

import hornbeam
from problems import classed, wavy


def parsed(model):
    return ElementTree.fromstring(model._repr_html_())


def text_of(element):
    return "".join(element.itertext())


def rows_of(model):
    return [[text_of(cell) for cell in row] for row in parsed(model).iter("tr")]


def test_an_unfitted_model_shows_what_was_set():
    assert "not fitted" in text_of(parsed(hornbeam.Ranker()))
    assert rows_of(hornbeam.Ranker()) == []
    model = hornbeam.Regressor(max_depth="wrong", objective=len, reg_alpha=1e-9)
    assert rows_of(model) == [
        ["objective", "len", ""],
        ["max_depth", "'wrong'", ""],
        ["reg_alpha", "1e-09", ""],
    ]


def test_a_fitted_model_shows_its_size_choices_scores_and_features():
    X, y = classed(3)
    model = hornbeam.Classifier(n_estimators=200, learning_rate=1, early_stopping_rounds=3)
    model.fit(X[::2], y[::2], eval_set=[(X[1::2], y[1::2])])
    trees, text, rows = model.get_trees(), text_of(parsed(model)), rows_of(model)
    leaves = sum((tree.feature < 0).sum() for tree in trees)
    assert model.n_estimators_ < len(model.evals_result_["validation_0"]["log_loss"])
    assert f"{len(trees)} trees · {leaves:,} leaves" in text
    assert "3 classes: 0, 1, 2" in text
    assert ["objective", "'softmax'", "chosen"] in rows
    (score,) = [float(row[2]) for row in rows if row[0] == "validation_0"]
    assert score == pytest.approx(model.best_score_, rel=1e-3)
    shares = model.feature_importances_
    assert [f"x{shares.argmax()}", f" {shares.max():.1%}"] in rows


def test_a_continued_fit_shows_the_score_of_its_last_round(regressor):
    X, y = wavy()
    model = regressor().fit(X, y, eval_set=[(X, y)], init_model=regressor().fit(X, y))
    (score,) = [float(row[2]) for row in rows_of(model) if row[0] == "validation_0"]
    assert score == pytest.approx(np.sqrt(np.mean((model.predict(X) - y) ** 2)), rel=1e-3)


def test_users_text_stays_text(classifier, tmp_path):
    name, level, label = "<script>&$a$", '"><img src=x>', "</div>\0"
    X = pd.DataFrame({name: [level, "b"] * 10, "day": np.arange(20).astype("M8[D]"), "no": np.nan})
    model = classifier(class_weight={"<i>": 2}).fit(X, [label + "!", "<i>"] * 10)
    model.save_model(tmp_path / "model")
    for each in (model, hornbeam.load_model(tmp_path / "model")):
        tags = {element.tag for element in parsed(each).iter()}
        assert tags == {"details", "div", "span", "summary", "table", "td", "tr"}
        assert "$a$" not in each._repr_html_()
        assert rows_of(each)[-3:] == [
            [name, "category", f"{level}, b"],
            ["day", "datetime", ""],
            ["no", "blank", "no value in training"],
        ]


def test_the_view_of_a_wide_model_is_short_and_has_the_unusual_columns(regressor):
    X = np.random.default_rng(0).integers(0, 9, (50, 5000))
    model = regressor(categorical_features=[4999], monotone_constraints=[0] * 5000).fit(X, X[:, 0])
    assert len(model._repr_html_()) < 60_000
    assert rows_of(model)[-2:] == [
        ["x4999", "category", "0, 1, 2, 3, 4 and 4 more"],
        ["and 4,900 more"],
    ]


def test_inside_scikit_learns_diagrams(classifier):
    search = hornbeam.GridSearchCV(
        make_pipeline(StandardScaler(), classifier()), {"classifier__max_depth": [7]}, cv=2
    )
    assert "<pre>Classifier(" in estimator_html_repr(search)
    assert "max_depth=7, n_estimators=5)</pre>" in search.fit(*classed(2))._repr_html_()
