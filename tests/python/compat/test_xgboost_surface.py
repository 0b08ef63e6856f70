import importlib
import inspect
import subprocess
import sys
import threading

import pytest
from xgboost_pairs import failure, needs_current_peer, on_both, ours, peer

# Distributed training, and the ctypes plumbing of an iterator.
LEFT_OUT = {"RabitTracker", "collective", "get_callbacks", "proxy", "reraise"}
OLDER_ARGUMENTS = {"feval", "ntree_limit", "eval_metric", "early_stopping_rounds", "callbacks"}
PUBLIC = [
    *(name for name in peer.__all__ if name not in {*LEFT_OUT, "interpret"}),
    *(f"callback.{name}" for name in peer.callback.__all__),
]


def find(package, dotted):
    for name in dotted.split("."):
        package = getattr(package, name)
    return package


def parameters(function):
    return [
        (
            each.name,
            each.kind,
            "a function" if inspect.isfunction(each.default) else repr(each.default),
        )
        for each in inspect.signature(function).parameters.values()
    ]


def assert_same_signature(own, peers):
    found, expected = parameters(own), parameters(peers)
    assert found[: len(expected)] == expected, own
    assert {name for name, *_ in found[len(expected) :]} <= OLDER_ARGUMENTS, own


@needs_current_peer
@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_have_the_peers_members_and_signatures(name):
    own, peers = find(ours, name), find(peer, name)
    assert_same_signature(own, peers)
    for member in dir(peers) if inspect.isclass(peers) else ():
        if member.startswith(("_", "set_")) and member.endswith(("_", "_request")):
            continue
        if member.startswith("_") or member in LEFT_OUT:
            continue
        assert hasattr(own, member), member
        if inspect.isfunction(getattr(peers, member)):
            assert_same_signature(getattr(own, member), getattr(peers, member))


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("core", "Booster DMatrix QuantileDMatrix DataIter XGBoostError"),
        ("sklearn", "XGBModel XGBClassifier XGBRegressor XGBRanker Booster DMatrix"),
        ("training", "train cv CVPack Booster"),
        ("plotting", "plot_importance plot_tree to_graphviz"),
        ("config", "config_context get_config set_config"),
        ("compat", "SKLEARN_INSTALLED XGBModelBase"),
    ],
)
def test_submodules_have_what_scripts_import(module, names):
    own = importlib.import_module(f"hornbeam.xgboost.{module}")
    assert getattr(ours, module) is own
    for name in names.split():
        assert hasattr(getattr(peer, module), name)
        assert getattr(own, name) is getattr(ours, name, getattr(own, name))


def test_training_imports_neither_the_peer_nor_heavy_libraries():
    code = """
import sys
from hornbeam import xgboost as xgb
xgb.train({}, xgb.DMatrix([[1], [2]], [0, 1])).inplace_predict([[1]])
print(*{"xgboost", "sklearn", "scipy", "pandas", "duckdb", "matplotlib"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


@pytest.mark.parametrize("name", ["dask", "spark", "federated"])
def test_distributed_training_is_refused_by_name(name):
    with pytest.raises(AttributeError, match=f"{name}.*one machine"):
        getattr(ours, name)
    with pytest.raises(ImportError, match=name):
        importlib.import_module(f"hornbeam.xgboost.{name}")


@on_both
def test_configuration_is_scoped_to_a_block_and_a_thread(xgb):
    seen = []
    with xgb.config_context(verbosity=0, use_rmm=None):
        xgb.set_config(use_rmm=True)
        yield xgb.get_config()
        other = threading.Thread(target=lambda: seen.append(xgb.get_config()["verbosity"]))
        other.start()
        other.join()
    yield xgb.get_config(), seen, failure(xgb.set_config, loudness=1)
    yield isinstance(xgb.build_info()["USE_CUDA"], bool)


@on_both
def test_there_is_one_worker(xgb):
    workers = xgb.collective
    workers.communicator_print("a line\n")
    return workers.get_rank(), workers.get_world_size(), bool(workers.is_distributed())
