"""Seeded damage to the bytes of a file."""

import json
import re

import numpy as np

ODD_NUMBERS = [
    *map(str, [-1, 0, 1, 2, 3, 7, 0.5, -0.0, 1e39, 2**16, 2**24, 2**31, 10**30]),
    "1e999",
]
ODD_VALUES = list(map(json.dumps, [np.nan, np.inf, None, True, "", "-1", "9" * 11, [], {}, [[1]]]))


def with_another_word(data, draws):
    words = list(
        re.finditer(rb'"[^"]*"|\[[^\[\]]*\]' if draws.random() < 0.2 else rb"-?[\d.E]+", data)
    )
    if not words:
        return with_other_bytes(data, draws)
    first, end = draws.choice(words).span()
    return data[:first] + draws.choice(ODD_NUMBERS * 3 + ODD_VALUES).encode() + data[end:]


def with_other_bytes(data, draws):
    at, size = draws.randrange(len(data)), draws.choice([1, 1, 1, 4, 50])
    return (
        data[:at] + draws.choice([b"", draws.randbytes(size), b"\xff" * size]) + data[at + size :]
    )


def mutated(data, draws):
    return (with_other_bytes if draws.random() < 0.3 else with_another_word)(data, draws)
