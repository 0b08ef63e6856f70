"""`hornbeam train`, `tune` and `evaluate`, against the Python API and scikit-learn's metrics."""

from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import hornbeam
from commands import FEATURES, HOUSES, write
from hornbeam.cli import searching, training
from hornbeam.cli.problem import Problem

RAW = Path(__file__).resolve().parents[3] / "shared" / "data" / "raw"
SMALL = {"n_estimators": 8, "max_depth": 4}
RANDOM = np.random.default_rng(1)
WEIGHTS = RANDOM.integers(1, 9, len(HOUSES))


def saved_predictions(X=FEATURES):
    return hornbeam.load_model("model").predict(X)


def test_the_model_is_the_one_that_python_fits_on_all_rows(run):
    text = run("train data.csv --target PRICE")
    expected = hornbeam.Regressor().fit(FEATURES, HOUSES.price).predict(FEATURES)
    assert np.array_equal(hornbeam.load_model("model.hornbeam").predict(FEATURES), expected)
    for words in (
        "datetime",
        "12 missing",
        "40 held-out rows",
        "the mean",
        "again on all 200 rows",
    ):
        assert words in text


def test_held_out_rows_are_not_learned_from(run):
    write("noise.csv", FEATURES.assign(price=RANDOM.normal(size=len(HOUSES))))
    assert run.train("noise.csv -t price --learning-rate 1")["held_out"]["scores"]["r2"] < 0
    assert run.json("evaluate model noise.csv")["scores"]["r2"] > 0.5


def test_a_large_file_is_fitted_once(run, monkeypatch):
    monkeypatch.setattr(training, "MOST_HELD_OUT_ROWS", 10)
    assert run.train()["trained_rows"] == 190
    assert run.train("data.csv -t price --refit")["trained_rows"] == 200
    assert "held_out" not in run.train("data.csv -t price --holdout 0")


def test_parameters_of_every_form_reach_the_fit(run):
    write("w.csv", HOUSES.assign(w=WEIGHTS))
    run.train(
        "w.csv -t price --weight w --objective quantile --quantile 0.1,0.9 --max-leaves none "
        "--monotone-constraints area=-1 --interaction-constraints area,town;sold --n-jobs -1"
    )
    expected = hornbeam.Regressor(
        **SMALL,
        objective="quantile",
        quantile=[0.1, 0.9],
        monotone_constraints={"area": -1},
        interaction_constraints=[["area", "town"], ["sold"]],
    ).fit(FEATURES, HOUSES.price, WEIGHTS)
    assert np.array_equal(saved_predictions(), expected.predict(FEATURES))
    found = run.json("evaluate model w.csv")["scores"]["pinball"]
    losses = [
        metrics.mean_pinball_loss(HOUSES.price, column, alpha=level, sample_weight=WEIGHTS)
        for level, column in zip([0.1, 0.9], saved_predictions().T, strict=True)
    ]
    assert found == pytest.approx(np.mean(losses))


def test_every_parameter_has_a_flag(run):
    text = run("train --help")
    names = {row.name for row in hornbeam.describe_parameters()} - {"warm_start"}
    assert [name for name in names if f"--{name.replace('_', '-')} " not in text] == []


@pytest.mark.parametrize(
    ("values", "flags", "classes"),
    [
        (["yes", "no"], "--class-weight yes=2", ["no", "yes"]),
        (["TRUE", "false"], "", [False, True]),
        (["01", "10", "1"], "", ["01", "1", "10"]),
        ([0.5, 1.5], "", ["0.5", "1.5"]),
        (["-1", "+1", "NA"], "--task classification --class-weight 1=2", [-1, 1]),
        ([3, 10.0, 8], "", [3, 8, 10]),
        ([1, 2, "3+"], "--categorical y", ["1", "2", "3+"]),
        ([3, 5, 8], "--task regression", None),
        ([3, 5, 8], "--objective poisson", None),
        (list(range(11)), "", None),
    ],
)
def test_the_task_and_classes_follow_the_target(run, values, flags, classes):
    write("y.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate(values)) * 10)
    assert run.train(f"y.csv -t y {flags}").get("classes") == classes
    assert run.json("evaluate model y.csv")["scores"].get("accuracy", 1) == 1


def test_scores_are_scikit_learns(run):
    labels = np.where(HOUSES.price + RANDOM.normal(0, 500, len(HOUSES)) > 1900, "dear", "cheap")
    write("y.csv", FEATURES.assign(label=labels, w=WEIGHTS))
    run.train("y.csv --weight w --max-depth 1")
    chances = hornbeam.load_model("model").predict_proba(FEATURES)[:, 1]
    found, weighted = run.json("evaluate model y.csv"), {"sample_weight": WEIGHTS}
    assert found["scores"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, saved_predictions(), **weighted),
            "log_loss": metrics.log_loss(labels, chances, **weighted),
            "auc": metrics.roc_auc_score(labels, chances, **weighted),
        }
    )
    share = np.average(labels == "dear", weights=WEIGHTS)
    assert found["baseline"]["accuracy"] == pytest.approx(max(share, 1 - share))

    valid = run.train("data.csv -t price --valid data.csv")["held_out"]["scores"]
    pair = HOUSES.price, saved_predictions()
    expected = [metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score]
    assert list(valid.values()) == pytest.approx([metric(*pair) for metric in expected])


