"""Each job runs in a forked child under ever higher caps on its address space, until it fits."""

import ctypes
import os
import resource
import signal
import traceback
import warnings

import numpy as np
import pytest

import hornbeam
from problems import address_space, run_python, saved_bytes

MEBIBYTE = 1 << 20


def jobs_of(model, X, y, path):
    def search():
        grid = {"max_depth": [2, 3]}
        return hornbeam.GridSearchCV(model, grid, cv=2, refit=False).fit(X, y).cv_results_

    return {
        "fit": lambda: model.fit(X, y).predict_proba(X[:9]),
        "predict": lambda: model.predict_proba(X),
        "shap": lambda: model.shap_values(X[:500]),
        "save": lambda: model.save_model(path),
        "load": lambda: hornbeam.load_model(path).predict_proba(X[:9]),
        "search": lambda: search()["mean_test_score"],
    }


def use_up_free_memory():
    """Or the job would live on what the allocator has kept, whatever the cap."""
    allocate = ctypes.CDLL(None).malloc
    allocate.restype = ctypes.c_void_p
    while allocate(1 << 13):
        pass


def fits_in(room, job, check):
    """`check` gets the job's result, once the cap is lifted."""
    if os.fork() == 0:
        signal.alarm(60)
        before = resource.getrlimit(resource.RLIMIT_AS)
        status, used = 2, address_space()
        try:
            try:
                resource.setrlimit(resource.RLIMIT_AS, (used, before[1]))
                use_up_free_memory()
                resource.setrlimit(resource.RLIMIT_AS, (used + room, before[1]))
                result, has_run_out = job(), False
            except MemoryError:
                has_run_out = True
            finally:
                resource.setrlimit(resource.RLIMIT_AS, before)
            check(None if has_run_out else [result])
            status = int(has_run_out)
        except BaseException:
            traceback.print_exc()
        os._exit(status)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    assert status in (0, 1), f"exit status {status} with {room} bytes to spare"
    return status == 0


def sweep(threads, path, growth):
    rng = np.random.default_rng(0)
    X = np.c_[rng.permutation(4000) // 2, rng.normal(size=(4000, 5))]
    y = np.digitize(X[:, 1] + X[:, 2], [-1, 1])
    model = hornbeam.Classifier(n_estimators=2, categorical_features=0, n_jobs=threads).fit(X, y)
    earlier, chances = saved_bytes(model), model.predict_proba(X[:9])
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    for name, job in jobs_of(model, X, y, path).items():
        expected = job()

        def check(outcome, expected=expected):
            assert outcome is None or np.array_equal(outcome[0], expected)
            assert np.array_equal(model.predict_proba(X[:9]), chances)
            assert saved_bytes(model) == earlier

        room = 0
        while not fits_in(room, job, check):
            room += min(int(8192 + growth * room), int(4 * growth * MEBIBYTE))
        assert room > 0, f"{name} never ran out"


@pytest.mark.parametrize("threads", [1, 3])
def test_running_out_is_a_memory_error_that_harms_nothing(tmp_path, threads):
    arguments = threads, str(tmp_path / "model"), 0.5
    run_python(f"import test_out_of_memory; test_out_of_memory.sweep{arguments}")
