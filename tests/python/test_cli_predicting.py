"""`hornbeam predict`, `explain`, `convert` and `info`."""

import datetime
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import hornbeam
from commands import FEATURES, HOUSES, write
from hornbeam.cli import explaining, matching, sample
from hornbeam.cli.row_output import RowWriter


@pytest.fixture
def model(run):
    run.train()
    return hornbeam.load_model("model")


def predictions(run, line):
    return run.rows(f"predict model {line}").prediction.to_numpy()


FORMS = {
    "reordered, with extras": lambda: write("new", HOUSES.assign(x="?").iloc[:, ::-1]),
    "upper case": lambda: write("new", FEATURES.rename(columns=str.upper)),
    "European": lambda: FEATURES.to_csv("new", sep=";", decimal=",", date_format="%d.%m.%Y"),
    "no header": lambda: HOUSES.to_csv("new", index=False, header=False),
    "no header or target": lambda: FEATURES.to_csv("new", index=False, header=False),
    "JSON Lines": lambda: HOUSES.to_json("new", orient="records", lines=True, date_format="iso"),
    "Parquet": lambda: HOUSES.assign(nested=[[1]] * 200).to_parquet("new"),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_pythons_bits_in_order(run, model, form, monkeypatch):
    monkeypatch.setattr(matching, "CELLS_PER_BATCH", 800)
    FORMS[form]()
    assert np.array_equal(predictions(run, "new"), model.predict(FEATURES))


def test_one_row_is_read_as_the_training_file_was(run):
    frame = pd.DataFrame({"zip": ["007", "7", "x7", "1e3"] * 25, "n": [-999, 1, 2, 3, 4] * 20})
    frame["day"] = pd.date_range("2024-01-01", periods=100)
    frame["y"] = frame.index + 50.5 * (frame.zip == "007") + 70 * (frame.n < 0)
    frame.to_csv("t.csv", index=False, date_format="%d/%m/%Y")
    run.train("t.csv -t y --categorical zip --missing -999")
    write("one.csv", "zip,n,day\n007,-999,01/04/2024\n")
    row = {"zip": "007", "n": None, "day": datetime.date(2024, 4, 1)}
    assert predictions(run, "one.csv") == hornbeam.load_model("model").predict(row)
    assert "day-first, as in training" in run.err
    write("one.csv", "zip,n,day\n07,,\n")
    predictions(run, "one.csv")
    assert "did not see, such as '07'" in run.err


def test_units_are_read_and_must_be_those_of_training(run):
    def dressed(area, rate):
        return HOUSES.assign(area=HOUSES.area.map(area.format, "ignore"), rate=rate)

    rates = (HOUSES.price // 100).astype(int)
    frame = dressed("${:,.2f}", rates.astype(str) + "%")
    write("t.csv", frame.assign(price=HOUSES.price.map("{} €".format)))
    run.train("t.csv -t price")
    X = FEATURES.assign(rate=rates)
    expected = hornbeam.Regressor(n_estimators=8, max_depth=4).fit(X, HOUSES.price).predict(X)
    assert np.array_equal(predictions(run, "t.csv"), expected)
    write("bare.csv", X)
    assert np.array_equal(predictions(run, "bare.csv"), expected)
    assert "12 is taken for 12%" in run.err
    write("new.csv", dressed("£{}", rates))
    run.refuses("predict model new.csv", "'area' is in '£', but in training it was in '$'")
    run.train("bare.csv -t garden")
    run.refuses("predict model t.csv", "'rate' is in '%', but in training it was bare numbers")


def test_numbers_are_written_as_python_writes_them():
    random = np.random.default_rng(0)
    ends = [0.0, -0.0, np.inf, np.nan, *2.0 ** np.arange(-1074, 1024)]
    values = np.array([*ends, *random.random(999), *random.integers(0, 2**62, 999).view(float)])
    RowWriter(file := io.BytesIO(), ".csv", False).write([("x", values), ("y", -values)])
    assert file.getvalue().decode().split()[1:] == [f"{x},{-x}" for x in values.tolist()]


def test_a_model_from_python_keeps_its_kinds(run):
    frame = FEATURES.assign(
        town=" " + HOUSES.town,
        code=np.where(HOUSES.price > 2500, 2**60 + 1, 2**60),
        wait=pd.to_timedelta(HOUSES.price // 500, "h"),
        hour=[datetime.time(int(price // 300)) for price in HOUSES.price],
    )
    model = hornbeam.Regressor(n_estimators=30, colsample_bynode=0.2, categorical_features="code")
    model.fit(frame, HOUSES.price).save_model("model")
    assert model.feature_importances_.all()
    write("new.csv", frame.assign(price=HOUSES.price))
    frame.assign(wait=frame.wait.astype(str)).to_parquet("new.parquet")
    for name in ("new.csv", "new.parquet"):
        assert np.array_equal(predictions(run, name), model.predict(frame))
    found = run.json("evaluate model new.csv")["scores"]["r2"]
    assert found == pytest.approx(model.score(frame, HOUSES.price))


def test_a_model_without_names_goes_by_position(run):
    X = HOUSES[["area"]].fillna(0)
    model = hornbeam.Regressor(n_estimators=5).fit(X.to_numpy(), HOUSES.price)
    model.save_model("model")
    write("one.csv", X)
    assert np.array_equal(predictions(run, "one.csv"), model.predict(X.to_numpy()))
    run.refuses("predict model data.csv", "pass the others to --ignore")
    assert len(predictions(run, "data.csv --ignore 2,3,4,5")) == 200


@pytest.mark.parametrize("cell", ["1", "true", "$1"])
def test_a_matrix_holds_its_columns_however_each_was_read(run, cell):
    X = np.random.default_rng(0).integers(0, 2, (300, 4))
    X[-1] = 1
    model = hornbeam.Regressor(n_estimators=5).fit(X, X @ [1, 2, 4, 8])
    model.save_model("model")
    rows = [",".join(map(str, row)) for row in X[:-1]]
    write("new", "\n".join(["a,b,c,d", *rows, f"1,{cell},1,1"]))
    assert np.array_equal(predictions(run, "new"), model.predict(X))


def test_a_lone_columns_commas_are_not_separators(run):
    run.train("data.csv -t price --ignore town,sold,garden")
    write("one.csv", "area\n1500,5\n40,25\n")
    expected = hornbeam.load_model("model").predict({"area": [1500.5, 40.25]})
    assert np.array_equal(predictions(run, "one.csv"), expected)


def test_libsvm_indices_do_not_depend_on_the_file(run):
    X = sparse.random(200, 6, density=0.5, random_state=0, format="csr")
    dump_svmlight_file(X, X[:, 1].toarray().ravel() > 0.4, "t.svm")
    run.train("t.svm")
    write("new.svm", "0 1:0.9\n0 2:0.9 40:1\n0\n0\n0\n")
    assert predictions(run, "new.svm").tolist() == [1, 0, 0, 0, 0]
    hornbeam.Classifier(n_estimators=9).fit(X, X[:, 1].toarray().ravel() > 0.4).save_model("model")
    write("new.svm", "0 2:0.9 6:1\n")
    run.refuses("predict model new.svm", "--first-index 1")
    assert predictions(run, "new.svm --first-index 1").tolist() == [True]


def test_ids_and_labels_stay_text(run):
    ids = ["007", "1e5", "-3", "=1+1", "@x", 'a,"b"\nc', "", " NA"] * 5
    write("t.csv", pd.DataFrame({"=id": ids, "x": [0, 1] * 20, "label": ["=A1", "<5"] * 20}))
    run.train("t.csv --ignore =id")
    line, as_text = "predict model t.csv --id =id", {"dtype": str, "keep_default_na": False}
    found = run.rows(f"{line} --probabilities", **as_text)
    assert list(found) == ["'=id", "prediction", "probability_<5", "probability_=A1"]
    assert found["'=id"][:8].tolist() == [*ids[:3], "'=1+1", "'@x", *ids[5:8]]
    assert found.prediction[:2].tolist() == ["'=A1", "<5"]
    chances = hornbeam.load_model("model").predict_proba({"x": 1})
    assert found.iloc[1, 2:].map(float).tolist() == chances[0].tolist()
    assert run.rows(f"{line} --verbatim", **as_text)["=id"].tolist() == ids
    assert [json.loads(row)["=id"] for row in run(f"{line} --json").splitlines()] == ids


@pytest.mark.parametrize("case", ["classes", "tied chances", "several labels"])
def test_probabilities_leave_the_prediction_as_it_is(run, case):
    X, is_dear = HOUSES[["area"]], (HOUSES.price > HOUSES.price.median()).to_numpy()
    y = {"classes": HOUSES.town, "tied chances": is_dear}.get(case, np.c_[is_dear, ~is_dear])
    rate = 1e-20 if case == "tied chances" else 0.3
    model = hornbeam.Classifier(n_estimators=3, learning_rate=rate).fit(X, y)
    model.save_model("model")
    found = run.rows("predict model data.csv --probabilities", keep_default_na=False)
    predicted = found.filter(like="prediction").to_numpy().squeeze()
    assert predicted.tolist() == model.predict(X).tolist()


def test_empty_rows_are_counted_or_kept(run, model):
    write("new.csv", "area,town,sold,garden\n1,,,\n,,,\n2,,,\n")
    found = run.json("predict model new.csv -o out.tsv")
    assert (found["rows"], found["notes"]) == (2, ["Empty rows skipped: 1."])
    assert len(predictions(run, "new.csv --keep-empty-rows")) == 3


def test_intervals(run, model):
    run.refuses("predict model data.csv --interval 0.9", "--no-refit")
    run.train("data.csv -t price --no-refit")
    expected = hornbeam.load_model("model").predict_interval(FEATURES, 0.8)
    found = run.rows("predict model data.csv --interval 0.8")
    assert np.array_equal(found[["low", "high"]], expected)


def test_an_output_replaces_only_a_whole_file_and_no_input(run, model):
    write("out.csv", "older")
    write("bad.csv", Path("data.csv").read_text() + "wide,Bonn,,,\n")
    run.refuses("predict model bad.csv -o out.csv", "'area' must hold numbers, but holds 'wide'")
    write("short.csv", FEATURES.drop(columns="town"))
    run.refuses("predict model short.csv -o out.csv", "the model needs: 'town'")
    run.refuses("predict model data.csv -o out.csv --probabilities", "only for a classification")
    assert Path("out.csv").read_text() == "older"
    Path("soft").symlink_to("data.csv")
    Path("hard").hardlink_to("model")
    for link in ("soft", "hard"):
        run.refuses(f"predict model data.csv -o {link}", "it is an input")
    Path("link").symlink_to("out.csv")
    run("predict model data.csv -o link")
    assert len(pd.read_csv("out.csv")) == 200
    assert not list(Path().glob(".*"))


def test_a_summary_is_the_same_however_its_values_are_held(run, model, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 150)
    sampled = run.json("explain model data.csv -o shap.csv")["mean_abs_shap"]
    monkeypatch.setattr(explaining, "CELLS_PER_BATCH", 300)
    monkeypatch.setattr(explaining, "_MOST_DENSE_VALUES", 0)
    assert run.json("explain model data.csv")["mean_abs_shap"] == pytest.approx(sampled)
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 200)
    whole = run.json("explain model data.csv")["mean_abs_shap"]
    assert whole != pytest.approx(sampled)
    monkeypatch.setattr(explaining, "CELLS_PER_BATCH", 10_000)
    monkeypatch.setattr(explaining, "_MOST_DENSE_VALUES", 10_000)
    assert run.json("explain model data.csv -o shap.csv")["mean_abs_shap"] == pytest.approx(whole)


def test_explanations_are_pythons(run, model, monkeypatch):
    monkeypatch.setattr(explaining, "CELLS_PER_BATCH", 300)
    values, names = model.shap_values(FEATURES), list(FEATURES)
    summary = run.json("explain model data.csv -o shap.csv")["mean_abs_shap"]
    assert [summary.get(name, 0) for name in names] == pytest.approx(abs(values).mean(0)[:-1])
    assert np.array_equal(np.loadtxt("shap.csv", delimiter=",", skiprows=1), values)
    row = run.json("explain model data.csv --row 123")["shap_values"]
    assert [row.get(name, 0) for name in names] == values[122, :-1].tolist()
    along = run.json("explain model data.csv --feature town")["average"]["prediction"]
    assert along == pytest.approx(model.partial_dependence(FEATURES, "town").average)
    assert run.json("explain model")["gain"]["area"] == model.feature_importances_[0]
    leaves = [node for node in run.json("explain model --tree 1")["nodes"] if node["is_leaf"]]
    assert sum(leaf["rows"] for leaf in leaves) == 200
    run.refuses("explain model data.csv --row 201", "the file has 200")
    run.refuses("explain model --feature area", "needs a data file")


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("train data.csv -t price --n-estimators 3", "Learning curves"),
        ("explain model", "Feature importance"),
        ("explain model --tree 2", "Tree 2"),
        ("explain model data.csv", "SHAP"),
        ("explain model data.csv --feature sold", "sold"),
    ],
)
def test_pictures(run, model, line, title):
    run(f"{line} --plot p.svg")
    assert title in Path("p.svg").read_text()


@pytest.mark.parametrize("name", ["m.json", "m.ubj", "m.txt", "m --to lightgbm"])
def test_a_converted_model_predicts_the_same(run, name):
    floors = {"top floor": 10**6 * (HOUSES.price // 1000).astype(int)}
    write("data.csv", HOUSES.drop(columns="sold").assign(**floors))
    run.train("data.csv -t price --categorical last")
    run(f"convert model {name}")
    run(f"convert {name.split()[0]} back.hornbeam")
    expected = predictions(run, "data.csv")
    for path in (name.split()[0], "back.hornbeam"):
        assert run.rows(f"predict {path} data.csv").prediction.tolist() == pytest.approx(expected)


def test_the_peers_read_what_convert_writes(run):
    import lightgbm
    import xgboost

    X = sparse.random(200, 6, density=0.5, random_state=0, format="csr", dtype=np.float32)
    dump_svmlight_file(X, X @ np.arange(6), "t.svm")
    run.train("t.svm")
    expected = pytest.approx(predictions(run, "t.svm"), rel=1e-5)
    for name in ("m.json", "m.ubj", "m.txt"):
        run(f"convert model {name}")
    assert json.loads(Path("m.json").read_text())["learner"]
    assert xgboost.Booster(model_file="m.ubj").predict(xgboost.DMatrix(X)) == expected
    assert lightgbm.Booster(model_file="m.txt").predict(X) == expected
    run.refuses("convert model m.bin", "pass --to")
    run.refuses("convert model m.txt --float32", "only for ONNX")
    run.refuses("convert m.txt m.txt", "it is an input")
    runtime = pytest.importorskip("onnxruntime")
    run("convert model m.onnx --float32")
    assert runtime.InferenceSession("m.onnx").run(None, {"X": X.toarray()})[0].ravel() == expected


def test_info(run, model, device):
    machine = run.json("info")
    assert machine["instruction_set"] == hornbeam.instruction_set()
    if machine["gpus"]:
        hornbeam.Regressor(n_estimators=1, device=machine["gpus"][0]).fit(FEATURES, HOUSES.price)
    else:
        run.refuses("train data.csv -t price --device cuda", machine["gpu_problem"][:20])
    assert run.json("info model")["features"]["sold"] == "datetime"
    run.refuses("info data.csv", "data.csv")


def test_metadata_comes_back_and_is_checked(run, model):
    model.save_model("other", {"note": [1, "é"]})
    assert hornbeam.load_model("other").metadata_ == {"note": [1, "é"]}
    model.save_model("other", {"command": {"dates": "'; --"}})
    run.refuses("predict other data.csv", "damaged")


@pytest.mark.parametrize("name", ["m.json", "m.txt"])
def test_another_librarys_categories_are_shown_by_name(run, name):
    run.train("data.csv -t price --ignore sold,area")
    run(f"convert model {name}")
    assert "(0 rows)" not in run(f"explain {name} --tree 0 --plot tree.svg")
    assert "town is Bonn" in Path("tree.svg").read_text()
    found = run.json(f"explain {name} data.csv --feature town --plot town.svg")
    assert found["grid"][np.argmax(found["average"]["prediction"])] == "Bonn"
    assert "Bonn (" in Path("town.svg").read_text()