def test_ranking_keeps_queries_whole(run):
    queries, relevance = [f"q{i % 10}" for i in range(200)], (HOUSES.price // 1000).astype(int)
    write("r.csv", FEATURES.assign(search=queries, label=relevance))
    held_out = run.train("r.csv --query search")["held_out"]
    assert held_out["rows"] == 40
    assert held_out["scores"]["ndcg"] > held_out["baseline"]["ndcg"] + 0.1
    expected = hornbeam.Ranker(**SMALL).fit(FEATURES, relevance, qid=queries)
    assert np.array_equal(saved_predictions(), expected.predict(FEATURES))
    found = run.json("evaluate model r.csv")["scores"]["ndcg"]
    assert found == expected.score(FEATURES, relevance, qid=queries)
    assert run.json("tune r.csv --query search --try n-estimators=1,5 --max-depth 2")["trials"]


def test_what_was_skipped_or_looks_wrong_is_said(run):
    frame = HOUSES.assign(row=range(200), key=[f"k{i}" for i in range(200)], blank=None)
    frame["load"] = [f"{kilos}kg" for kilos in WEIGHTS]
    frame["seen"] = [f"{day}. März 2024" for day in WEIGHTS]
    frame = frame.assign(tax=frame.price / 5, price=frame.price.where(frame.row != 3))
    total = f",Summe,,,{frame.price.sum():.0f},200,all,,,,"
    write("odd.csv", f"House prices\n{frame.to_csv(index=False)}{',' * 10}\n{total}\n")
    notes = " ".join(run.train("odd.csv -t price --n-estimators 60")["notes"])
    for words in (
        "Skipped line 1 as a title",
        "Empty rows skipped: 1",
        "target is missing: 1",
        "'row' looks like a row id",
        "'load' is read as categories, as it holds '1kg'",
        "'1. März 2024': if those are dates",
        "Left out the last row",
        "Left out 'key'",
        "Left out 'blank'",
        "'tax' all but gives the target away",
    ):
        assert words in notes
    assert run.train()["notes"] == []


@pytest.mark.parametrize(("header", "target"), [(True, "price"), (False, "column5")])
def test_separators_that_end_every_line_make_no_last_column(run, header, target):
    write("y.csv", HOUSES.to_csv(index=False, header=header).replace("\n", ",,\n"))
    assert run.train("y.csv -t last")["target"] == target


def test_early_stopping_and_continuing(run):
    stopping = "--n-estimators 500 --learning-rate 1 --early-stopping-rounds 2 --eval-metric mae"
    assert run.train(f"data.csv -t price {stopping}")["rounds"] < 50
    run.train()
    run("train data.csv --init-model model --n-estimators 5 -o longer")
    expected = hornbeam.Regressor(n_estimators=13, max_depth=4).fit(FEATURES, HOUSES.price)
    found = hornbeam.load_model("longer").predict(FEATURES)
    assert np.array_equal(found, expected.predict(FEATURES))


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("mape", metrics.mean_absolute_percentage_error),
        ("pinball", metrics.mean_pinball_loss),
        ("poisson_deviance", metrics.mean_poisson_deviance),
        ("gamma_deviance", metrics.mean_gamma_deviance),
        ("log_loss", metrics.log_loss),
        ("error", metrics.zero_one_loss),
        ("auc", metrics.roc_auc_score),
    ],
)
def test_a_search_scores_as_scikit_learn_does(run, name, reference):
    X, is_class = HOUSES[["area"]], name in ("log_loss", "error", "auc")
    y = HOUSES.price > HOUSES.price.median() if is_class else abs(HOUSES.price) + 1
    write("y.csv", X.assign(target=y, w=WEIGHTS))
    line = f"y.csv --weight w --holdout 0 --max-depth 2 --n-estimators 5 --eval-metric {name}"
    trials = run.json(f"tune {line} --validation-fraction 0.2 --try learning-rate=0.3")["trials"]
    classes = np.array([False, True]) if is_class else None
    problem = Problem("classification" if is_class else "regression", X, y.to_numpy() + 0)
    model = problem.estimator(max_depth=2, n_estimators=5, learning_rate=0.3)
    model.set_params(validation_fraction=0.2, eval_metric=name)
    expected = []
    for learned, tested in searching._splits(problem._replace(classes=classes), 3, 0):
        model.fit(X.iloc[learned], y[learned], sample_weight=WEIGHTS[learned])
        rows = X.iloc[tested]
        found = (
            model.predict_proba(rows)[:, 1] if name in ("log_loss", "auc") else model.predict(rows)
        )
        expected.append(reference(y[tested], found, sample_weight=WEIGHTS[tested]))
    (score,) = (trial["score"] for trial in trials if trial["parameters"])
    assert score == pytest.approx(np.mean(expected))


