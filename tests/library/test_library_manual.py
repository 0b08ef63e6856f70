"""Builds and runs the C++ and C examples of the manual."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

import hornbeam

ROOT = Path(__file__).parents[2]
# What the examples take for granted.
CPP_NAMES = """
const int64_t rows = 200, rows2 = 100, columns = 2, unix_nanoseconds = 1'700'000'000'000'000'000;
std::vector<double> X, y;
for (int i = 0; i < rows; ++i) X.insert(X.end(), {i % 7 * 1.0, i * 0.5}), y.push_back(i % 7 > 3);
const std::vector X2(X.begin(), X.begin() + rows2 * columns), y2(y.begin(), y.begin() + rows2);
const std::vector row{6.0, 1.0};
"""
C_NAMES = "const double row[] = {6, 1};\nconst int64_t columns = 2;\n"


def run_examples(language, compiler, headers, names, folder):
    page = (ROOT / "docs/library.md").read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    body = "".join(f"{{\n{block}}}\n" for block in blocks)
    include = re.compile(r"^#include .*\n", re.MULTILINE)
    source, library = folder / f"manual.{language}", Path(os.environ["HORNBEAM_LIBRARY"])
    includes = "".join([*include.findall(body), *(f"#include <{name}>\n" for name in headers)])
    source.write_text(f"{includes}int main() {{\n{names}{include.sub('', body)}}}\n")
    flags = [f"-I{ROOT / 'include'}", library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run([*compiler, source, *flags, "-o", folder / "manual"], check=True)
    done = subprocess.run([folder / "manual"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_examples_run(tmp_path):
    trips = {
        "city": ["Oslo", "Bergen"] * 20,
        "postcode": [5003, 150] * 20,
        "departs": np.arange(40).astype("datetime64[D]"),
    }
    model = hornbeam.Classifier(n_estimators=3, categorical_features=["postcode"])
    model.fit(trips, ["late", "on time"] * 20).save_model(tmp_path / "trips.hornbeam")
    run_examples("cpp", ["c++", "-std=c++20"], ["cmath"], CPP_NAMES, tmp_path)
    run_examples("c", ["cc"], ["stdio.h"], C_NAMES, tmp_path)
