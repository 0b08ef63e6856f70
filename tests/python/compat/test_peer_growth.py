"""Trees grow as the peers' do. One near-tie between splits changes all later trees, so most seeds
must match, and in the others the first splits that differ must have the same gain."""

import json
from typing import NamedTuple

import numpy as np
import pytest
import scipy.sparse

from hornbeam import lightgbm as our_lightgbm
from hornbeam import xgboost as our_xgboost

lightgbm = pytest.importorskip("lightgbm", "4.7")
xgboost = pytest.importorskip("xgboost")
IS_OLDER = tuple(map(int, xgboost.__version__.split(".")[:2])) < (3, 4)

ROWS = 2000
ROUNDS = 6
CATEGORICAL = [3, 4, 5]


class Split(NamedTuple):
    test: tuple
    gain: float
    children: list  # None is a leaf.


def make_problem(seed, traits):
    """Rows to learn from, labels, and new rows with values and gaps that training never saw."""
    random = np.random.default_rng(seed)
    X = random.integers(-4, 12, (2 * ROWS, 6)).astype(np.float64)
    X[:, 1] = random.integers(0, 2, 2 * ROWS)
    X[:, 2] = np.floor(random.exponential(8, 2 * ROWS))
    signal = np.sin(X[:, 0]) + X[:, 1] * (X[:, 3] > 3) + X[:, 2] / 20
    if "categories" in traits:
        for column, count in zip(CATEGORICAL, (3, 12, 45), strict=True):
            codes = (count * random.random(2 * ROWS) ** 1.5).astype(int)
            X[:, column] = codes
            signal += random.normal(0, 0.6, count)[codes]
    if "gaps" in traits:
        X[random.random(X.shape) < 0.1] = np.nan
    if "sparse" in traits:
        X[random.random(X.shape) > [0.05, 0.1, 0.07, 0.04, 0.5, 0.02]] = 0
        signal = np.sin(X).sum(axis=1)
    y = (signal - signal.mean() + random.normal(size=2 * ROWS)).astype(np.float32)[:ROWS]
    X, new = X[:ROWS], X[ROWS:]
    if "sparse" in traits:
        X, new = scipy.sparse.csr_matrix(X), scipy.sparse.csr_matrix(new)
    else:
        new[:, :3] += random.normal(0, 0.3, (ROWS, 3))
        new[:50, 3:] = random.choice([-1, 50, 1000], (50, 3)) if "categories" in traits else 0
        new[random.random(new.shape) < 0.05] = np.nan
    return X, y > 0 if "binary" in traits else y, new


def xgboost_scores(library, traits, params, X, y, new):
    kinds = ["c" if "categories" in traits and c in CATEGORICAL else "q" for c in range(6)]
    objective = "binary:logistic" if "binary" in traits else "reg:squarederror"
    training = library.DMatrix(X, y, feature_types=kinds)
    booster = library.train({"objective": objective, "nthread": 1, **params}, training, ROUNDS)
    dumps = booster.get_dump("", True, "json")
    if library is xgboost:  # Its own dumps may hold a bound that is not JSON.
        dumps = [each.replace("-inf", f"{np.finfo(np.float32).min:.9g}") for each in dumps]
    trees = [xgboost_tree(json.loads(each)) for each in dumps]
    return booster.predict(library.DMatrix(new, feature_types=kinds), output_margin=True), trees


def xgboost_tree(node):
    if "leaf" in node:
        return None
    test = node["split"], node["split_condition"], node["missing"] == node["yes"]
    return Split(test, node["gain"], list(map(xgboost_tree, node["children"])))


