"""What the pictures show, read back from their axes."""

import datetime
import io
import itertools

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import dates, pyplot
from scipy import sparse

import hornbeam
from hornbeam import plot
from problems import classed, run_python, wavy

pytestmark = pytest.mark.filterwarnings("error")
matplotlib.use("agg")

PRICE, BAND = r"$\nonsense$ a_b", "$0-$9"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def shop(regressor):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            PRICE: np.where(rng.random(400) < 0.1, np.nan, rng.integers(0, 9, 400)),
            "band": rng.choice([BAND, "_b", "c", None], 400, p=[0.4, 0.3, 0.2, 0.1]),
            "day": rng.integers(19_000, 19_050, 400).astype("M8[D]"),
            "same": 1.0,
        }
    )
    y = X[PRICE].fillna(20) + 9 * (X.band == BAND) + 5 * (X.day > "2022-02-01")
    return regressor(n_estimators=20).fit(X, y, eval_set=[(X, y)]), X


def texts(artists):
    return [each.get_text() for each in artists]


def svg_of(ax):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file := io.StringIO(), format="svg")
    return file.getvalue()


def mean_with(model, X, column, value):
    changed = X.copy()
    changed[column] = pd.Series([value] * len(X), dtype=X[column].dtype)
    return model.predict(changed).mean()


def test_matplotlib_is_optional():
    program = """
        sys.modules["matplotlib"] = None
        from hornbeam import *
        import hornbeam, inspect
        inspect.getmembers(hornbeam)
        try:
            hornbeam.plot
        except ImportError as error:
            print(error)
    """
    assert run_python(program) == 'pictures need matplotlib: pip install "hornbeam[plot]"'


def test_each_draws_on_the_given_axes_and_leaves_text_as_text(shop):
    model, X = shop
    figure, axes = pyplot.subplots(6)
    drawn = [
        plot.learning_curves(model, labels=[f"_{PRICE}"], ax=axes[0]),
        plot.importances(model, ax=axes[1]),
        plot.tree(model, 0, ax=axes[2]),
        plot.shap_summary(model, X, ax=axes[3]),
        plot.partial_dependence(model, X, PRICE, ax=axes[4]),
        plot.partial_dependence(model, X, "band", ax=axes[5]),
    ]
    assert drawn == figure.axes
    assert pyplot.get_fignums() == [figure.number]
    svg = svg_of(axes[0])
    assert f">_{PRICE}<" in svg
    assert f">{BAND} (" in svg
    assert svg.count(f">{PRICE}<") == 2


def test_learning_curves_of_a_continued_fit(regressor):
    X, y = wavy()
    model = regressor(eval_metric=["mae", "rmse"])
    model.fit(X, y, eval_set=[(X, y), (X[:9], y[:9])], init_model=regressor().fit(X, y))
    _, second, best = plot.learning_curves(model).lines
    errors = [np.sqrt(np.mean((each - y[:9]) ** 2)) for each in model.staged_predict(X[:9])]
    assert list(second.get_xdata()) == [6, 7, 8, 9, 10]
    assert second.get_ydata() == pytest.approx(errors[5:], rel=1e-4)
    assert best.get_xdata()[0] == np.argmin(errors) + 1
    first, _ = plot.learning_curves(model, metric="mae").lines
    assert list(first.get_ydata()) == model.evals_result_["validation_0"]["mae"]


@pytest.mark.parametrize("kind", ["gain", "splits", "cover"])
def test_importances_are_shares_from_the_largest_down(shop, kind):
    model, X = shop
    amounts = pd.Series(model.get_feature_importances(kind), X.columns)
    want = (amounts / amounts.sum()).nlargest(2)
    ax = plot.importances(model, kind=kind, top=2)
    assert texts(ax.get_yticklabels()) == list(want.index)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(want))
    assert ax.yaxis_inverted()


def test_long_names_that_differ_only_in_the_middle_are_told_apart(regressor):
    X, y = wavy()
    frame = pd.DataFrame(X).rename(columns=lambda column: f"{'a' * 99}\n{column}{'z' * 99}")
    names = texts(plot.importances(regressor().fit(frame, y)).get_yticklabels())
    assert len(set(names)) == len(names) > 1
    assert max(map(len, names)) < 45


def stump(model):
    """The question, and the value that each answer leads to."""
    all_texts = plot.tree(model).texts
    *leaves, root = [text for text in all_texts if text.get_bbox_patch()]
    answers = {}
    for answer in (text for text in all_texts if not text.get_bbox_patch()):
        leaf = min(leaves, key=lambda leaf: abs(leaf.get_position()[1] - answer.get_position()[1]))
        answers[answer.get_text()] = float(leaf.get_text().split()[0])
    return " ".join(root.get_text().splitlines()[:-1]), answers


