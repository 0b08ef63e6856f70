"""A kill or a full disk leaves the old file whole. A limit on file size stands in for both: with
its signal ignored a write fails, and otherwise the process dies on the spot at the chosen byte."""

import functools
import os
import resource
import signal
from pathlib import Path

import hornbeam
import hornbeam.lightgbm as lgb
import hornbeam.xgboost as xgb
from problems import run_python, wavy


def writers():
    """By the name of the file."""
    X, y = wavy()
    quiet = {"verbose": -1}
    folds = lgb.cv(quiet, lgb.Dataset(X, y), 2, nfold=2, stratified=False, return_cvbooster=True)
    checkpointed = functools.partial(hornbeam.Regressor, n_estimators=9, checkpoint_interval=9)

    def pickled_checkpoint(path):
        keep = xgb.callback.TrainingCheckPoint(path.parent, as_pickle=True, interval=1)
        xgb.train({}, xgb.DMatrix(X, y), 2, callbacks=[keep])

    return {
        "model": hornbeam.Regressor(n_estimators=9).fit(X, y).save_model,
        "checkpoint": lambda path: checkpointed(checkpoint_path=path).fit(X, y),
        "xgboost.json": xgb.train({}, xgb.DMatrix(X, y), 3).save_model,
        "dmatrix": xgb.DMatrix(X, y).save_binary,
        "model_1.pkl": pickled_checkpoint,
        "lightgbm.txt": lgb.train(quiet, lgb.Dataset(X, y), 3).save_model,
        "folds.json": folds["cvbooster"].save_model,
    }


def status_of(write, path, limit, handler):
    if os.fork() == 0:
        signal.signal(signal.SIGXFSZ, handler)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        try:
            write(path)
        except Exception as error:
            os._exit(3 if "File too large" in str(error) else 4)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.wait()[1])


def interrupt_every_writer(folder):
    for name, write in writers().items():
        path = Path(folder, name, name)
        path.parent.mkdir()
        write(path)
        size = path.stat().st_size
        path.write_text("old")
        for handler, status in ((signal.SIG_IGN, 3), (signal.SIG_DFL, -signal.SIGXFSZ)):
            assert os.listdir(path.parent) == [name]
            for limit in (0, size // 2, size - 1):
                assert status_of(write, path, limit, handler) == status, (name, limit, handler)
                assert path.read_text() == "old", name
        assert status_of(write, path, 2 * size, signal.SIG_DFL) == 0, name
        assert path.stat().st_size == size, name


def test_a_full_disk_or_a_kill_at_any_byte(tmp_path):
    run_python(
        f"import test_interrupted_saves as own; own.interrupt_every_writer({str(tmp_path)!r})"
    )


def test_a_kill_at_any_moment_leaves_a_checkpoint_that_continues(tmp_path):
    program = f"""
        import os, signal, time, hornbeam, problems
        X, y = problems.wavy()
        path = {str(tmp_path / "model")!r}
        fit = lambda rounds, **more: hornbeam.Regressor(n_estimators=rounds, **more).fit(X, y)
        for trial in range(12):
            fit(1).save_model(path)
            before = os.stat(path).st_size
            if (child := os.fork()) == 0:
                signal.alarm(60)
                fit(10**6, checkpoint_path=path, checkpoint_interval=1)
            while os.stat(path).st_size == before:
                time.sleep(1e-4)
            time.sleep(trial * 3e-4)
            os.kill(child, signal.SIGKILL)
            assert os.wait()[1] == signal.SIGKILL
            model = hornbeam.load_model(path)
            rounds = model.n_estimators_ + 1
            model.set_params(n_estimators=rounds, warm_start=True).fit(X, y)
            assert (model.predict(X) == fit(rounds).predict(X)).all()
    """
    run_python(program)
