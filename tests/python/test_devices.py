"""The CPU against CUDA, real or emulated. Needs only NumPy, scikit-learn and pytest."""

import functools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hornbeam
from problems import classed, noisy, run_python, saved_bytes, wavy
from random_problems import Problem, random_problem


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


def shaped_problem(rows, features, classes, **params):
    rng = np.random.default_rng(0)
    X = rng.random((rows, features), dtype=np.float32)
    signal = X @ rng.standard_normal(features, dtype=np.float32) + 4 * X[:, 0] * X[:, 1]
    signal += rng.standard_normal(rows, dtype=np.float32)
    y = np.digitize(signal, np.quantile(signal[:50_000], np.arange(1, classes) / classes))
    fit_arguments = {"X": X, "y": y, "eval_set": [(X[:20_000], y[:20_000])]}
    return Problem(hornbeam.Classifier, params, fit_arguments, X[-20_000:])


@pytest.mark.usefixtures("_cuda")
class TestWithCuda:
    @pytest.mark.parametrize("seed", range(48))
    def test_same_bytes_as_the_cpu(self, seed):
        problem = random_problem(seed, most_rows=2000)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    @pytest.mark.large
    @pytest.mark.parametrize("seed", range(100, 124))
    def test_same_bytes_as_the_cpu_on_many_rows(self, seed):
        problem = random_problem(seed, most_rows=300_000)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    @pytest.mark.large
    @pytest.mark.parametrize(
        ("rows", "features", "classes", "params"),
        [
            (75_000, 30, 2, {"max_depth": 5, "n_estimators": 100}),
            (500_000, 90, 2, {"max_depth": 6, "n_estimators": 40}),
            (11_000_000, 28, 2, {"max_depth": 6, "n_estimators": 4}),
            (2_000_000, 28, 2, {"max_leaves": 255, "n_estimators": 4, "subsample": 0.8}),
            (20_000, 16, 26, {"max_depth": 6, "n_estimators": 40}),
            (20_000, 40, 300, {"max_leaves": 15, "n_estimators": 3, "colsample_bytree": 0.5}),
        ],
    )
    def test_same_bytes_as_the_cpu_at_full_size(self, rows, features, classes, params):
        problem = shaped_problem(rows, features, classes, **params)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    def test_early_stopping_ends_at_the_same_round(self):
        X, y = noisy()
        cpu, cuda = (
            hornbeam.Regressor(
                n_estimators=500, max_depth=3, early_stopping_rounds=5, device=device
            ).fit(X[:300], y[:300], eval_set=[(X[300:], y[300:])])
            for device in ("cpu", "cuda:0")
        )
        assert 1 < cpu.n_estimators_ < 100
        assert cuda.evals_result_ == cpu.evals_result_
        assert saved_bytes(cuda) == saved_bytes(cpu)

    def test_a_pilot_chooses_the_same_parameters(self):
        X, y = noisy(60)
        problem = Problem(hornbeam.Regressor, {"learning_rate": 0.5}, {"X": X, "y": y}, X)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    def test_callables_give_the_same_bytes(self):
        X, y = noisy()
        params = {
            "n_estimators": 4,
            "subsample": 0.7,
            "objective": lambda y, raw: (np.tanh(raw - y), np.ones_like(y)),
            "eval_metric": lambda y, predicted: np.abs(y - predicted).max(),
        }
        slower = [lambda progress: progress.set_params(learning_rate=1 / progress.rounds)]
        arguments = {"X": X, "y": y, "eval_set": [(X, y)], "callbacks": slower}
        problem = Problem(hornbeam.Regressor, params, arguments, X)
        assert problem.outcome(device="cuda") == problem.outcome(device="cpu")

    @pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
    def test_training_continues_on_the_other_device(self, devices):
        X, y = classed(3)
        make = functools.partial(hornbeam.Classifier, max_depth=3, subsample=0.7)
        start = make(n_estimators=2, device=devices[0]).fit(X, y)
        model = make(n_estimators=3, device=devices[1]).fit(X, y, init_model=start)
        assert saved_bytes(model) == saved_bytes(make(n_estimators=5).fit(X, y))
        *_, last = model.staged_predict_proba(X)
        assert last.tobytes() == model.predict_proba(X).tobytes()

    def test_a_model_moves_between_devices(self):
        X, y = classed(3)
        model = hornbeam.Classifier(n_estimators=3, device="cuda").fit(X, y)
        moved = pickle.loads(pickle.dumps(model)).set_params(device="cpu")
        assert moved.predict_proba(X).tobytes() == model.predict_proba(X).tobytes()
        assert model.predict_proba(X[:0]).shape == (0, 3)

    @pytest.mark.parametrize(
        ("rows", "depth"), [(100, 4), pytest.param(200_000, 14, marks=pytest.mark.large)]
    )
    def test_shap_values_have_the_same_bytes(self, rows, depth):
        X, y = classed(3, rows)
        model = hornbeam.Classifier(n_estimators=3, max_depth=depth, device="cpu").fit(X, y)
        want = model.shap_values(X)
        assert model.set_params(device="cuda").shap_values(X).tobytes() == want.tobytes()

    def test_a_card_that_is_not_there(self):
        with pytest.raises(hornbeam.DeviceError, match="99"):
            hornbeam.Regressor(device="cuda:99").fit(*wavy())


