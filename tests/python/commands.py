"""Runs the `hornbeam` command in this process, and has a small table for it."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd

from hornbeam.cli import main


def houses(rows=200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "area": random.uniform(30, 2000, rows).round(2),
            "town": random.choice(["Köln", "Bonn", "New York, NY", "NA"], rows),
            "sold": pd.to_datetime(random.integers(19358, 19958, rows), unit="D"),
            "garden": random.random(rows) < 0.5,
        }
    )
    signal = frame.area + 900 * (frame.town == "Bonn") + 500 * frame.garden
    frame["price"] = (signal + 60 * frame.sold.dt.month + random.normal(0, 50, rows)).round(1)
    frame.loc[::17, "area"] = np.nan
    return frame


HOUSES = houses()
FEATURES = HOUSES.drop(columns="price")


def read_rows(text, **keywords):
    return pd.read_csv(io.StringIO(text), engine="pyarrow" if not keywords else "c", **keywords)


class Command:
    def __init__(self, capsys):
        self._capsys = capsys
        self.err = ""

    def _run(self, line, *more):
        try:
            status = main([*line.split(), *more])
        except SystemExit as error:
            status = error.code
        out, self.err = self._capsys.readouterr()
        return status, out

    def __call__(self, line, *more):
        status, out = self._run(line, *more)
        assert status == 0, self.err
        return out

    def json(self, line, *more):
        return json.loads(self(line, *more, "--json"))

    def rows(self, line, **keywords):
        return read_rows(self(line), **keywords)

    def train(self, line="data.csv -t price", *more):
        return self.json(f"train --n-estimators 8 --max-depth 4 -o model {line}", *more)

    def refuses(self, line, cause):
        status, _ = self._run(line)
        assert status
        assert self.err.startswith("hornbeam: ")
        assert self.err.count("\n") == 1
        assert cause in self.err


def write(name, content):
    if isinstance(content, str):
        Path(name).write_text(content)
    else:
        content.to_csv(name, index=False)
