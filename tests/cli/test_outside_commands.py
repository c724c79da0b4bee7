import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import careo

PAGE = Path(__file__).parents[2] / "docs" / "outside-predictions.md"


@pytest.fixture
def cars(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"weight": rng.normal(3, 1, 60), "power": rng.normal(100, 20, 60)})
    table["origin"] = rng.choice(["eu", "jp", "us"], 60)
    table["mpg"] = (50 - 6 * table.weight + (table.origin == "jp") + rng.normal(size=60)).mask(table.index == 7)
    table.to_csv("cars.csv", index=False)
    return table


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_manuals_round_trip_through_r_matches_linear(cli, cars):
    commands, script = re.search(r"```sh\n([^`]*)```\s+```r\n([^`]*)```", PAGE.read_text()).groups()
    Path("fit.R").write_text(script)
    for program, *arguments in map(shlex.split, commands.splitlines()):
        done = cli(*arguments).code if program == "careo" else subprocess.run([program, *arguments]).returncode
        assert done == 0
    result = careo.load("run")
    np.testing.assert_allclose(result.scores()["lm"], result.scores()["linear"], rtol=1e-9)
    assert {"lm", "linear"} <= set(result.best_set())


def test_a_tables_splits_are_those_that_compare_draws(cli, cars):
    options = ("cars.csv", "--target", "mpg", "--folds", 4, "--seed", 3)
    assert cli("splits", *options, "-o", "table.csv").code == 0
    expected = json.loads(cli("compare", *options, "--model", "linear", "-o", "run", "--json").out)["models"][0]
    assert cli("splits", "run", "-o", "run.csv", "--predictions", "p.parquet", "--scores", "scores.csv").code == 0
    assert Path("table.csv").read_text() == Path("run.csv").read_text()
    for source in (("--splits", "table.csv"), ("--splits", "run"), ()):
        found = json.loads(cli("import", "p.parquet", *source, "--json").out)["models"][0]
        assert [found[key] for key in ("mean", "low", "high")] == pytest.approx(
            [expected[k] for k in ("mean", "low", "high")]
        )
    found = json.loads(cli("import", "scores.csv", "--n-train", 44, "--n-test", 15, "--json").out)
    assert found["metric"] == "mse" and found["models"][0]["mean"] == pytest.approx(expected["mean"])


def test_splits_can_name_rows_by_a_column_as_it_is_written(cli, cars):
    plates = [f"{i:04}" for i in range(60, 0, -1)]
    cars.assign(plate=plates).to_csv("cars.csv", index=False)
    assert cli("splits", "cars.csv", "--target", "mpg", "--folds", 3, "--id", "plate", "-o", "s.csv").code == 0
    tested = pd.read_csv("s.csv", dtype={"row": str}).query("set == 'test'").set_index("row").truth
    assert tested.to_dict() == pytest.approx(cars.mpg.set_axis(plates).dropna().to_dict())
    pd.DataFrame({"plate": plates, "prediction": cars.mpg + 2}).dropna().to_csv("mine.csv")
    found = json.loads(cli("import", "mine.csv", "--id", "plate", "--splits", "s.csv", "-o", "run", "--json").out)
    assert (found["models"][0]["name"], found["models"][0]["mean"]) == ("mine", pytest.approx(4))
    assert Path("run/report.html").exists()


def test_a_file_saved_by_a_spanish_spreadsheet_gives_the_same_result(cli, cars):
    table = pd.DataFrame({"y": cars.mpg, "año": cars.mpg + cars.weight, "b": cars.mpg - 1}).dropna().rename_axis("row")
    table.to_csv("clean.csv")
    text = table.rename_axis("Row").to_csv(sep=";", decimal=",", lineterminator="\r\n")
    Path("saved.csv").write_bytes(f"Predicciones;;;\r\n{text};;;\r\n".encode("cp1252"))
    clean, saved = (
        json.loads(cli("import", name, "--truth", "y", "--json").out) for name in ("clean.csv", "saved.csv")
    )
    assert saved["models"] == clean["models"] and {each["name"] for each in saved["models"]} == {"año", "b"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("splits cars.csv -o s.csv", "needs --target"),
        ("splits cars.csv --target mpg -o cars.csv", "would overwrite"),
        ("splits cars.csv --target mpg -o s.xlsx", ".csv or .parquet"),
        ("splits cars.csv --target mpg --id origin -o s.csv", "repeat: eu, jp, us"),
        ("import cars.csv", "--truth"),
        ("import cars.csv --truth mgp", 'Did you mean "mpg"'),
        ("import cars.csv --item-scores --truth mpg", "--truth does not apply"),
        ("import cars.csv --truth mpg --lower-is-better", "does not apply"),
        ("import cars.csv --n-train 50", "--n-test"),
        ("import nothing.csv", "nothing.csv"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, cars, command, message):
    before = Path("cars.csv").read_bytes()
    done = cli(*command.split())
    assert done.code == 2 and message in done.err
    assert [path.name for path in Path().iterdir()] == ["cars.csv"] and Path("cars.csv").read_bytes() == before


def test_dropped_columns_and_ids_are_no_models(cli, cars):
    table = cars.dropna().rename(columns={"power": "power, hp"})
    table.assign(car_id=table.index, fit=table.mpg + 1).to_csv("p.csv", index=False)
    done = cli("import", "p.csv", "--truth", "mpg", "--drop", "weight,power, hp", "--drop", "origin", "--json")
    assert [each["name"] for each in json.loads(done.out)["models"]] == ["fit"]
