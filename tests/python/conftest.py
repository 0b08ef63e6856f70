"""Needs only pytest, so that test_devices.py can run on a bare GPU machine."""

import functools
import signal

import pytest

import hornbeam


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where the estimator fixtures train")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would its children, and tests would hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def regressor(device):
    """Makes small regressors."""
    return functools.partial(hornbeam.Regressor, n_estimators=5, max_depth=3, device=device)


@pytest.fixture(scope="session")
def classifier(device):
    """Makes small classifiers."""
    return functools.partial(hornbeam.Classifier, n_estimators=5, max_depth=3, device=device)


@pytest.fixture(scope="session")
def ranker(device):
    """Makes small rankers."""
    return functools.partial(hornbeam.Ranker, n_estimators=5, max_depth=3, device=device)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the `hornbeam` command in a scratch folder that holds data.csv."""
    from commands import HOUSES, Command

    monkeypatch.chdir(tmp_path)
    HOUSES.to_csv("data.csv", index=False)
    return Command(capsys)