def test_a_search_saves_its_best_setting(run):
    write("y.csv", FEATURES.assign(label=["lone", *HOUSES.price[1:] // 2000], w=WEIGHTS))
    line = "y.csv --categorical label --weight w -o model --max-depth 2"
    found = run.json(f"tune {line} --try learning-rate=1e-5,0.3 --try n-estimators=1,9")
    losses = [trial["score"] for trial in found["trials"]]
    assert (len(losses), losses) == (5, sorted(losses))
    assert found["trials"][-1]["parameters"] == {"learning_rate": 1e-5, "n_estimators": 1}
    parameters = hornbeam.load_model("model").get_params()
    assert found["best_parameters"].items() <= parameters.items()
    by_auc = run.json("tune data.csv -t garden --n-estimators 9 --trials 2 --eval-metric auc")
    scores = [trial["score"] for trial in by_auc["trials"]]
    assert scores == sorted(scores, reverse=True)
    assert min(scores) > 0.5
    assert "Best: " in run("tune data.csv -t price --trials 2 --n-estimators 5")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("data.csv", "pass --target, with one of 'area', 'town'"),
        ("data.csv -t cost", "no column 'cost' among 'area'"),
        ("absent.csv -t price", "absent.csv: No such file"),
        ("data.csv -t town --task regression", "'town' must hold numbers"),
        ("data.csv -t sold", "holds dates"),
        ("data.csv -t price --task ranking", "needs --query"),
        ("data.csv -t price --task classification", "too many"),
        ("data.csv -t price --ignore price", "given to two flags"),
        ("data.csv -t price --weight area", "with none missing"),
        ("data.csv -t price --class-weight balanced", "does not apply to regression"),
        ("data.csv -t price --max-depth 0", "--max-depth must be"),
        ("data.csv -t price --max_depth 3", "did you mean --max-depth?"),
        ("data.csv -t price --holdout 0 --eval-metric mae", "needs held-out rows"),
        ("data.csv -t price --plot a.gif", "ends in .png"),
        ("data.csv -t price -o data.csv", "it is an input"),
        ("data.csv -t price --checkpoint-path data.csv", "it is an input"),
        ("data.csv -t price -o test.csv", "where the model goes"),
        ("data.csv -t town --objective multiclass", '"softmax", "auto"; got "multiclass"'),
        ("data.csv -t price --holdout 20%", "such as 0.2"),
        ("data.csv -t price --encoding ansi-ish", "not a text encoding"),
        ("data.csv -t price --monotone-constraints -1,0", "write --monotone-constraints=VALUE"),
        ("data.csv -t price -o absent/model", "cannot write"),
    ],
)
def test_refusals(run, line, cause):
    run.refuses(f"train {line}", cause)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("adult.data", "-t last"),
        ("agaricus.txt.test", ""),
        ("higgs.tsv", "-t first"),
        ("mq2008.txt", ""),
        ("winequality-red.csv", "-t quality"),
    ],
)
def test_published_files(run, name, flags):
    path = RAW / name
    if not path.exists():
        pytest.skip("the shared data is absent")
    found = run.train(f"{path} {flags}")
    metric = "ndcg" if found["task"] == "ranking" else "accuracy"
    assert found["held_out"]["scores"][metric] > found["held_out"]["baseline"][metric]
    assert len(run.rows(f"predict model {path}")) == found["rows"]
