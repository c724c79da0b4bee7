import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import careo

QUICK = ("--model", "linear", "--folds", 3, "--no-findings", "--jobs", 1, "--json")


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 60
    return pd.DataFrame(
        {
            "id": range(n),
            "size, cm": rng.normal(size=n).round(2),
            "rooms": rng.integers(1, 5, n),
            "clinic": np.arange(n) % 12,
            "day": pd.date_range("2024-01-01", periods=n).strftime("%d/%m/%Y"),
            "Churn": rng.choice(["no", "yes", "maybe"], n),
        }
    )


@pytest.fixture
def file(table, tmp_path):
    table.to_csv(tmp_path / "clients.csv", index=False, sep=";", decimal=",")
    return tmp_path / "clients.csv"


def test_options_give_what_the_python_arguments_give(cli, file):
    options = ("--target", "churn", "--classes", "no,yes", "--positive", "No", "--group", "clinic", "--weight", "rooms")
    outcome = cli("compare", file, *options, "--drop", "id,day", "--metric", "f1", "--seed", 3, *QUICK)
    arguments = {"classes": ["no", "yes"], "positive": "no", "groups": "clinic", "sample_weight": "rooms"}
    arguments |= {"drop": ["id", "day"], "metrics": "f1", "random_state": 3, "cv": 3, "findings": False}
    assert (
        json.loads(outcome.out)["models"]
        == careo.compare("linear", careo.read_table(file), "Churn", **arguments).to_dict()["models"]
    )
    assert (
        outcome.err == "Read clients.csv: 60 rows, 6 columns; semicolons, decimal commas, dates with the day first.\n"
    )


def test_check_shows_roles_plan_and_cost_and_fits_nothing(cli, file, monkeypatch):
    monkeypatch.setattr("sklearn.pipeline.Pipeline.fit", None)
    options = ("--target", "Churn", "--categorical", "clinic", "--model", "knn:k=1,3", "--folds", 4)
    shown = json.loads(cli("check", file, *options, "--json").out)
    assert [column["role"] for column in shown["columns"]] == ["identifier", "number", "number", "category", "date"]
    assert (shown["task"], shown["rows"], shown["splits"], shown["fits"]) == ("classification", 60, 4, 8)
    for lang, cost in (("en", "Cost in fits: 8"), ("es", "Costo en ajustes: 8")):
        text = cli("check", file, *options, "--time", "day", "--gap", 2, "--lang", lang).out
        assert cost in text and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    "options", [("--features", "size, cm", "--features", "id,rooms"), ("--features", "Size, cm,id, rooms")]
)
def test_a_name_may_hold_a_comma(cli, file, options):
    shown = json.loads(cli("check", file, "--target", "Churn", *options, "--json").out)
    assert [(c["name"], c["role"]) for c in shown["columns"]] == [
        (name, "number") for name in ("size, cm", "id", "rooms")
    ]


def test_standard_input_with_no_header(cli, table, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.to_csv(index=False, header=False).encode())))
    outcome = cli("compare", "-", "--target", 1, *QUICK)
    assert json.loads(outcome.out)["task"] == "regression" and "no header" in outcome.err


def test_a_holdout_is_read_the_way_its_training_file_is(cli, table, tmp_path):
    # Alone, the holdout's dates could have the day or the month first.
    table[10:].to_csv(tmp_path / "train.csv", index=False)
    table[:10].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False, sep="\t")
    outcome = cli("check", tmp_path / "train.csv", "--holdout", tmp_path / "test.csv", "--target", "Churn", "--json")
    assert json.loads(outcome.out)["columns"][-1]["values"] == ["2024-01-01", "2024-02-29"]


@pytest.mark.parametrize(
    "remedy",
    [("--na", "huge"), ("--text", "rooms"), ("--categorical", "rooms"), ("--drop", "rooms"), ("--features", "clinic")],
)
def test_a_stray_word_stops_the_run_until_it_is_settled(cli, table, file, remedy):
    table.assign(rooms=[*table["rooms"][:-1], "huge"]).to_csv(file, index=False)
    refused = cli("check", file, "--target", "Churn")
    assert refused.code == 2 and 'row 60 (line 61) of clients.csv has "huge"' in refused.err
    assert cli("check", file, "--target", "Churn", *remedy).code == 0


