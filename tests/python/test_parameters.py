import inspect
import runpy
from pathlib import Path

import numpy as np
import pytest

import hornbeam
from hornbeam import _core
from problems import saved_bytes, wavy

ROOT = Path(__file__).parents[2]
TABLE = _core.parameter_table()
NAMES = [row.name for row in TABLE]
KINDS = [hornbeam.Classifier, hornbeam.Regressor]


@pytest.mark.parametrize("kind", KINDS)
def test_signature_defaults_and_docstring_follow_the_table(kind):
    defaults = {row.name: row.default for row in TABLE}
    signature = inspect.signature(kind).parameters
    assert {name: parameter.default for name, parameter in signature.items()} == defaults
    assert kind().get_params() == defaults
    docstring = " ".join(kind.__doc__.split())
    for row in TABLE:
        assert f"{row.name} : {row.accepts}" in docstring
        assert row.help in docstring


def test_the_reference_page_is_current():
    page = runpy.run_path(str(ROOT / "scripts/write_parameter_reference.py"))["PAGE"]
    assert (ROOT / "docs/parameters.md").read_text() == page, (
        "run: python scripts/write_parameter_reference.py > docs/parameters.md"
    )


def test_an_unknown_parameter_is_named():
    with pytest.raises(TypeError, match="no parameter 'num_leaves'"):
        hornbeam.Regressor(num_leaves=3)
    model = hornbeam.Regressor(max_depth=2)
    with pytest.raises(ValueError, match="no parameter 'eta'"):
        model.set_params(max_depth=3, eta=0.1)
    assert model.max_depth == 2


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "value",
    [True, np.True_, np.nan, np.inf, -(10**6), 10**400, "many", [1], 1j, np.timedelta64(1, "s")],
    ids=lambda value: repr(value)[:20],
)
def test_no_parameter_takes_nonsense(name, value):
    with pytest.raises(ValueError, match=name):
        hornbeam.Regressor(**{name: value}).fit(*wavy(10))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 2.5),
        ("n_estimators", None),
        ("learning_rate", 0),
        ("max_depth", 0),
        ("max_leaves", 1),
        ("max_bin", 1),
        ("max_bin", 2**16),
        ("subsample", 1.01),
        ("colsample_bytree", 0.0),
        ("reg_lambda", -1e-9),
        ("random_state", -1),
        ("max_depth", np.random.default_rng(0)),
    ],
)
def test_a_value_out_of_range(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        hornbeam.Regressor(**{name: value}).fit(*wavy(10))


def test_numpy_scalars_are_numbers(regressor):
    plain = {"n_estimators": 3, "max_depth": 2, "subsample": 0.5, "random_state": 2**62 + 1}
    scalars = {
        "n_estimators": np.uint8(3),
        "max_depth": np.float64(2),
        "subsample": np.float32(0.5),
        "random_state": np.uint64(2**62 + 1),
    }
    first, second = (regressor(**params).fit(*wavy()) for params in (plain, scalars))
    assert saved_bytes(first) == saved_bytes(second)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_gives_each_fit_a_seed(regressor, make):
    X, y = wavy()
    model = regressor(subsample=0.5, random_state=make(7))
    first = model.fit(X, y).predict(X)
    second = model.fit(X, y).predict(X)
    assert not np.array_equal(first, second)

    # Predicting drew nothing, or this second fit would differ from the one above.
    again = regressor(subsample=0.5, random_state=make(7)).fit(X, y).fit(X, y)
    assert np.array_equal(again.predict(X), second)
