import importlib
import inspect
import subprocess
import sys

import pytest
from lightgbm_sides import ours, peer

OLDER = {
    *("fobj", "feature_name", "categorical_feature", "early_stopping_rounds", "evals_result"),
    *("verbose_eval", "learning_rates", "show_stdv", "verbose", "silent"),
}


def public_callables():
    for name in peer.__all__:
        if name.startswith("Dask"):
            continue
        yield name
        if inspect.isclass(kind := getattr(peer, name)):
            members = inspect.getmembers(kind, inspect.isfunction)
            yield from (f"{name}.{own}" for own, _ in members if not own.startswith("_"))


def parameters(module, path):
    found = module
    for name in path.split("."):
        found = getattr(found, name)
    return [
        (own.name, own.kind, own.default) for own in inspect.signature(found).parameters.values()
    ]


@pytest.mark.parametrize("path", list(public_callables()))
def test_signatures_differ_only_by_older_keywords(path):
    theirs = parameters(peer, path)
    extra = OLDER - {name for name, *_ in theirs}
    mine = [
        own
        for own in parameters(ours, path)
        if not (own[0] in extra and own[1] is inspect.Parameter.KEYWORD_ONLY)
    ]
    assert mine == theirs


@pytest.mark.parametrize("name", ["basic", "engine", "callback", "sklearn", "plotting", "dask"])
def test_submodules_have_the_public_names(name):
    theirs = importlib.import_module(f"lightgbm.{name}").__all__
    assert set(theirs) <= set(dir(getattr(ours, name)))


@pytest.mark.parametrize("name", ["LGBMModel", "LGBMRegressor", "LGBMClassifier", "LGBMRanker"])
def test_estimators_have_every_public_attribute(name):
    theirs = {own for own in dir(getattr(peer, name)) if not own.startswith("_")}
    assert theirs <= set(dir(getattr(ours, name)))


def test_importing_leaves_the_peer_and_the_optional_libraries_alone():
    code = (
        "import sys, hornbeam.lightgbm as lgb; "
        "print(lgb.__version__, {'lightgbm', 'matplotlib', 'graphviz'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "4.7.0 set()\n"


def test_classes_are_named_by_public_modules():
    for name in ("Booster", "Dataset", "CVBooster", "LGBMClassifier"):
        assert getattr(ours, name).__module__ == f"hornbeam.{getattr(peer, name).__module__}"


def test_dask_is_refused_by_name():
    with pytest.raises(ours.basic.LightGBMError, match="DaskLGBMRanker is not supported"):
        ours.DaskLGBMRanker(n_estimators=3)