DAYS = np.array(["2024-01-01", "2024-01-03", "NaT"], "M8[D]")


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("values", "y", "question", "answers"),
    [
        ([2008, 2009, None], [0, 3, 0], "x ≤ 2008.5", {"yes or missing": -1, "no": 2}),
        ([1, 2, None], [0, 0, 3], "x has a value", {"yes": -1, "no or missing": 2}),
        ([1, np.inf, None], [0, 3, 0], "x < inf", {"yes or missing": -1, "no": 2}),
        ([-np.inf, 1, None], [3, 0, 0], "x is -inf", {"yes": 2, "no or missing": -1}),
        (DAYS, [3, 0, 0], "x ≤ 2024-01-02", {"yes": 2, "no or missing": -1}),
        (["a", "b", "c"], [0, 3, 0], "x is b", {"yes": 2, "no or missing": -1}),
        (["a", "b", None], [0, 0, 3], "x has a value", {"yes": -1, "no or missing": 2}),
    ],
)
def test_a_trees_answers_lead_to_the_right_leaves(regressor, values, y, question, answers, sign):
    model = regressor(n_estimators=1, max_depth=1, learning_rate=1, reg_lambda=0)
    model.fit({"x": np.tile(values, 100)}, sign * np.tile(y, 100))
    assert stump(model) == (question, {answer: sign * value for answer, value in answers.items()})


def test_a_deep_tree_is_cut_and_its_boxes_do_not_overlap(regressor):
    X, y = wavy(3000)
    model = regressor(n_estimators=1, max_depth=None, reg_lambda=0).fit(X, y)
    ax = plot.tree(model, -1, max_depth=3)
    ax.figure.draw_without_rendering()
    boxes = [text for text in ax.texts if text.get_bbox_patch()]
    hidden = [text.split()[0].replace(",", "") for text in texts(boxes) if "leaves" in text]
    assert len(boxes) == 15
    assert sum(map(int, hidden)) == (model.get_trees()[0].feature < 0).sum()
    extents = [box.get_bbox_patch().get_window_extent() for box in boxes]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(extents, 2))
    with pytest.raises(ValueError, match="this tree fits with max_depth="):
        plot.tree(model, max_depth=99)


def test_a_shap_summary_has_each_value_in_its_columns_line(shop):
    model, X = shop
    values = pd.DataFrame(model.shap_values(X)[:, :-1], columns=X.columns)
    ax = plot.shap_summary(model, X)
    names = texts(ax.get_yticklabels())
    assert names == list(values.abs().mean().nlargest(3).index)
    xs, ys = np.concatenate([dots.get_offsets() for dots in ax.collections]).T
    for line, name in enumerate(names):
        assert sorted(xs[ys.round() == line]) == sorted(values[name])
    assert texts(ax.texts)[-1] == BAND
    assert sorted(texts(ax.get_legend().texts)) == ["category", "missing"]


def test_several_classes(classifier):
    X, y = classed(8)
    model = classifier().fit(X, np.array(list("abcdefgh"))[y])
    values = model.shap_values(X)[..., :-1]
    ax = plot.shap_summary(model, X)
    columns = [int(name[1:]) for name in texts(ax.get_yticklabels())]
    assert texts(ax.get_xticklabels()) == list("abcdefgh")
    assert np.allclose(ax.images[0].get_array(), np.abs(values).mean(axis=0).T[columns])
    ax = plot.shap_summary(model, X, output="c", top=1)
    column = np.abs(values[:, 2]).mean(axis=0).argmax()
    assert sorted(ax.collections[0].get_offsets()[:, 0]) == sorted(values[:, 2, column])
    ax = plot.partial_dependence(model, X, 0)
    want = dict(zip("abcdefgh", model.partial_dependence(X, 0).average, strict=True))
    names = texts(ax.get_legend().texts)
    assert names == sorted(sorted(want, key=lambda name: np.ptp(want[name]))[2:])
    assert np.array_equal([line.get_ydata() for line in ax.lines[:6]], [want[n] for n in names])
    assert plot.tree(model, 10).get_title("left") == "Tree 10 of 40, for class c"


