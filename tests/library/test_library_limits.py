"""The limits of docs/limits.md through the C interface, with almost no memory to spare."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import c_library as c

OUT_OF_MEMORY = 4


def pass_each_limit():
    from problems import cap_memory
    from test_limits import FEATURES, ROWS, oversized_files, treeless_file

    cap_memory(50 << 20)
    for limit, things, data in oversized_files():
        with pytest.raises(c.Failure, match=f"{things}; the limit is {limit}") as raised:
            c.Model(data)
        assert raised.value.status == c.INPUT_ERROR
    model, cell = c.Model(treeless_file()), np.ones(1)
    for shape, cause in (((ROWS + 1, 1), f"{ROWS} rows"), ((1, FEATURES + 1), f"{FEATURES} col")):
        arguments = *shape, 0, 0, c.c_int32(c.RAW), None, cell.ctypes, c.c_size_t(1)
        with pytest.raises(c.Failure, match=cause):
            c.call("predict_double", model.handle, cell.ctypes, *arguments)
    with pytest.raises(c.Failure) as raised:
        c.Model(treeless_file(features=FEATURES))
    assert raised.value.status == OUT_OF_MEMORY
    assert model.predict(np.ones((1, 1))) == [0]


def test_each_limit_is_named_and_a_lack_of_memory_is_a_status():
    subprocess.run([sys.executable, __file__], check=True)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "python"))
    pass_each_limit()