@pytest.mark.parametrize(("na", "rows"), [("-200", 50), ("", 60)])
def test_either_na_setting_settles_a_code_for_missing(cli, table, file, na, rows):
    table.assign(y=np.where(table["id"] < 10, -200, table["size, cm"])).to_csv(file, index=False)
    assert cli("compare", file, "--target", "y", *QUICK).code == 2
    assert json.loads(cli("compare", file, "--target", "y", "--na", na, *QUICK).out)["rows"] == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--target", "chrun"), 'no column "chrun" in clients.csv. Did you mean "Churn"?'),
        (("--target", "0"), "--no-header"),
        (("--target", "Churn", "--drop", "room"), 'Did you mean "rooms"?'),
        (("--target", "Churn", "--group", "clinc"), 'Did you mean "clinic"?'),
        (("--target", "Churn", "--task", "regression"), "must hold numbers"),
        (("--target", "Churn", "--model", "knn:k=x"), "knn:k=x"),
        (("--target", "day"), "holds dates"),
        (("--target", "Churn", "--na", "-999,0"), "one number or two"),
        (("--target", "Churn", "--sep", ";;"), "one plain character"),
        (("--target", "Churn", "--encoding", "klingon"), "klingon"),
        (("--target", "Churn", "--holdout", "absent.csv"), "no file"),
    ],
)
def test_bad_input_gets_exit_2_and_one_message(cli, file, options, message):
    outcome = cli("compare", file, *options)
    assert (outcome.code, outcome.out, outcome.err.count("Error:")) == (2, "", 1) and message in outcome.err


def test_the_digits_command(cli, shared_data):
    train, test = (shared_data / "digits" / f"zip.{part}.gz" for part in ("train", "test"))
    options = ("--holdout", test, "--target", 0, "--classes", "5,6", "--model", "knn:k=1,3", "--no-scale")
    result = json.loads(cli("compare", train, *options, *QUICK).out)
    errors = {model["name"]: round(330 * model["holdout"]) for model in result["models"]}
    assert result["rows"] == 1550 and errors == {"linear": 16, "knn(k=1)": 6, "knn(k=3)": 1}


@pytest.mark.parametrize(
    "arguments",
    [
        "Auto.csv mpg", "Auto.data mpg", "Hitters.csv Salary", "Default.csv default", "prostate.data lpsa",
        "winequality-red.csv quality", "student-mat.csv G3", "titanic_train.csv Survived",
        "Telco-Customer-Churn.csv Churn", "adult.test last", "parkinsons.data status", "day.csv cnt",
        "AirQualityUCI.csv CO(GT) --na -200", "Paises.txt PIB", "ENB2012_data.xlsx Y1", "credit-g.arff class",
    ],
)  # fmt: skip
def test_public_tables_run_to_a_verdict(cli, shared_data, arguments):
    name, *options = arguments.split()
    result = json.loads(cli("compare", shared_data / "tables" / name, "--target", *options, *QUICK).out)
    assert result["verdict"] and not result["failures"]


@pytest.mark.parametrize("scale", [1, 1000.5, None])
def test_groups_give_the_same_splits_as_in_python(cli, table, file, tmp_path, scale):
    groups = table["day"][table["clinic"] * 5].to_numpy() if scale is None else table["clinic"] * scale
    table.assign(clinic=groups).to_csv(file, index=False, sep=";", decimal=",")
    cli("splits", file, "--target", "Churn", "--group", "clinic", "--folds", 3, "-o", tmp_path / "command.csv")
    careo.export_splits(tmp_path / "python.csv", careo.read_table(file), "Churn", groups="clinic", cv=3)
    assert (tmp_path / "command.csv").read_text() == (tmp_path / "python.csv").read_text()