@pytest.mark.usefixtures("_cuda")
class TestProcessesWithCuda:
    @pytest.mark.parametrize("rows", [300, pytest.param(200_000, marks=pytest.mark.large)])
    def test_concurrent_fits_and_predictions(self, rows):
        X, y = classed(3, rows)
        shared = hornbeam.Classifier(n_estimators=3, max_depth=3).fit(X, y)

        def work(seed):
            size = {"max_leaves": 6} if seed % 2 else {"max_depth": 3}
            model = hornbeam.Classifier(
                n_estimators=3, subsample=0.5, random_state=seed, device=shared.device, **size
            )
            return saved_bytes(model.fit(X, y)), shared.predict_proba(X[seed:]).tobytes()

        want = list(map(work, range(8)))
        shared.set_params(device="cuda")
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(8))) == want

    def test_a_forked_child_is_refused_cuda_and_keeps_the_cpu(self):
        program = """
            import os, signal, hornbeam, problems
            X, y = problems.wavy()
            model = hornbeam.Regressor(n_estimators=2, max_depth=3, device="cuda").fit(X, y)
            want = model.predict(X)
            if os.fork() == 0:
                signal.alarm(60)
                try:
                    model.predict(X)
                except hornbeam.DeviceError as error:
                    same = (model.set_params(device="cpu").fit(X, y).predict(X) == want).all()
                    os._exit(not (same and "forked" in str(error)))
                os._exit(1)
            assert os.wait()[1] == 0
            assert (model.fit(X, y).predict(X) == want).all()
        """
        run_python(program)

    @pytest.mark.large
    @pytest.mark.parametrize(
        "endless_job",
        [
            "model.set_params(n_estimators=10**9).fit(X, -y)",
            "model.set_params(n_estimators=10**9, max_leaves=31).fit(X, -y)",
            "model.predict(np.broadcast_to(X[0], (10**8, 4)))",
        ],
    )
    def test_ctrl_c_stops_a_job_within_a_second(self, endless_job):
        program = f"""
            import os, signal, threading, time, numpy as np, hornbeam, problems
            signal.alarm(60)
            X, y = problems.wavy(30_000)
            model = hornbeam.Regressor(n_estimators=3000, learning_rate=0.001, device="cuda")
            model.fit(X, y)
            start = time.monotonic()
            try:
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
                {endless_job}
            except KeyboardInterrupt:
                assert time.monotonic() - start < 1.2
                print(model.set_params(n_estimators=2).fit(X, y).n_estimators_)
        """
        assert run_python(program) == "2"

    @pytest.mark.large
    @pytest.mark.parametrize("rounds", [1, 10**9])
    def test_the_interpreter_exits_while_a_daemon_thread_trains(self, rounds):
        program = f"""
            import threading, time, hornbeam, problems
            X, y = problems.wavy(3000)
            fit = lambda rounds: hornbeam.Regressor(n_estimators=rounds, device="cuda").fit(X, y)
            def train():
                while True:
                    fit({rounds})
            fit(1)
            threading.Thread(target=train, daemon=True).start()
            time.sleep(0.1)
        """
        run_python(program)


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
