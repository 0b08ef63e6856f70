"""hornbeam.dask on other kinds of cluster, and without one."""

import sys

import dask.array as da
import pytest

import hornbeam
import hornbeam.dask as hd
from clusters import assert_nothing_is_left, assert_same_fit, local_cluster, spread
from problems import noisy


@pytest.mark.parametrize(
    ("protocol", "options"),
    [("inproc", {"processes": False, "protocol": "inproc"}), ("tls", {"security": True})],
)
def test_workers_use_the_clusters_own_kind_of_connection(protocol, options):
    X, y = noisy(4000)
    params = {"n_estimators": 4, "max_depth": 8, "min_samples_leaf": 1}  # For some long messages.
    with local_cluster(2, **options) as client:
        model = hd.Regressor(**params).fit(spread(client, X, [1000, 3000], [0, 1]), y)
        assert_nothing_is_left(client)
    assert_same_fit(model, hornbeam.Regressor(**params).fit(X, y))
    assert [each.address.split(":")[0] for each in model.fit_report_.workers] == [protocol] * 2


def test_a_fit_needs_a_client():
    X, y = noisy()
    with pytest.raises(RuntimeError, match="needs a cluster"):
        hd.Regressor().fit(da.from_array(X), y)


def test_the_extra_is_named_where_dask_is_missing(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("hornbeam.dask")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r'needs distributed: pip install "hornbeam\[dask\]"'):
        __import__("hornbeam.dask")
