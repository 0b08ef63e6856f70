import shutil

import matplotlib
import peer_problems
import pytest
from lightgbm_sides import PARAMS, both_refuse, compare, ours, peer
from matplotlib import pyplot

matplotlib.use("agg")

FRAME, y = peer_problems.frame()
FACTS = ["split_gain", "internal_value", "internal_count", "internal_weight"]
FACTS += ["leaf_count", "leaf_weight", "data_percentage"]


@pytest.fixture(scope="module")
def text():
    target = y + 2 * FRAME["town"].isin(["oslo", "rome", "lima", "baku"])
    params = PARAMS | {"min_data_per_group": 10, "num_leaves": 8}
    yield peer.train(params, peer.Dataset(FRAME, target), 6).model_to_string()
    pyplot.close("all")


def drawn(ax):
    return {
        "texts": [ax.get_title(), ax.get_xlabel(), ax.get_ylabel()],
        "captions": [(own.get_text(), list(map(float, own.get_position()))) for own in ax.texts],
        "ticks": [own.get_text() for own in ax.get_yticklabels()],
        "limits": list(map(float, ax.axis())),
        "bars": [(own.get_bbox().get_points(), own.get_facecolor()) for own in ax.patches],
        "lines": [(own.get_label(), own.get_xydata()) for own in ax.lines],
        "size": ax.figure.get_size_inches(),
    }


@pytest.mark.parametrize(
    "plot",
    [
        lambda lgb, own: lgb.plot_importance(own),
        lambda lgb, own: lgb.plot_importance(own, ignore_zero=False, title=None, color="red"),
        lambda lgb, own: lgb.plot_importance(
            own, importance_type="gain", max_num_features=2, precision=1, xlabel="@importance_type@"
        ),
        lambda lgb, own: lgb.plot_split_value_histogram(own, "size", figsize=(3, 2)),
        lambda lgb, own: lgb.plot_split_value_histogram(own, 0, bins=3, xlim=(0, 9)),
        lambda lgb, own: lgb.plot_metric(
            {name: {"a": [3, 2], "b": [1, len(name)]} for name in FACTS}
        ),
    ],
)
def test_charts(text, plot):
    compare(lambda lgb: drawn(plot(lgb, lgb.Booster(model_str=text))))


def test_an_estimator_gives_its_importance_type_and_history():
    def script(lgb):
        model = lgb.LGBMRegressor(**PARAMS, n_estimators=3, importance_type="gain")
        features = FRAME[["size", "rooms"]]
        model.fit(features, y, eval_X=features, eval_y=y)
        return drawn(lgb.plot_importance(model, precision=0)), drawn(lgb.plot_metric(model))

    compare(script)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"show_info": FACTS, "precision": 1, "orientation": "vertical", "name": "mine"},
        {"example_case": FRAME[5:6], "max_category_values": 3, "tree_index": 2},
    ],
)
def test_tree_graphs(text, options):
    graphs = [
        lgb.create_tree_digraph(lgb.Booster(model_str=text), **options) for lgb in (ours, peer)
    ]
    assert graphs[0].source == graphs[1].source


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not installed")
def test_a_tree_with_constraints_is_drawn():
    params = PARAMS | {"monotone_constraints": [1, 0]}
    features = FRAME[["size", "rooms"]].rename(columns={"size": "<size>"})
    booster = ours.train(params, ours.Dataset(features, y), 1)
    assert ours.create_tree_digraph(booster).source.count('fillcolor="#ddffdd"') > 0
    assert ours.plot_tree(booster).images[0].get_array().std() > 0


@pytest.mark.parametrize(
    ("plot", "match"),
    [
        (lambda lgb, own: lgb.plot_importance({}), "or an LGBMModel; got dict"),
        (lambda lgb, own: lgb.plot_importance(own, xlim=[0, 1]), "xlim takes two numbers"),
        (lambda lgb, own: lgb.plot_metric(own), "record_evaluation"),
        (lambda lgb, own: lgb.plot_metric({"a": {"b": [1]}}, "c"), "'c' was not recorded"),
        (lambda lgb, own: lgb.plot_split_value_histogram(own, "town"), "is categorical"),
        (lambda lgb, own: lgb.plot_split_value_histogram(own, "nope"), "no tree splits on"),
        (lambda lgb, own: lgb.create_tree_digraph(own, 6), "tree_index is 6"),
    ],
)
def test_bad_calls(text, plot, match):
    both_refuse(lambda lgb: plot(lgb, lgb.Booster(model_str=text)), match)
