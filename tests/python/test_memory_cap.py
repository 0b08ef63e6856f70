"""Parquet files of three times a cap on memory give the model that memory does.

RLIMIT_DATA refuses memory that no file backs. `scripts/slow_checks memory` also caps cached files.
"""

import os
import resource
import shutil

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import hornbeam
from problems import run_python, saved_bytes

CAP = 256 << 20
FILES, ROWS, COLUMNS = 8, 320_000, 40
# The limit also counts what Arrow's allocator and a thread for each core only reserve.
LEAN_LIBRARIES = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1"}


def write_file(path, random):
    X = random.random((COLUMNS, ROWS))
    town = random.integers(0, 500, ROWS)
    columns = {f"x{index}": values for index, values in enumerate(X)}
    columns["town"] = pa.DictionaryArray.from_arrays(town, [f"t{code}" for code in range(500)])
    columns["y"] = X[0] * X[1] + town % 3 + random.random(ROWS)
    parquet.write_table(pa.table(columns), path, use_dictionary=["town"], compression=None)


@pytest.mark.large
def test_parquet_files_of_three_times_the_cap_train_under_it(tmp_path, request):
    data, parameters = tmp_path / "data", {"n_estimators": 3, "n_jobs": 2, "device": "cpu"}
    data.mkdir()
    request.addfinalizer(lambda: shutil.rmtree(data))
    random = np.random.default_rng(0)
    for index in range(FILES):
        write_file(data / f"{index}.parquet", random)
    assert sum(path.stat().st_size for path in data.iterdir()) > 3 * CAP

    run_python(
        f"""
        import hornbeam
        data = hornbeam.Dataset.from_parquet("{data}", "y")
        hornbeam.Regressor(**{parameters}).fit(data).save_model("{tmp_path}/model")
        """,
        env=os.environ | LEAN_LIBRARIES,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    table = parquet.read_table(data)
    assert table.nbytes > 3 * CAP
    want = hornbeam.Regressor(**parameters).fit(table.drop_columns("y"), table["y"])
    assert (tmp_path / "model").read_bytes() == saved_bytes(want)