def test_quantiles_go_by_their_levels(regressor):
    X, y = wavy()
    model = regressor(objective="quantile", quantile=[0.1, 0.9]).fit(X, y)
    ax = plot.partial_dependence(model, X, 0, output=0.9)
    assert ax.get_ylabel() == "Mean prediction of quantile 0.9"
    assert np.array_equal(ax.lines[0].get_ydata(), model.partial_dependence(X, 0).average[1])


def test_partial_dependence_is_the_mean_prediction(shop):
    model, X = shop
    curve, missing, _ = plot.partial_dependence(model, X, PRICE).lines
    assert curve.get_ydata() == pytest.approx([mean_with(model, X, PRICE, v) for v in range(9)])
    assert missing.get_ydata()[0] == pytest.approx(mean_with(model, X, PRICE, None))
    ax = plot.partial_dependence(model, X, "band", top=2)
    names = [name.split()[0] for name in texts(ax.get_yticklabels())]
    assert names == [BAND, "_b", "missing"]
    want = [mean_with(model, X, "band", value) for value in (BAND, "_b", None)]
    assert ax.lines[0].get_xdata() == pytest.approx(want)


@pytest.mark.parametrize(
    ("values", "places"),
    [
        (DAYS[:2], dates.date2num(DAYS[:2])),
        (np.array([60, 600], "m8[m]"), [1, 10]),
        ([datetime.time(6, 30), datetime.time(18)], [6.5, 18]),
    ],
)
def test_times_and_their_deciles_share_an_axis(regressor, values, places):
    X = {"when": np.tile(values, 20)}
    ax = plot.partial_dependence(regressor().fit(X, [0, 1] * 20), X, "when")
    curve, deciles = (line.get_xydata()[:, 0] for line in ax.lines)
    assert list(curve) == list(np.unique(deciles)) == list(places)


CONTAINERS = {
    "pandas": lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1]),
    "polars": lambda X: pl.from_numpy(X),
    "arrow": lambda X: pa.table(pd.DataFrame(X)),
    "columns": lambda X: {str(name): values for name, values in enumerate(X.T)},
    "lists": np.ndarray.tolist,
    "sparse": sparse.coo_matrix,
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_sample(ranker, container):
    X, y = classed(3)
    model = ranker().fit(container(X), y, qid=np.arange(len(y)) % 9)
    ax = plot.partial_dependence(model, container(X), 0, max_rows=30)
    want = plot.partial_dependence(model, X, 0, max_rows=30).lines[0].get_xydata()
    assert np.array_equal(ax.lines[0].get_xydata(), want)
    assert len(want) == 30
    assert f"30 of {len(X):,} rows" in ax.get_title("left")


def test_a_model_without_splits(regressor):
    X = np.ones((5, 2))
    model = regressor().fit(X, np.ones(5))
    assert texts(plot.importances(model).texts) == ["No tree has a split"]
    assert texts(plot.shap_summary(model, X).texts) == ["All SHAP values are zero"]
    assert texts(plot.tree(model).texts) == ["0\n5 rows"]
    assert plot.partial_dependence(model, X, 0).lines[0].get_xydata().tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model, X: plot.tree(hornbeam.Regressor()), "not fitted"),
        (lambda model, X: plot.tree([model]), "got a list"),
        (lambda model, X: plot.tree(model, 20), "index must be from 0 to 19"),
        (lambda model, X: plot.importances(model, top=0), "top must be a whole number"),
        (lambda model, X: plot.importances(model, kind="weight"), "kind must be"),
        (lambda model, X: plot.learning_curves(model, metric="auc"), "one of 'rmse'"),
        (lambda model, X: plot.learning_curves(model, labels=["a", "b"]), "list of 1 name"),
        (lambda model, X: plot.learning_curves(hornbeam.Regressor().fit(X, X.same)), "eval_set"),
        (lambda model, X: plot.shap_summary(model, X[:0]), "X has no rows"),
        (lambda model, X: plot.shap_summary(model, X, output="a"), "output must be"),
        (lambda model, X: plot.partial_dependence(model, X, "age"), "X does not have"),
        (lambda model, X: plot.partial_dependence(model, X.assign(band="z"), 1), "no known value"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_figure(shop, draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(*shop)
    assert not pyplot.get_fignums()


def test_one_rows_shap_values_are_bars(shop):
    model, X = shop
    row = X[X[PRICE].isna() & (X.band == "c")][:1]
    ax = plot.shap_summary(model, row)
    assert texts(ax.get_yticklabels())[:2] == [f"{PRICE} = missing", "band = c"]
    assert [bar.get_width() for bar in ax.patches[:2]] == model.shap_values(row)[0, :2].tolist()
