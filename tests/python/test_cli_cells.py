"""The reader's C++, against Python's own float, csv and datetime."""

import csv
import datetime
import io
import json
import math
import random
import re
import time
import timeit
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import load_svmlight_file

from hornbeam import _core
from hornbeam._data_files import files, libsvm, sources, survey
from hornbeam._data_files.files import read_batches, read_file
from hornbeam._data_files.spellings import Speller
from hornbeam._data_files.table import Hints, Request


def test_numbers_have_the_bits_that_float_gives():
    draw = random.Random(0)
    cells = [
        "1e999",
        "-1e-999",
        "5e-324",
        "-0",
        "9007199254740993",
        "1e23",
        "0e99999999999",
        "-inf",
    ]
    for _ in range(20_000):
        whole, part = (str(draw.getrandbits(draw.randrange(1, 80))) for _ in range(2))
        power = draw.choice(["", "", f"e{draw.randint(-30, 30)}", f"E{draw.randint(-400, 400):+}"])
        body = draw.choice([whole, f"{whole}.{part}", f".0{part}", f"{whole}.", f"0.{part}"])
        cells.append(draw.choice(["", "-", "+"]) + body + power)
    expected = np.array(list(map(float, cells))).tobytes()
    assert Speller(()).read(cells)[1].tobytes() == expected
    commas = [cell.replace(".", ",") for cell in cells]
    assert Speller(()).read(commas, "comma")[1].tobytes() == expected


def test_long_numbers_near_halfway_between_doubles_round_once():
    draw, cells = random.Random(0), []
    for _ in range(5000):
        low = draw.uniform(1, 10) * 10 ** draw.randrange(17)
        halfway = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
        cells += [repr(low), f"{halfway:.19g}", f"{halfway:.18e}"]
    assert Speller(()).read(cells)[1].tolist() == list(map(float, cells))


def test_spaces_around_a_cell_change_nothing():
    draw = random.Random(0)
    marks = ["", "", ".", ",", "-", "/", ":", "é"]

    def digits():
        return "".join(draw.choices("0019", k=draw.choice([0, 1, 2, 3, 3, 4, 8, 9, 16, 17])))

    cells = [draw.choice(marks) + digits() + draw.choice(marks) + digits() for _ in range(20_000)]
    engine = Speller(["-1", "9,9"]).engine
    for mark in ".,":
        bare, spaced = engine.read(cells, mark), engine.read([f" {c} " for c in cells], mark)
        assert [each.tobytes() for each in bare] == [each.tobytes() for each in spaced]


def test_utf8_is_what_python_decodes(tmp_path):
    draw, path = random.Random(0), tmp_path / "data"
    leads = b"\x80\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xf8"
    for _ in range(600):
        tail = draw.choices(b"x\x80\x8f\x90\x9f\xa0\xbf", k=draw.randrange(4))
        content = b"a," * draw.randrange(9) + bytes([draw.choice(leads), *tail])
        path.write_bytes(content)
        index = _core.TextIndex(bytes(path), 0, ",", 2, 0, False, 3, 1)
        assert index.is_utf8 == (content.decode(errors="ignore").encode() == content)


@pytest.mark.parametrize("stretch", [1, 5, 1000])
def test_titles_counts_and_faults_are_the_same_in_any_stretches(tmp_path, monkeypatch, stretch):
    monkeypatch.setattr(sources, "_MOST_STRETCH_BYTES", stretch)
    content = 'A 5" title\r\n\r\na,b\r\n' + '1,"x,\n2,""y"\r\n,\r\n\r\n' * 300
    (path := tmp_path / "data").write_text(content, newline="")
    table = read_file(path, Hints())
    assert (table.shape, table.empty_rows) == ((300, 2), 300)
    assert table.columns[1].categories == ('x,\n2,"y',)
    assert "line breaks: 300." in table.notes[0]
    for fault, cause in [(b'3,"z"z\n4,"', "line 1204 has a stray"), (b"3,\xe9", "not UTF-8")]:
        path.write_bytes(content.encode() + fault)
        with pytest.raises(ValueError, match=cause):
            read_file(path, Hints())


SPELLINGS = {
    "whole": ["0", "-7", "1e5", "1 234", "12'345", "Infinity", "-007"],
    "padded": ["007", "00"],
    "point": ["1.5", ".5", "5.", "0.123", "1234.567", "1,234.5", "1,234,567", "1.2345"],
    "comma": ["1,5", ",5", "0,123", "1234,567", "1.234,5", "1.234.567"],
    "unsure point": ["1.234", "-999.000", "1 234.567"],
    "unsure comma": ["1,234", "+12,000"],
    "date": ["2024-02-29", "2024/2/9 1:05", "2024-01-01 10:00 Europe/Berlin"],
    "missing": ["NA", "NaN", "#N/A", "-", "\N{EM DASH}"],
    "word": [
        "1_2",
        "0x10",
        "1e",
        "e5",
        "1.2.3",
        "2023-02-29",
        "2024-01-01T10",
        "2024-01-01 1:00 ish",
    ],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling):
    assert set(Speller(()).spell(SPELLINGS[spelling])) == {spelling}


def test_iso_dates_are_datetimes():
    draw, moments = random.Random(0), []
    for _ in range(2000):
        zone = datetime.timezone(datetime.timedelta(minutes=draw.randint(-800, 800)))
        moments.append(datetime.datetime.fromtimestamp(draw.uniform(-4e9, 4e9), zone))
    cells = [moment.isoformat(draw.choice("T ")) for moment in moments]
    assert Speller(()).read(cells)[1].tolist() == [moment.timestamp() for moment in moments]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("piece", [1, 7, 1 << 20])
