"""The command line's file reader."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import os
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hornbeam._data_files.database import connect
from hornbeam._data_files.files import read_batches, read_file
from hornbeam._data_files.table import Conventions, Hints, Request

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
JSON_LINES = """{"area": 1.5, "town": "Köln", "Price": 10}
{"Price": 20.25, "town": "Bonn"}
{"area": "1200.5", "town": "K\\u00f6ln", "Price": 3e1}
{"area": 4, "town": null, "Price": 40}
"""
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and thousands": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "Swiss thousands": CLEAN.replace("1200", "1\N{RIGHT SINGLE QUOTATION MARK}200"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",Köln", ', "Köln"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n"),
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
    "accents apart from their letters": CLEAN.replace("ö", "o\N{COMBINING DIAERESIS}", 1),
    "old Mac line endings": CLEAN.replace("\n", "\r"),
    "JSON Lines": JSON_LINES,
    "JSON Lines from Windows": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "a JSON array": "[\n  " + ",\n".join(JSON_LINES.splitlines()) + "]",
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
    "column 'a' looks like numbers, but holds '12%'": "a,b\n12%,1\n0.5,2\n",
    "column 'a' mixes the units 'g' and 'kg'": "a,b\n3 kg,1\n450 g,2\n",
    "'1.234' may have decimals or thousands": "a;b\n1.234;1\n2.500;2\n12;3\n",
    "remove the repeated header": MANY_ROWS * 2,
    "not UTF-8 text: pass its --encoding": CLEAN.encode("cp1252"),
    "it is not UTF-8": (MANY_ROWS + "1,2\n" * 3000 + "1,ö\n").encode("cp1252"),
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
    "Malformed JSON": '{"a": 1}\n{"a": \n',
    "column 'b' is a struct": '{"a": 1, "b": {"c": 2}}\n',
    "looks like numbers, but holds 'very late'": MANY_ROWS + "1,2\n" * 3000 + "1,very late\n",
    "looks like dates, but holds 'soon'": "a,b\n2024-01-01,1\n2024-01-02,1\nsoon,2\n",
    "not sound LibSVM": "1 1:2\n0 2:3\n1 3:1 2:1\n",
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
        ("a;b\n1.234;0.5\n2.500;2\n", {}, [1.234, 2.5]),
        ("a,b\n1.234,1\n2.500,2\n", {}, [1.234, 2.5]),
        ("a;b\n1.234;1\n", {"expected_names": ["a", "b"]}, [1.234]),
        ("a\tb\n($5.00)\t1\n$ -\t2\n-$3\t3\n$1,200.5\t4\nNA\t5\n", {}, [-5, 0, -3, 1200.5, NAN]),
        ("a;b\n1.200.000 €;1\n2.300,5 €;2\n", {}, [1_200_000, 2300.5]),
        ("a,b\n12%,1\n3.5 %,2\n", {}, [12, 3.5]),
        ("a,b\nUSD 5,1\nUSD 0,2\n", {"missing": ["USD 0"]}, [5, NAN]),
        ("a,b\n\N{MINUS SIGN}3.5,1\n2,2\n", {}, [-3.5, 2]),
        ("a,b\n1970-01-02,1\n0000-00-00,2\n", {}, [86400, NAN]),
        ("a,b\n" + "1970-01-03,1\n,1\n1970-01-02,2\n" * 5, {}, [172800, NAN, 86400] * 5),
        ("a,b\n1,1\ntbd,2\n", {"missing": ["TBD"]}, [1, NAN]),
        ("a,b\nTRUE,1\nfalse,2\n?,3\n", {}, [1, 0, NAN]),
        ("a,b\n00:01,1\n1:00:30 PM,2\n", {"header": True}, [60, 46830]),
        ("a,b\n1970-01-01T03:00:00+02:00,1\n1970-01-01 00:01Z,2\n", {}, [3600, 60]),
        ("a;b\n1,234;1\n", {"usual": Conventions(decimal="comma")}, [1.234]),
        ("a,b\n02/01/1970,1\n", {"usual": Conventions(dates="day-first")}, [86400]),
        ("a,b\n01/31/1970,1\n", {"usual": Conventions(dates="day-first")}, [30 * 86400]),
        (parquet(a=["30", "007"]), {}, [1, 0]),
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


def test_a_late_row_settles_how_every_batch_is_read(tmp_path):
    (path := tmp_path / "data.csv").write_text("a;b\n" + "1.234;1\n" * 5000 + "1;0,5\n")
    batches = list(read_batches(path, Hints(), lambda _: [Request(0), Request(1)], 1000))
    assert [table.shape[0] for table in batches] == [500] * 10 + [1]
    assert batches[0].columns[0].values[0] == 1234


@pytest.mark.parametrize("form", ["csv", "parquet", "json"])
def test_several_threads_keep_the_rows_in_order(tmp_path, form):
    rows, path = 260_000, tmp_path / "data"  # A thread's share is 122,880.
    with duckdb.connect() as database:
        table = f"SELECT range AS a, 'k' || range % 7 AS b FROM range({rows})"
        database.execute(f"COPY ({table}) TO '{path}' (FORMAT {form})")
    requests = [Request(0), Request(1)]
    for cells in (None, 200_000):
        tables = list(read_batches(path, Hints(threads=4), lambda _: requests, cells))
        found = np.hstack([[column.values for column in table.columns] for table in tables])
        assert np.array_equal(found, [np.arange(rows), np.arange(rows) % 7])


def test_another_encoding_is_read_when_named(read):
    assert_columns(read(CLEAN.encode("cp1252"), encoding="cp1252"), CLEAN_COLUMNS)


def test_rows_that_stray_quotes_swallow_are_noted(read):
    (note,) = read('a,b\n1,"big\n2,x\n3,5"\n4,y').notes
    assert "swallowed" in note
    assert read('a,b\n1,"two\nlines"\n\n2,"x,y"\n').notes == []


def test_a_repeated_name_is_numbered(read):
    assert read("a,a,a.1\n1,2,3\n").names == ["a", "a.2", "a.1"]


@pytest.mark.parametrize("content", [CLEAN, CLEAN_PARQUET], ids=["CSV", "Parquet"])
def test_a_path_is_neither_a_glob_nor_part_of_a_query(read, content):
    read(MANY_ROWS, name="it's 1.csv")
    assert_columns(read(content, name="it's [1]*.csv"), CLEAN_COLUMNS)


def test_column_names_stay_text(read):
    names = ["it's", 'a "b"; --', "*", "rowid", "$path"]
    header = ",".join('"{}"'.format(name.replace('"', '""')) for name in names)
    assert read(f"{header}\n1,2,3,4,5\n").names == names
    assert read(parquet(**{name: [1] for name in names})).names == names
    row = {name: index for index, name in enumerate([*names, "a/b~", "0", "ROWID"])}
    assert {c.name: c.values[0] for c in read(json.dumps(row)).columns} == row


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


def dated(*cells):
    return "when,y\n" + "".join(f'"{cell}",1\n' for cell in (*cells, "NA"))


@pytest.mark.parametrize(
    ("cells", "hints"),
    [
        (["2024-02-01", "2024-01-31 15:30"], {}),
        (["01/02/2024", "31/01/2024 15:30"], {}),
        (["01.02.2024 00:00:00.000", "31.01.2024 15:30:00.000"], {}),
        (["2/1/24", "1/31/24 3:30 PM"], {}),
        (["1.2.2024", "31. 1. 2024, 15:30:00"], {}),
        (["1 February 2024", "31-JAN-24 15:30"], {}),
        (["Feb 1, 2024", "January 31, 2024 3:30:00 pm"], {}),
        (["01.02.24", "31.01.24 15:30"], {}),
        (["2024. 02. 01.", "2024年1月31日 15:30"], {}),
        (["Thursday, February 1, 2024", "2024-01-31 3:30PM"], {}),
        (["2024-02-01 01:00:00 +0100", "2024-01-31 15:30:00 UTC"], {}),
        (["02/01/2024", "2024-01-31T15:30"], {"dates": "month-first"}),
        (["24/02/01", "24-01-31 15:30"], {"dates": "year-first"}),
        (["01/02/24", "31/01/24 15:30"], {}),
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
        (["24/03/15", "24/03/16"], {}, "day or the year: pass --dates day-first or --dates year"),
        (["31/01/2024", "01/31/2024"], {}, "not all are day-first or all month-first"),
        (["31/01/2024"], {"dates": "month-first"}, "not all are month-first"),
    ],
)
def test_dates_that_may_be_read_in_two_ways_or_none(read, cells, hints, words):
    with pytest.raises(ValueError, match=words):
        read(dated(*cells), **hints)


def test_the_place_of_a_short_year_is_proved_or_noted(read):
    proved = read(dated("24/03/15", "99/03/15"))
    seconds = np.array(["2024-03-15", "1999-03-15"], "M8[s]").astype(float)
    np.testing.assert_equal(proved.columns[0].values[:2], seconds)
    assert (proved.conventions.dates, proved.notes) == ("year-first", [])
    assert "with the year last" in read(dated("24/03/15", "02/04/15")).notes[0]


def days(first, last, step="D"):
    return np.arange(first, last, dtype=f"M8[{step}]").astype("M8[D]").tolist()


def read_days(read, moments, form, *more, **hints):
    cells = [moment.strftime(form) for moment in moments]
    values = read(dated(*cells, *more), **hints).columns[0].values
    return values[:-1].astype("M8[s]").astype("M8[D]").tolist()


RECENT, MONTH_STARTS = days("2022-01-01", "2024-06-01"), days("2001-01", "2024-06", "M")
MONTH_ENDS = [start - datetime.timedelta(1) for start in MONTH_STARTS[1:]]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%-m/%-d/%y", "%d.%m.%y", "%d-%b-%y", "%-d/%-m/%y"])
@pytest.mark.parametrize("moments", [RECENT, days("2024-02-13", "2024-02-20"), MONTH_ENDS[-30:]])
def test_a_short_year_comes_last_where_nothing_speaks_against_it(read, form, moments):
    if form == "%d/%m/%y" and moments[0].day > 27:
        with pytest.raises(ValueError, match="day or the year"):
            read_days(read, moments, form)
    else:
        assert read_days(read, moments, form) == moments


@pytest.mark.parametrize("form", ["%y/%m/%d", "%y/%-m/%-d", "%y.%m.%d", "%y-%b-%d"])
def test_a_short_year_that_comes_first_is_not_misread(read, form):
    with pytest.raises(ValueError, match="--dates year-first"):
        read_days(read, [moment for moment in RECENT if moment.day > 9], form)
    assert read_days(read, RECENT, form, dates="year-first") == RECENT
    assert read_days(read, RECENT[-1:], form, usual=Conventions(dates="year-first")) == RECENT[-1:]
    if "." not in form:
        assert read_days(read, proof := days("1995-01-01", "2003-01-01"), form) == proof


def test_a_last_field_of_one_digit_is_a_day(read):
    assert read_days(read, RECENT, "%y/%-m/%-d") == RECENT


@pytest.mark.parametrize("moments", [MONTH_STARTS, MONTH_ENDS])
def test_a_monthly_series_is_not_taken_for_days_of_one_year(read, moments):
    with pytest.raises(ValueError, match="--dates year-first"):
        read_days(read, moments, "%y/%m/%d")


@pytest.mark.parametrize("form", ["%d/%m/%y", "%-d/%-m/%y"])
def test_one_slip_does_not_put_the_year_first(read, form):
    with pytest.raises(ValueError, match=r"day-first.* '31/02/24': correct"):
        read_days(read, RECENT, form, "31/02/24")
    with pytest.raises(ValueError, match="day-first dates, but holds '31/02/24'"):
        read(dated("31/02/24"), usual=Conventions(dates="day-first"))


def test_versions_are_not_dates(read):
    assert read(dated("1.2.10", "1.3.11")).columns[0].kind == "category"
