"""Runs the same calls on LightGBM and on the drop-in, and compares all that they give."""

import contextlib
import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hornbeam import lightgbm as ours

peer = pytest.importorskip("lightgbm", "4.7")

# Few leaves and many rows in each, so that near-ties between splits are unlikely.
PARAMS = {"verbose": -1, "num_threads": 1, "num_leaves": 5}
_CHATTER = ("[LightGBM]", "You can set `force", "And if memory")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def compare(script, tolerance=2e-4):
    """`script` takes the module. Its result, printed lines and warnings must agree."""
    (mine, my_text), (theirs, their_text) = _run(script, ours), _run(script, peer)
    assert_same(mine, theirs, tolerance)
    assert _NUMBER.split(my_text) == _NUMBER.split(their_text), (my_text, their_text)
    numbers = [list(map(float, _NUMBER.findall(text))) for text in (my_text, their_text)]
    np.testing.assert_allclose(*numbers, rtol=1e-3, atol=1e-4)
    return mine


def both_refuse(script, match):
    """With the same type of error. `match` is for our message: the peer words its own."""
    kinds = []
    for module, words in ((ours, match), (peer, None)):
        with pytest.raises(Exception, match=words) as caught:
            _run(script, module)
        kinds.append(caught.type.__name__)
    assert kinds[0] == kinds[1]


def assert_same(mine, theirs, tolerance, where="result"):
    assert type(mine).__name__ == type(theirs).__name__, where
    if isinstance(theirs, dict):
        assert set(mine) == set(theirs), where
        for key in theirs:
            assert_same(mine[key], theirs[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert len(mine) == len(theirs), where
        for index, pair in enumerate(zip(mine, theirs, strict=True)):
            assert_same(*pair, tolerance, f"{where}[{index}]")
    elif isinstance(theirs, pd.DataFrame):
        pd.testing.assert_frame_equal(mine, theirs, rtol=tolerance, atol=tolerance)
    elif sparse.issparse(theirs):
        assert_same(mine.toarray(), theirs.toarray(), tolerance, where)
    elif isinstance(theirs, np.ndarray | float) and np.asarray(theirs).dtype.kind == "f":
        np.testing.assert_allclose(mine, theirs, tolerance, tolerance, err_msg=where, strict=True)
    else:
        np.testing.assert_array_equal(mine, theirs, err_msg=where, strict=True)


def _run(script, module):
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        result = script(module)
    lines = [line for line in printed.getvalue().splitlines() if not line.startswith(_CHATTER)]
    lines += [f"{each.category.__name__}: {each.message}" for each in caught]
    return result, "\n".join(lines)
