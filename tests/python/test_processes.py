"""Imports, threads, fork, signals and memory. Most of these need an interpreter of their own."""

import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hornbeam
from hornbeam import _core
from problems import classed, run_python, saved_bytes, wavy


def test_arrays_need_no_heavy_import(tmp_path):
    program = f"""
        import hornbeam, problems
        X, y = problems.classed(3)
        hornbeam.Ranker(n_estimators=2).fit(X, y, qid=y % 2)
        for model in (hornbeam.Classifier(), hornbeam.Regressor()):
            repr(model.fit(X, y, y + 1, eval_set=[(X, y)]))
            model.save_model({str(tmp_path / "model")!r})
            hornbeam.load_model({str(tmp_path / "model")!r}).predict(X)
        heavy = {{"narwhals", "numpy.ma", "pandas", "scipy", "sklearn", "tqdm"}}
        print(sorted(sys.modules.keys() & heavy))
    """
    assert run_python(program) == "[]"


def test_loading_a_model_imports_no_package_but_numpy(tmp_path):
    X = {"town": ["a", "b"] * 5, "day": np.arange(10).astype("M8[D]")}
    hornbeam.Classifier(n_estimators=2).fit(X, X["town"]).save_model(tmp_path / "model")
    program = f"""
        before = set(sys.modules)
        import hornbeam
        hornbeam.load_model({str(tmp_path / "model")!r})._repr_html_()
        new = sys.modules.keys() - before
        print(sorted({{name.split(".")[0] for name in new}} - sys.stdlib_module_names))
        print(sorted(new & {{"hornbeam.cli", "hornbeam.compat", "numpy.ma", "numpy.random"}}))
    """
    assert run_python(program).splitlines() == ["['hornbeam', 'numpy']", "[]"]


@pytest.mark.timed
def test_importing_and_loading_take_under_a_fifth_of_a_second(tmp_path):
    hornbeam.Regressor(n_estimators=1000).fit(*wavy(5000)).save_model(tmp_path / "model")
    program = f"""
        import time
        began = time.perf_counter()
        import hornbeam
        hornbeam.load_model({str(tmp_path / "model")!r})
        print(time.perf_counter() - began)
    """
    assert min(float(run_python(program)) for _ in range(5)) < 0.2


def test_the_extension_exports_only_its_entry_point():
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", _core.__file__]
    assert subprocess.check_output(command, text=True).split() == ["PyInit__core"]


def test_concurrent_predictions():
    X, y = classed(3, 20_000)
    model = hornbeam.Classifier(n_estimators=10, n_jobs=2).fit(X, y)
    want = model.predict_proba(X)
    starts = range(0, len(X), 500)
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda start: model.predict_proba(X[start:]), starts)
        for start, got in zip(starts, results, strict=True):
            assert np.array_equal(got, want[start:])


def test_concurrent_fits():
    X, y = wavy(20_000)

    def fit(seed):
        model = hornbeam.Regressor(n_estimators=5, subsample=0.5, random_state=seed, n_jobs=2)
        return saved_bytes(model.fit(X, y))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(8))) == list(map(fit, range(8)))


def test_predicting_while_another_thread_refits():
    X, y = classed(3)
    targets = [y, y % 2 + 10]
    model = hornbeam.Classifier(n_estimators=5)
    answers = [model.fit(X, target).predict(X).tolist() for target in targets]
    refits = threading.Thread(target=lambda: [model.fit(X, target) for target in targets * 40])
    refits.start()
    while refits.is_alive():
        assert model.predict(X).tolist() in answers


@pytest.mark.parametrize("while_fitting", [False, True])
def test_a_forked_child_can_fit_and_predict(while_fitting):
    program = f"""
        import os, signal, threading, hornbeam, problems
        X, y = problems.wavy(30_000)
        fit = lambda rounds: hornbeam.Regressor(n_estimators=rounds, n_jobs=3).fit(X, y)
        model = fit(3)
        want = model.predict(X)
        if {while_fitting}:
            threading.Thread(target=fit, args=[10**9], daemon=True).start()
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(not ((model.predict(X) == want) & (fit(3).predict(X) == want)).all())
            assert os.wait()[1] == 0
        assert (fit(3).predict(X) == want).all()
    """
    run_python(program)


def test_ctrl_c_keeps_the_finished_rounds():
    program = """
        import os, signal, threading, numpy as np, hornbeam, problems
        signal.alarm(100)
        X, y = problems.noisy(3000)
        model = hornbeam.Regressor(n_estimators=10**9, learning_rate=0.001, n_jobs=2)
        try:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            model.fit(X, y)
        except KeyboardInterrupt:
            model.set_params(n_estimators=model.n_estimators_ + 2, warm_start=True)
            resumed = problems.saved_bytes(model.fit(X, y))
            print(resumed == problems.saved_bytes(model.set_params(warm_start=False).fit(X, y)))
    """
    assert run_python(program) == "True"


def test_ctrl_c_stops_a_prediction():
    """The signal comes from a Python thread, which can run only if the job releases the GIL."""
    program = """
        import os, signal, threading, numpy as np, hornbeam, problems
        signal.alarm(60)
        X, y = problems.wavy(3000)
        model = hornbeam.Regressor(n_estimators=3000, learning_rate=0.001, n_jobs=2).fit(X, y)
        before = problems.saved_bytes(model)
        try:
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            model.predict(np.broadcast_to(X[0], (10**8, 4)))
        except KeyboardInterrupt:
            assert problems.saved_bytes(model) == before
            print(model.set_params(n_estimators=2).fit(X, y).n_estimators_)
    """
    assert run_python(program) == "2"


@pytest.mark.parametrize("rounds", [1, 10**9])
def test_the_interpreter_exits_while_a_daemon_thread_trains(rounds):
    program = f"""
        import threading, time, hornbeam, problems
        X, y = problems.wavy(3000)
        def train():
            while True:
                hornbeam.Regressor(n_estimators={rounds}, n_jobs=2).fit(X, y)
        class SlowToDestroy:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        sys.slow = SlowToDestroy()
        threading.Thread(target=train, daemon=True).start()
        time.sleep(0.1)
    """
    run_python(program)


def test_fits_and_failures_leave_nothing_behind():
    program = """
        import contextlib, os, hornbeam, problems
        def usage_after(fits):
            for _ in range(fits):
                X, y = problems.wavy(30_000)
                model = hornbeam.Regressor(n_estimators=2, n_jobs=3).fit(X, y, eval_set=[(X, y)])
                model.predict(X)
                with contextlib.suppress(ValueError):
                    model.fit(X, y, -abs(y))
            with open("/proc/self/statm") as statm:
                resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return resident, len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))
        before, after = usage_after(10), usage_after(100)
        assert after[0] - before[0] < 8e6 and after[1:] == before[1:], (before, after)
    """
    run_python(program)


def test_running_out_of_memory():
    program = """
        import numpy as np, hornbeam, problems
        y = np.arange(10**6) % 60_000
        model = hornbeam.Classifier(n_estimators=1, n_jobs=2).fit(*problems.classed(2))
        problems.cap_memory(2**30)
        try:
            model.fit(y[:, None], y)
        except MemoryError as error:
            print(error, model.n_features_in_)
    """
    assert re.fullmatch(r"out of memory: could not get \d+ MiB more 4", run_python(program))
