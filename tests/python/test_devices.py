"""The CPU against CUDA, real or emulated. Needs only NumPy, scikit-learn and pytest."""

import functools
import pickle

import numpy as np
import pytest

import hornbeam
from problems import classed, random_problem, saved_bytes, wavy


@functools.cache
def cuda_error():
    try:
        hornbeam.Regressor(n_estimators=1, device="cuda").fit(*wavy(10))
    except hornbeam.DeviceError as error:
        return error
    return None


@pytest.fixture
def _cuda(device):
    # With --device=cuda, an unusable card is a failure and not a reason to skip.
    if device == "cpu" and cuda_error() is not None:
        pytest.skip(str(cuda_error()))


@pytest.fixture
def _no_cuda():
    if cuda_error() is None:
        pytest.skip("CUDA is usable")


@pytest.mark.usefixtures("_cuda")
class TestWithCuda:
    @pytest.mark.parametrize("seed", range(36))
    def test_same_bytes_as_the_cpu(self, seed):
        problem = random_problem(seed, most_rows=2000)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    @pytest.mark.large
    @pytest.mark.parametrize("seed", range(100, 118))
    def test_same_bytes_as_the_cpu_on_many_rows(self, seed):
        problem = random_problem(seed, most_rows=300_000)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    def test_early_stopping_ends_at_the_same_round(self):
        X, y = wavy(400)
        y = y + np.random.default_rng(1).normal(size=len(y))
        cpu, cuda = (
            hornbeam.Regressor(
                n_estimators=500, max_depth=3, early_stopping_rounds=5, device=device
            ).fit(X[:300], y[:300], eval_set=[(X[300:], y[300:])])
            for device in ("cpu", "cuda:0")
        )
        assert 1 < cpu.n_estimators_ < 100
        assert cuda.evals_result_ == cpu.evals_result_
        assert saved_bytes(cuda) == saved_bytes(cpu)

    def test_a_model_moves_between_devices(self):
        X, y = classed(3)
        model = hornbeam.Classifier(n_estimators=3, device="cuda").fit(X, y)
        moved = pickle.loads(pickle.dumps(model)).set_params(device="cpu")
        assert moved.predict_proba(X).tobytes() == model.predict_proba(X).tobytes()
        assert model.predict_proba(X[:0]).shape == (0, 3)

    def test_a_card_that_is_not_there(self):
        with pytest.raises(hornbeam.DeviceError, match="99"):
            hornbeam.Regressor(device="cuda:99").fit(*wavy())


@pytest.mark.usefixtures("_no_cuda")
class TestWithoutCuda:
    @pytest.mark.parametrize("name", ["cuda", "cuda:0"])
    def test_fit_says_what_is_missing(self, name):
        with pytest.raises(hornbeam.DeviceError, match=r"build|driver|card"):
            hornbeam.Regressor(device=name).fit(*wavy())

    def test_predict_does_not_fall_back_to_the_cpu(self):
        X, y = wavy()
        model = hornbeam.Regressor(n_estimators=1).fit(X, y).set_params(device="cuda")
        with pytest.raises(hornbeam.DeviceError, match=r"build|driver|card"):
            model.predict(X)


@pytest.mark.parametrize("name", ["gpu", "CPU", "", "cuda:", "cuda:-1", "cuda:x", "cuda:0:1"])
def test_a_malformed_device_name(name):
    with pytest.raises(ValueError, match="device"):
        hornbeam.Regressor(device=name).fit(*wavy())


def test_the_error_crosses_processes():
    error = pickle.loads(pickle.dumps(hornbeam.DeviceError("no card")))
    assert type(error) is hornbeam.DeviceError
    assert isinstance(error, RuntimeError)
    assert error.args == ("no card",)
