"""Seeded data, and what many tests do with a model."""

import resource
import struct
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np


def wavy(rows=300, seed=0):
    """Four features and a noiseless target whose standard deviation is near 1."""
    X = np.random.default_rng(seed).uniform(-2, 2, (rows, 4))
    return X, 0.6 * X[:, 0] + np.cos(2 * X[:, 1]) + 0.15 * X[:, 2] * X[:, 3]


def noisy(rows=400, seed=0):
    X, y = wavy(rows, seed)
    return X, y + np.random.default_rng(seed + 1).normal(size=rows)


def searched(queries=40, seed=0):
    """Features, relevances from 0 to 3, and the ids of interleaved queries of about ten rows."""
    X, y = classed(4, 10 * queries, seed)
    return X, y, np.random.default_rng(seed).integers(queries, size=len(y))


def classed(classes, rows=300, seed=0):
    """The same features, with the target cut into equally common classes."""
    X, y = wavy(rows, seed)
    return X, y.argsort().argsort() * classes // rows


def groups(sizes):
    """One feature that holds shuffled group numbers, and those numbers."""
    group = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return group[:, None].astype(float), group


def rmse(got, want):
    return np.sqrt(np.mean((got - want) ** 2))


def leaves_reached(tree, X):
    node = np.zeros(len(X), int)
    while (inside := tree.feature[node] >= 0).any():
        value = X[np.arange(len(X)), tree.feature[node]]
        left = value <= tree.threshold[node]
        for index, categories in tree.left_categories.items():
            left[node == index] = np.isin(value[node == index], categories)
        left = np.where(np.isnan(value), tree.missing_left[node], left)
        node = np.where(inside, np.where(left, tree.left[node], tree.right[node]), node)
    return node


def saved_bytes(model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        model.save_model(path)
        return path.read_bytes()


def sealed(body):
    """A model file of version 1, as docs/model-format.md describes it."""
    data = struct.pack("<8sQQ", b"HORNBEAM", 1, len(body) + 32) + body
    total, bits = len(data), 2**64 - 1
    for (word,) in struct.iter_unpack("<Q", data + bytes(-len(data) % 8)):
        total ^= word
        total = (total ^ total >> 30) * 0xBF58476D1CE4E5B9 & bits
        total = (total ^ total >> 27) * 0x94D049BB133111EB & bits
        total ^= total >> 31
    return data + struct.pack("<Q", total)


def address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def cap_memory(room):
    """For good, so only in an interpreter of its own."""
    limit = address_space() + room
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def run_python(source, **options):
    """Runs a program that can import this module in a new interpreter, and returns its output."""
    preamble = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", preamble + textwrap.dedent(source)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stderr}"
    return result.stdout.strip()
