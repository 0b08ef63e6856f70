"""scripts/check_layers.py, on a small tree under the project's own table of layers."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

ALLOWED = {
    "src/base/file.h": "#include <unistd.h>\n#include <vector>",
    "src/data/table.h": '#include "base/file.h"',
    "src/cpu/grower.h": '#include "data/table.h"  // No _mm_add_ps here.',
    "src/cpu/simd/vectors.h": "#include <immintrin.h>\n__m256 lanes;",
    "src/cuda/stream.h": "#include <cuda_runtime.h>",
    "src/api/hornbeam.h": '#include "cpu/grower.h"\n#include "cuda/stream.h"',
    "bindings/module.cpp": '#include <nanobind/nanobind.h>\n#include "api/hornbeam.h"',
    "python/hornbeam/cli/train.py": "from hornbeam._data_files import files\nhornbeam.__version__",
    "python/hornbeam/xgboost/core.py": "from hornbeam.compat import _plan\nimport hornbeam._core",
}
# Each file's text, and a part of what must be said about it.
PLANTED = {
    "src/math/upward.h": ('#include "base/file.h"', "may not include src/base/file.h"),
    "src/model/excepted.h": ('#include "data/table.h"', "may not include src/data/table.h"),
    "src/train/relative.cpp": ('#include "../cpu/grower.h"', "may not include src/cpu/grower.h"),
    "src/cuda/angled.cu": ("#include <cpu/grower.h>", "may not include src/cpu/grower.h"),
    "bindings/past_api.cpp": ('#include "cpu/grower.h"', "may not include src/cpu/grower.h"),
    "src/api/card.cpp": ("#include <cuda_runtime.h>", "belongs in src/cuda"),
    "src/cpu/vector.cpp": ("#  include <immintrin.h>", "belongs in src/cpu/simd"),
    "src/cpu/intrinsic.h": ("auto sum = _mm256_add_ps(a, b);", "belongs in src/cpu/simd"),
    "src/api/python.cpp": ("#include <Python.h>", "belongs in bindings"),
    "src/data/mapped.cpp": ("#include <sys/mman.h>", "belongs in src/base"),
    "src/unlisted/new.h": ("", "no row"),
    "python/hornbeam/_late.py": ("def f():\n from hornbeam.compat import _plan", "hornbeam.compat"),
    "python/hornbeam/_relative.py": ("from . import xgboost", "hornbeam.xgboost"),
    "python/hornbeam/lightgbm/other.py": ("import hornbeam.xgboost.core", "hornbeam.xgboost"),
    "python/hornbeam/cli/engine.py": ("from hornbeam import _core", "private hornbeam._core"),
    "python/hornbeam/cli/reach.py": ("hornbeam._core.train()", "private hornbeam._core"),
}


def check(root, files):
    (root / "docs").mkdir()
    shutil.copy(ROOT / "docs/architecture.md", root / "docs")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    return subprocess.run(command, capture_output=True, text=True)


def test_what_the_layers_allow_passes(tmp_path):
    result = check(tmp_path, ALLOWED)
    assert (result.returncode, result.stderr) == (0, "")


def test_each_planted_violation_is_named(tmp_path):
    result = check(tmp_path, ALLOWED | {name: text for name, (text, _) in PLANTED.items()})
    found = dict(line.split(":", 1) for line in result.stderr.splitlines())
    assert result.returncode == 1
    assert found.keys() == PLANTED.keys()
    for name, (_, complaint) in PLANTED.items():
        assert complaint in found[name]
