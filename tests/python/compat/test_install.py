import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, sys
import beside
import lightgbm.sklearn, xgboost
from xgboost.sklearn import XGBRegressor

def names(_):
    import lightgbm, xgboost.callback
    return xgboost.__name__, lightgbm.__name__

if __name__ == "__main__":
    assert XGBRegressor is xgboost.XGBRegressor
    assert lightgbm.sklearn.LGBMRegressor is lightgbm.LGBMRegressor
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(*pool.apply(names, [0]), *sys.argv[1:])
    sys.exit(3)
"""


def python(*arguments, cwd=None):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=120)


@pytest.mark.parametrize("as_module", [False, True])
def test_a_program_and_its_workers_get_the_drop_ins(tmp_path, as_module):
    (tmp_path / "job.py").write_text(SCRIPT)
    (tmp_path / "beside.py").touch()
    program, cwd = (["-m", "job"], tmp_path) if as_module else ([tmp_path / "job.py"], None)
    done = python("-m", "hornbeam.compat", *program, "-m", "--help", cwd=cwd)
    assert done.stdout.split() == ["hornbeam.xgboost", "hornbeam.lightgbm", "-m", "--help"], done
    assert done.returncode == 3


def test_a_missing_script_is_named():
    done = python("-m", "hornbeam.compat", "nowhere.py")
    assert done.returncode == 2
    assert "there is no file nowhere.py" in done.stderr


def test_importing_changes_nothing_and_installing_too_late_is_refused():
    pytest.importorskip("xgboost")
    code = """
import sys, hornbeam.compat, hornbeam.lightgbm, hornbeam.xgboost
assert not {"xgboost", "lightgbm"} & sys.modules.keys()
import xgboost
print(xgboost.__name__)
hornbeam.compat.install()
"""
    done = python("-c", code)
    assert done.stdout.split() == ["xgboost"]
    assert "xgboost has been imported already" in done.stderr
