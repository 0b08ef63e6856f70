"""Runs the same calls on XGBoost and on the drop-in, and compares all that a script could see."""

import contextlib
import functools
import inspect
import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xgboost as peer
from scipy import sparse

from hornbeam import xgboost as ours

needs_current_peer = pytest.mark.skipif(
    tuple(map(int, peer.__version__.split(".")[:2])) < (3, 4), reason="the peer is older than 3.4"
)
_NUMBER = re.compile(r"(-?\d+\.\d+(?:e-?\d+)?)")


def assert_alike(found, expected, where="result"):
    """In type, shape and order, and in value to float32's rounding."""
    close = functools.partial(np.testing.assert_allclose, rtol=2e-4, atol=2e-5, err_msg=where)
    if isinstance(expected, float):
        assert isinstance(found, float), where
        close(found, expected)
        return
    assert type(found).__name__ == type(expected).__name__, where
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, rtol=2e-4, atol=2e-5)
    elif sparse.issparse(expected):
        assert found.nnz == expected.nnz, where
        assert_alike(found.toarray(), expected.toarray(), where)
    elif isinstance(expected, np.ndarray):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), where
        (close if expected.dtype.kind == "f" else np.testing.assert_array_equal)(found, expected)
    elif isinstance(expected, dict):
        assert list(found) == list(expected), where
        for key in expected:
            assert_alike(found[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected), where
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_alike(*pair, f"{where}[{index}]")
    elif isinstance(expected, str):
        own, peers = _NUMBER.split(found), _NUMBER.split(expected)
        assert own[::2] == peers[::2], where
        close(np.array(own[1::2], float), np.array(peers[1::2], float))
    else:
        assert found == expected, where


def _observe(script, xgb, arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with xgb.config_context(nthread=1, verbosity=1):  # The peer's boosters change it.
            result = script(xgb, **arguments)
            return list(result) if inspect.isgenerator(result) else result, printed.getvalue()


def on_both(script):
    """Makes a test of `script(xgb, **fixtures)`, which returns or yields what is to be compared."""

    @functools.wraps(script)
    def test(**arguments):
        expected, expected_text = _observe(script, peer, arguments)
        found, text = _observe(script, ours, arguments)
        assert expected is not None
        assert_alike(found, expected)
        assert_alike(text, expected_text, "printed")

    signature = inspect.signature(script)
    test.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return test


def failure(function, *args, **kwargs):
    """The name of the broadest class of errors that a script would catch."""
    with pytest.raises(Exception) as caught:  # noqa: PT011
        function(*args, **kwargs)
    kinds = (AttributeError, ValueError, TypeError, IndexError, NotImplementedError)
    return next(kind.__name__ for kind in kinds if isinstance(caught.value, kind))