def lightgbm_scores(library, traits, params, X, y, new):
    objective = "binary" if "binary" in traits else "regression"
    params = {"objective": objective, "verbose": -1, "num_threads": 1, **params}
    columns = CATEGORICAL if "categories" in traits else []
    # Or two categories with equal counts of each label would tie in their order.
    weights = np.random.default_rng(0).uniform(0.9, 1.1, ROWS) if columns else None
    training = library.Dataset(X, y, weight=weights, categorical_feature=columns)
    booster = library.train(params, training, ROUNDS)
    trees = [lightgbm_tree(each["tree_structure"]) for each in booster.dump_model()["tree_info"]]
    return booster.predict(new, raw_score=True), trees


def lightgbm_tree(node):
    if "split_gain" not in node:
        return None
    test = node["split_feature"], node["threshold"], node["default_left"]
    children = [lightgbm_tree(node[side]) for side in ("left_child", "right_child")]
    return Split(test, node["split_gain"], children)


def first_differences(ours, theirs):
    """The highest pairs of nodes that differ, in the first tree that has any."""

    def differences(own, other):
        if own and other and own.test == other.test:
            return [
                pair
                for each in zip(own.children, other.children, strict=True)
                for pair in differences(*each)
            ]
        return [(own, other)] if own or other else []

    return next(filter(None, map(differences, ours, theirs)), [])


def assert_most_seeds_match(scores, libraries, traits, params):
    matches = 0
    for seed in range(4):
        problem = make_problem(seed, traits)
        (ours, our_trees), (theirs, their_trees) = (
            scores(library, traits, params, *problem) for library in libraries
        )
        differs = np.abs(ours - theirs) > 1e-4
        matches += differs.mean() < 0.003
        if differs.any():
            pairs = first_differences(our_trees, their_trees)
            assert pairs, seed
            for own, other in pairs:
                gains = [node.gain if node else 0 for node in (own, other)]
                assert gains[0] == pytest.approx(gains[1], rel=1e-4, abs=1e-12), seed
    assert matches >= 3


DATA = ["", "gaps", "sparse", "categories", "categories gaps"]
BY_DEFAULT = [(f"{traits} {task}", {}) for traits in DATA for task in ("", "binary")]


@pytest.mark.parametrize(
    ("traits", "params"),
    [
        *BY_DEFAULT,
        ("gaps", {"max_leaves": 11}),
        ("gaps", {"max_leaves": 1}),
        ("gaps", {"max_leaves": 11, "grow_policy": "lossguide", "max_depth": 4}),
        ("gaps", {"max_leaves": 40, "grow_policy": "lossguide", "max_depth": 0}),
        ("gaps", {"gamma": 3, "alpha": 1, "lambda": 5}),
        ("gaps", {"max_delta_step": 0.3}),
        ("gaps", {"monotone_constraints": (1, 0, -1)}),
        ("gaps", {"interaction_constraints": "[[0, 1], [1, 3, 4]]"}),
        ("categories gaps", {"max_cat_threshold": 5}),
        ("categories gaps", {"max_cat_to_onehot": 13}),
        ("categories gaps", {"min_child_weight": 10, "alpha": 2}),
    ],
    ids=str,
)
def test_as_xgboost(traits, params):
    if IS_OLDER and ("categories" in traits or "monotone_constraints" in params):
        pytest.skip("XGBoost 3.2 does not always choose the splits that 3.4 does")
    assert_most_seeds_match(xgboost_scores, (our_xgboost, xgboost), traits, params)


@pytest.mark.parametrize(
    ("traits", "params"),
    [
        *BY_DEFAULT,
        ("binary gaps", {"lambda_l2": 10}),
        ("binary gaps", {"lambda_l1": 1}),
        ("binary sparse", {"lambda_l2": 10}),
        ("binary gaps", {"min_gain_to_split": 2}),
        ("binary gaps", {"min_data_in_leaf": 1, "max_depth": 4}),
        ("binary gaps", {"min_data_in_leaf": 60}),
        ("gaps", {"min_data_in_bin": 30}),
        ("gaps", {"monotone_constraints": [1, 0, -1, 0, 0, 0]}),
        ("gaps", {"interaction_constraints": [[0, 1], [1, 3, 4]]}),
        ("gaps", {"use_missing": False}),
        ("sparse", {"zero_as_missing": True}),
        ("categories gaps", {"cat_l2": 100, "max_cat_threshold": 4}),
        ("categories gaps", {"min_data_per_group": 5, "cat_smooth": 25}),
        ("categories gaps", {"max_cat_to_onehot": 13}),
    ],
    ids=str,
)
def test_as_lightgbm(traits, params):
    assert_most_seeds_match(lightgbm_scores, (our_lightgbm, lightgbm), traits, params)


