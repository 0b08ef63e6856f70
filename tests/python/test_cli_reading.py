"""The command line's file reader, and the problem that it poses."""

import bz2
import datetime
import gzip
import io
import lzma
import os
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hornbeam._data_files.files import connect, read_file
from hornbeam._data_files.table import Hints
from hornbeam.cli.problem import pose_problem

CLEAN = "area,town,Price\n1.5,Köln,10\n,Bonn,20.25\n1200.5,Köln,30\n4,,40\n"
SEMICOLONS = CLEAN.replace(",", ";")
NAN = np.nan
CLEAN_COLUMNS = [
    ("area", "number", [1.5, NAN, 1200.5, 4], ()),
    ("town", "category", [1, 0, 1, NAN], ("Bonn", "Köln")),
    ("Price", "number", [10, 20.25, 30, 40], ()),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **hints):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, Hints(**hints))

    return read


def assert_columns(table, expected):
    found = [(c.name, c.kind, c.values.tolist(), c.categories) for c in table.columns]
    np.testing.assert_equal(found, expected)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


CLEAN_PARQUET = parquet(
    area=[1.5, None, 1200.5, 4], town=["Köln", "Bonn", "Köln", None], Price=[10, 20.25, 30, 40]
)
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and thousands": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",Köln", ', "Köln"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "mixed line endings": CLEAN.replace("\n", "\r\n", 2).removesuffix("\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "House prices\n\n" + CLEAN,
    "title with a comma": "House prices, 2024\n" + SEMICOLONS,
    "padded titles": "House prices,,\nby town,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "question mark": CLEAN.replace("\n,", "\n ?,"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(table=CLEAN),
    "Parquet": CLEAN_PARQUET,
    "Parquet of text": parquet(
        area=["1,5", "NA", "1200,5", "4"],
        town=["Köln", "Bonn", "Köln", None],
        Price=[10, 20.25, 30, 40],
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_table(read, variant):
    assert_columns(read(VARIANTS[variant]), CLEAN_COLUMNS)


MANY_ROWS = "a,b\n" + "1,2\n" * 300
REFUSALS = {
    "column 'area' looks like numbers, but holds 'tbd'": CLEAN.replace("\n,", "\ntbd,"),
    "column 'b' looks like numbers, but holds 'late'": MANY_ROWS + "1,late\n",
    "column 'a' looks like numbers, but holds '12%'": "a,b\n12%,1\n13%,2\n",
    "column 'a' looks like numbers, but holds '3 kg'": "a,b\n3 kg,1\n4.5 kg,2\n",
    "holds 'unknown'": "a,b\n1.5,1\n2.5,2\n" + "unknown,3\n" * 9,
    "mixes decimal marks": "a;b\n1,5;1\n2.5;2\n",
    "'1,234' may have decimals or thousands: pass --decimal": "a;b\n1,234;1\n2,500;2\n",
    "line 303 has 3 field": "Title\n" + MANY_ROWS + "1,2,3\n",
    "line 302 has 1 field": MANY_ROWS + "1\n1,2\n",
    "line 1 has 2 field": "1,2\n1,2,3\n4,5,6\n",
    "line 2 has 2 field": "\nx,y\n1,2,3\n4,5,6\n",
    "line 302 has a stray or unclosed quote": MANY_ROWS + '1,"2\n3,4\n',
    "line 1 may be a header or data": "7,oops,3\n1,2,3\n4,5,6\n",
    "line 1 may be a title, a header or data": "Bonn,,\nKöln,2,3\nUlm,5,6\n",
    "it is empty": "\n\n",
    "a header but no rows": "a,b\n",
    "no comma, semicolon, tab or": "1 2\n3 4\n",
    "it is JSON": '{"a": 1, "b": 2}\n',
    "it is not CSV": b"\x89PNG\0\0",
    "cannot be decompressed": gzip.compress(CLEAN.encode())[:-12],
    "archive of 2 files": zipped(train=CLEAN, test=CLEAN),
    "it is a spreadsheet": zipped(mimetype="", content=""),
    "column 'a' is a list": parquet(a=[[1], [2]]),
    "No magic bytes": CLEAN_PARQUET[:-20],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_cannot_be_read_for_sure_is_refused_with_the_cause(read, cause):
    with pytest.raises(ValueError, match=f"data.csv: .*{cause}"):
        read(REFUSALS[cause])


@pytest.mark.parametrize(
    ("content", "hints", "values"),
    [
        ("a;b\n1,234;1\n2,500;2\n", {"decimal": "comma"}, [1.234, 2.5]),
        ("a;b\n1,234;1\n2,500;2\n", {"decimal": "point"}, [1234, 2500]),
        ("a;b\n1.234;0,5\n2.500;2\n", {}, [1234, 2500]),
        ("a;b\n1.234;1\n2.500;2\n", {}, [1.234, 2.5]),
        ("a,b\n1,1\ntbd,2\n", {"missing": ["TBD"]}, [1, NAN]),
        ("a,b\n7,1\ntbd,2\n", {"categorical": ["A"]}, [0, 1]),
        ("a,b\n1,1\n-999,2\n", {"missing": ["-999"]}, [1, NAN]),
        ("a,b\n1_2,1\n3_4,2\n", {"header": True}, [0, 1]),
        ("a,b\nNA,1\nDE,2\n", {}, [1, 0]),
        ("a,b\n1970-01-02,1\nNA,2\n", {}, [86400, NAN]),
        ("1,5;2,5\n3,5;4,5\n", {}, [1.5, 3.5]),
        ("?,2\n3,4\n", {}, [NAN, 3]),
        ("0,1,2\n5,6,7\n", {}, [5]),
        ("0,1,2\n5,6,7\n", {"header": False}, [0, 5]),
        ("id,2019,2020\n5,6,7\n", {}, [5]),
        ("7,oops,3\n1,2,3\n", {"header": True}, [1]),
        ("Bonn,,\nUlm,2,3\nUlm,5,6\n", {"header": False}, [0, 1, 1]),
        (",a\n0,5\n1,6\n", {}, [0, 1]),
        ('a,"two\nlines"\n1,"x,\ny"\n2,z\n', {}, [1, 2]),
        ("a,b\n#1,5\n#2,6\n", {}, [0, 1]),
        (parquet(a=[datetime.date(1970, 1, 2)]), {}, [86400]),
        (parquet(a=[True, None]), {}, [1, NAN]),
    ],
)
def test_the_first_column_is_read_as_meant(read, content, hints, values):
    np.testing.assert_equal(read(content, **hints).columns[0].values, values)


def test_skipped_lines_and_rows_are_reported(read):
    problem = pose_problem(read("House prices\n" + CLEAN), "area", None)
    assert "Skipped line 1 as a title: 'House prices'." in problem.notes
    assert "Rows left out because their target is missing: 1." in problem.notes
    np.testing.assert_equal(problem.features, [[1, 10], [1, 30], [NAN, 40]])
    assert problem.categorical == (0,)


@pytest.mark.parametrize("content", [CLEAN, CLEAN_PARQUET], ids=["CSV", "Parquet"])
def test_a_path_is_neither_a_glob_nor_part_of_a_query(read, content):
    read(MANY_ROWS, name="it's 1.csv")
    assert_columns(read(content, name="it's [1]*.csv"), CLEAN_COLUMNS)


def test_column_names_stay_text(read):
    names = ["it's", 'a "b"; --', "*", "rowid", "$path"]
    header = ",".join('"{}"'.format(name.replace('"', '""')) for name in names)
    assert read(f"{header}\n1,2,3,4,5\n").names == names
    assert read(parquet(**{name: [1] for name in names})).names == names


def test_a_pipe_is_read_whole():
    source, sink = os.pipe()
    os.write(sink, CLEAN.encode())
    os.close(sink)
    with open(source):
        assert_columns(read_file(Path(f"/dev/fd/{source}"), Hints()), CLEAN_COLUMNS)


def test_the_database_is_confined_to_its_folder(tmp_path):
    (tmp_path / "outside.csv").write_text(CLEAN)
    (tmp_path / "folder").mkdir()
    with connect(tmp_path / "folder") as database:
        for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
            assert database.execute("SELECT current_setting(?)", [setting]).fetchone() == (False,)
        with pytest.raises(duckdb.PermissionException):
            database.execute("FROM read_csv(?)", [str(tmp_path / "outside.csv")])


@pytest.mark.parametrize("target", ["Price", "price", " PRICE", "3"])
def test_the_target_is_found_in_any_case_or_by_position(read, target):
    assert pose_problem(read(CLEAN), target, None).targets.tolist() == [10, 20.25, 30, 40]


@pytest.mark.parametrize(
    ("values", "asked", "task"),
    [
        (["yes", "no", "yes"], None, "classification"),
        ([0.5, 1.5, 0.5], None, "classification"),
        ([3, 5, 8], None, "classification"),
        ([3, 5, 8], "regression", "regression"),
        ([3, 5, 8.5], None, "regression"),
        ([3, 5, 8.5], "classification", "classification"),
        (range(11), None, "regression"),
    ],
)
def test_the_task_is_inferred_unless_given(read, values, asked, task):
    problem = pose_problem(read("x,y\n" + "".join(f"1,{y}\n" for y in values)), "y", asked)
    assert type(problem.fit(n_estimators=1)).__name__[:7].lower() == task[:7]


@pytest.mark.parametrize(
    ("content", "target", "task", "cause"),
    [
        (CLEAN, None, None, "pass --target, with one of 'area', 'town', 'Price'"),
        (CLEAN, "cost", None, "no column 'cost' among 'area'"),
        ("1,2\n3,4\n", "cost", None, "seems to have no header"),
        ("ab,AB\n1,2\n", "Ab", None, "names columns 1 and 2"),
        (CLEAN, "town", "regression", "regression needs numbers"),
        (CLEAN, "Price", "ranking", "qid"),
        (MANY_ROWS, "b", None, "nothing to learn"),
        ("1 1:2\n0 2:3\n", "label", None, "leave out --target"),
    ],
)
def test_an_unusable_target_is_refused(read, content, target, task, cause):
    with pytest.raises(ValueError, match=cause):
        pose_problem(read(content), target, task)


def test_libsvm_with_queries_is_a_ranking(read):
    problem = pose_problem(read("2 qid:7 1:0.5 3:2 # a, b\n0 qid:7 2:1\n"), None, None)
    assert (problem.task, problem.queries.tolist()) == ("ranking", [7, 7])
    assert problem.features.toarray().tolist() == [[0.5, 0, 2], [0, 1, 0]]


def dated(*cells):
    return "when,y\n" + "".join(f'"{cell}",1\n' for cell in (*cells, "NA"))


@pytest.mark.parametrize(
    ("cells", "hints"),
    [
        (["2024-02-01", "2024-01-31 15:30"], {}),
        (["01/02/2024", "31/01/2024 15:30"], {}),
        (["2/1/24", "1/31/24 3:30 PM"], {}),
        (["1.2.2024", "31. 1. 2024, 15:30:00"], {}),
        (["1 February 2024", "31-JAN-24 15:30"], {}),
        (["Feb 1, 2024", "January 31, 2024 3:30:00 pm"], {}),
        (["02/01/2024", "2024-01-31T15:30"], {"dates": "month-first"}),
    ],
)
def test_dates_in_any_spelling(read, cells, hints):
    seconds = np.array(["2024-02-01", "2024-01-31T15:30"], "M8[s]").astype(float).tolist()
    when = read(dated(*cells), **hints).columns[0]
    np.testing.assert_equal((when.kind, when.values), ("datetime", [*seconds, NAN]))


@pytest.mark.parametrize(
    ("cells", "hints", "words"),
    [
        (["01/02/2024", "03/04/2024"], {}, "--dates day-first"),
        (["31/01/2024", "01/31/2024"], {}, "not all are day-first or all month-first"),
        (["31/01/2024"], {"dates": "month-first"}, "not all are month-first"),
    ],
)
def test_dates_that_may_be_read_in_two_ways_or_none(read, cells, hints, words):
    with pytest.raises(ValueError, match=words):
        read(dated(*cells), **hints)


def test_versions_are_not_dates(read):
    assert read(dated("1.2.10", "1.3.11")).columns[0].kind == "category"