def test_cells_are_those_written_wherever_a_piece_ends(tmp_path, monkeypatch, ending, piece):
    monkeypatch.setattr(sources, "_MOST_STRETCH_BYTES", piece)
    draw = random.Random(piece)
    rows = [
        [str(row), *("".join(draw.choices('ab,"\n\r é', k=draw.randrange(5))) for _ in "ab")]
        for row in range(200 if piece < 100 else 20_000)
    ]
    lines = []
    for row in [["n", "a", "b"], *rows]:
        csv.writer(line := io.StringIO(), quoting=draw.choice([0, 1])).writerow(row)
        lines.append(line.getvalue()[:-2])
    (path := tmp_path / "data").write_bytes(ending.join(lines).encode())
    requests = [Request(position, "text") for position in range(3)]
    for cells in (None, len(rows)):
        tables = read_batches(path, Hints(header=True), lambda _: requests, cells)
        found = np.hstack([[column.values for column in table.columns] for table in tables])
        assert found.T.tolist() == rows
    content = ending.join([*lines, "1,2", "3"])
    path.write_bytes(content.encode())
    with pytest.raises(ValueError, match=f"line {len(content.splitlines()) - 1} has 2 field"):
        read_file(path, Hints(header=True))


def test_empty_fields_beyond_the_last_column_are_padding(tmp_path):
    (path := tmp_path / "data").write_text("a,b\n1,2\n3,4,,\n5,6\n")
    assert read_file(path, Hints()).columns[1].values.tolist() == [2, 4, 6]


@pytest.mark.parametrize("held", [0, 10_000])
def test_a_late_block_can_change_a_columns_kind_or_order(tmp_path, monkeypatch, held):
    monkeypatch.setattr(files, "_MOST_HELD_CELLS", held)
    monkeypatch.setattr(survey, "_MOST_HASHES", 16)
    rows = [f"u{row},v{row % 300},{row % 2},01/02/2024,{row}" for row in range(599)]
    (path := tmp_path / "data").write_text("\n".join(["a,b,c,d,e", *rows, "u,v,$5,01/31/2024,599"]))
    for cells in (None, 400):
        first, *_ = tables = list(
            read_batches(path, Hints(), lambda _: list(map(Request, range(5))), cells)
        )
        assert [column.kind for column in first.columns[:4]] == [
            "id",
            "category",
            "number",
            "datetime",
        ]
        assert (first.columns[2].unit, first.conventions.dates) == ("$", "month-first")
        assert np.hstack([each.columns[4].values for each in tables]).tolist() == [*range(600)]


def test_libsvm_is_what_scikit_learn_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(libsvm, "_CHARACTERS_PER_BATCH", 400_000)
    draw, lines = random.Random(0), []
    odd = ["0", "+1", "-.5", "7.", "1E5", "1e999", "-1e-999", "nan", "-inf"]
    for row in range(6000):
        indices = sorted(draw.sample(range(500), draw.randrange(15)))
        entries = [f"{i}:{draw.choice([*odd, *[draw.gauss(0, 9)] * 9])}" for i in indices]
        fields = [draw.choice(["+1", "-1", "0.25"]), f"qid:{row // 9}", *entries]
        lines.append(draw.choice([" ", "\t", "  "]).join(fields) + draw.choice(["", " ", " # 1:é"]))
        lines += draw.choice([[], [], [""], ["# a note"]])
    (path := tmp_path / "data").write_text("\r\n".join(lines), newline="")
    matrix, targets, ids = load_svmlight_file(str(path), zero_based=True, query_id=True)
    table = read_file(path, Hints())
    assert table.features.shape == matrix.shape
    for part in ("data", "indices", "indptr"):
        np.testing.assert_equal(getattr(table.features, part), getattr(matrix, part))
    np.testing.assert_equal((table.targets, table.queries), (targets, ids))
    batches = list(read_batches(path, Hints(), None, 1))
    assert len(batches) > 1
    np.testing.assert_equal(np.hstack([each.features.data for each in batches]), matrix.data)
    path.write_text("\n".join([*lines, "1 qid:1 4:1 4:2"]))
    with pytest.raises(ValueError, match=f"line {len(lines) + 1}, '4:2' is out of order"):
        read_file(path, Hints())


BAD_FIELDS = ["3", "3:", ":1", "-3:1", "3:1,5", "3:+-1", "2147483648:1", "qid:x"]


@pytest.mark.parametrize("field", BAD_FIELDS)
def test_a_bad_libsvm_field_is_named(tmp_path, field):
    (path := tmp_path / "data").write_text(f"1 1:2\n0 2:3\n1 {field}\n")
    with pytest.raises(ValueError, match=re.escape(f"line 3, {field!r} is")):
        read_file(path, Hints())


@pytest.mark.timed
@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_time_grows_with_the_width_and_no_faster(tmp_path, form):
    def seconds(width):
        row = {f"x{i}": [0.5, "word", "2024-01-31"][i % 3] for i in range(width)}
        path = tmp_path / str(width)
        if form == "parquet":
            pq.write_table(pa.Table.from_pylist([row] * 100), path)
        elif form == "json":
            path.write_text(f"{json.dumps(row)}\n" * 100)
        else:
            path.write_text(",".join(row) + f"\n{','.join(map(str, row.values()))}" * 100)
        assert read_file(path, Hints()).shape == (100, width)
        # timeit keeps out the collection of earlier tests' objects.
        timer = timeit.Timer(lambda: read_file(path, Hints()), timer=time.process_time)
        return min(timer.repeat(2, 1))

    assert seconds(4800) < 16 * seconds(600)
