"""The links between workers, as several threads of one process with a port each."""

import asyncio
import concurrent.futures
import contextlib
import threading

import numpy as np
import pytest

from clusters import local_cluster
from hornbeam.dask._cluster import Interruption
from hornbeam.dask._links import Links

SIZE = 3
LONG = 30_000_000  # More than the kernel buffers.


@pytest.fixture(scope="module", params=["tcp", "tls", "inproc"])
def cluster(request):
    options = {"protocol": request.param, "security": request.param == "tls" or None}
    with local_cluster(SIZE, processes=False, **options) as client:
        yield client.cluster


@pytest.fixture
def links(cluster):
    workers = list(cluster.workers.values())

    async def open_all():
        made = [Links(worker, "link", [each.address for each in workers]) for worker in workers]
        for worker, own in zip(workers, made, strict=True):
            worker.handlers["link"] = own.listen
        return made

    made = cluster.sync(open_all)
    yield made
    for own in made:
        close(cluster, own)


def close(cluster, own):
    async def on_loop():
        own.close("it was closed")
        await asyncio.sleep(0)

    cluster.sync(on_loop)


@contextlib.contextmanager
def threads():
    pool = concurrent.futures.ThreadPoolExecutor(SIZE)
    yield pool
    pool.shutdown(wait=False)


def test_all_may_send_long_messages_before_any_receives(links):
    def messages(rank):
        return [np.random.default_rng(rank).bytes(size) for size in (0, 5, LONG, 40_000, 1)]

    def pass_on(own):
        for message in messages(own.rank):
            own.send((own.rank + 1) % SIZE, message)
        source = (own.rank - 1) % SIZE
        return [bytes(own.receive(source)) == message for message in messages(source)]

    with threads() as pool:
        assert list(pool.map(pass_on, links, timeout=60)) == [[True] * 5] * SIZE


@pytest.mark.parametrize("closed", [0, 1], ids=["sender", "receiver"])
def test_closing_either_end_wakes_a_receiver(cluster, links, closed):
    has_first = threading.Event()

    def receive_two():
        links[1].receive(0)
        has_first.set()
        links[1].receive(0)

    with threads() as pool:
        waiting = pool.submit(receive_two)
        links[0].send(1, b"first")
        assert has_first.wait(60)
        close(cluster, links[closed])
        assert isinstance(waiting.exception(60), Interruption)
