import pytest

from clusters import assert_nothing_is_left, local_cluster


@pytest.fixture(scope="package")
def cluster():
    with local_cluster(3) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(3, timeout=60)
    yield cluster
    assert_nothing_is_left(cluster)