@pytest.mark.parametrize("values", [(1, 3), (0.1, 0.7), (-1, 0), (-3e30, -1e-30), (5, 2**24)])
def test_xgboost_thresholds_part_every_float64_as_float32_does(values):
    X, y = np.repeat(values, 4)[:, None], np.repeat([0.0, 1.0], 4)
    ours, theirs = (each.train({}, each.DMatrix(X, y), 1) for each in (our_xgboost, xgboost))
    assert ours.get_dump()[0].split()[0] == theirs.get_dump()[0].split()[0]
    high = np.float32(values[1])
    edge = (np.float64(high) + np.float64(np.nextafter(high, np.float32(-np.inf)))) / 2
    near = np.array([[np.nextafter(edge, -np.inf)], [edge], [np.nextafter(edge, np.inf)]])
    np.testing.assert_allclose(ours.inplace_predict(near), theirs.inplace_predict(near), rtol=1e-6)


@pytest.mark.parametrize(("gamma", "splits"), [(2, True), (2.001, False)])
def test_a_gain_that_equals_gamma_is_enough(gamma, splits):
    X, y = np.repeat([[0.0], [1.0]], 4, axis=0), np.repeat([0.0, 1.0], 4)
    for library in (our_xgboost, xgboost):
        booster = library.train({"gamma": gamma, "lambda": 0}, library.DMatrix(X, y), 1)
        assert bool(booster.get_score()) == splits


def test_absent_entries_are_missing_to_xgboost_everywhere():
    X, y, new = make_problem(0, "sparse")
    results = []
    for form in (lambda rows: rows, lambda rows: np.where(rows.toarray(), rows.toarray(), np.nan)):
        training, watched, log = *(our_xgboost.DMatrix(form(each), y) for each in (X, new)), {}
        booster = our_xgboost.train(
            {}, training, ROUNDS, evals=[(watched, "new")], evals_result=log, verbose_eval=False
        )
        answers = [booster.predict(watched, pred_contribs=each).tolist() for each in (False, True)]
        results.append((booster.get_dump(with_stats=True), log, answers))
    assert results[0] == results[1]


def test_lightgbm_counts_leaves_exactly_while_it_estimates_their_least_size():
    X, y, _ = make_problem(0, "")
    weights = np.where(np.arange(ROWS) % 50 == 0, 100.0, 1.0)
    counts = []
    for library in (our_lightgbm, lightgbm):
        training = library.Dataset(X, y, weight=weights)
        frame = library.train({"verbose": -1, "num_threads": 1}, training, 1).trees_to_dataframe()
        counts.append(sorted(frame["count"]))
    assert counts[0] == counts[1]
    assert counts[0][0] < 20


def test_xgboosts_dart_learns_at_the_peers_pace_with_several_classes():
    X, y, _ = make_problem(0, "")
    params = {"objective": "multi:softprob", "num_class": 4, "rate_drop": 0.5, "max_depth": 3}
    losses = []
    for library in (our_xgboost, xgboost):
        training = library.DMatrix(X, np.digitize(y, [-1, 0, 1]))
        booster = library.train({**params, "booster": "dart", "nthread": 1}, training, 30)
        losses.append(float(booster.eval(training).split(":")[-1]))
    assert losses[0] == pytest.approx(losses[1], rel=0.02)
