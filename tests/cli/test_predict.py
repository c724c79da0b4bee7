import io
import pickle

import numpy as np
import pandas as pd
import pytest

import careo


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Alone, a few of its rows would be misread: their zones are digits, and their days fit either order."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-02") + pd.to_timedelta(np.r_[0:5, rng.integers(300, size=145)], "D")
    zone = np.array(["01", "02", "x3"])[np.r_[0, 1, 0, 1, 0, rng.integers(3, size=145)]]
    spend = rng.uniform(1, 9, 150).round(3)
    risk = spend - 5 + 3 * (zone == "01") + days.day_of_year / 100 + rng.normal(size=150)
    frame = pd.DataFrame({"id": [f"c{i}" for i in range(150)], "day": days, "churn": np.where(risk > 3, "Yes", "No")})
    frame = frame.assign(zone=zone, spend=spend, plan=np.where(rng.random(150) < 0.5, "Basic", "Plus"))
    frame.to_csv("t.csv", index=False, date_format="%d/%m/%Y")
    return frame


def predict(cli, *more, file="t.csv", target="churn"):
    return cli("predict", file, "--target", target, "--model", "logistic", *more)


def expected(table, **options):
    return careo.compare("logistic", table, "churn", cv=2, findings=False, **options).fit("logistic")


WRITERS = {
    "alike": lambda rows: rows.to_csv("new", index=False, date_format="%d/%m/%Y"),
    "semicolons": lambda rows: rows.iloc[:, ::-1].to_csv("new", sep=";", decimal=",", index=False),
    "tabs, other case": lambda rows: (
        rows.assign(plan=rows.plan.str.upper()).rename(columns=str.upper).to_csv("new", sep="\t", index=False)
    ),
    "parquet": lambda rows: rows.to_parquet("new"),
}


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("writer", WRITERS)
def test_new_rows_are_read_as_the_table_was(cli, table, writer, count):
    rows = table.head(count).drop(columns="churn")
    WRITERS[writer](rows)
    done = predict(cli, "--on", "new", "-o", "out.csv")
    assert (done.code, done.out) == (0, ""), done.err
    out, model = pd.read_csv("out.csv").rename(columns={"ID": "id"}), expected(table)
    assert list(out.columns) == ["id", "prediction", "proba_No", "proba_Yes"]
    assert out["id"].tolist() == rows["id"].tolist() and out["prediction"].tolist() == model.predict(rows).tolist()
    assert out[["proba_No", "proba_Yes"]].to_numpy() == pytest.approx(model.predict_proba(rows))


def test_a_point_is_read_by_the_tables_own_mark_where_the_file_shows_none(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{1000 + 37 * i:,};{i % 7},5;{1000 + 37 * i}".replace(",", ".", 1) for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["income;rate;y", *lines]))
    (tmp_path / "new.csv").write_text("income;rate\n2.500;3\n")
    out = cli("predict", "t.csv", "--target", "y", "--model", "linear", "--on", "new.csv").out
    assert pd.read_csv(io.StringIO(out))["prediction"].item() == pytest.approx(2500)


def test_without_a_header_the_target_may_be_there_or_not(cli, table):
    numbers = table[["churn", "spend"]].assign(more=np.arange(150) % 7 / 2)
    numbers.to_csv("t.csv", header=False, index=False)
    numbers.drop(columns="churn").to_csv("new.csv", header=False, index=False)
    whole, short = (predict(cli, "--no-header", "--on", file, target=0) for file in ("t.csv", "new.csv"))
    assert whole.out == short.out and len(whole.out.splitlines()) == 151


def test_costs_decide_and_the_saved_model_agrees(cli, table):
    done = predict(cli, "--on", "t.csv", "--cost", "false_negative=9", "--save", "model.pkl", "-o", "out.parquet")
    out = pd.read_parquet("out.parquet")
    assert done.code == 0 and ((out["prediction"] == "Yes") == (out["proba_Yes"] > 0.1)).all()
    assert pd.read_pickle("model.pkl").predict(table).tolist() == out["prediction"].tolist()
    out = pd.read_csv(io.StringIO(predict(cli, "--on", "t.csv", "--threshold", 0.8).out))
    assert ((out["prediction"] == "Yes") == (out["proba_Yes"] >= 0.8)).all()


def test_of_several_models_it_fits_the_one_that_the_repaired_comparison_recommends(cli, table):
    table.assign(left=(table.churn == "Yes") * 1).drop(columns="day").to_csv("t.csv", index=False)
    table.drop(columns="churn").to_csv("new.csv", index=False)
    done = predict(cli, "--model", "baseline", "--folds", 5, "--on", "new.csv", "--save", "model.pkl")
    assert done.code == 0 and "Use logistic." in done.err and "without left" in done.err
    with open("model.pkl", "rb") as file:  # noqa: PTH123
        assert "left" not in pickle.load(file).feature_names_in_


def test_an_unseen_category_works_and_is_mentioned(cli, table):
    table.head(3).assign(zone=["01", "77", "77"]).to_csv("new.csv", index=False)
    done = predict(cli, "--on", "new.csv")
    assert len(done.out.splitlines()) == 4 and "2 new rows have values of zone that the table lacks (77)." in done.err


def test_a_label_is_never_written_as_a_formula(cli, table):
    table.assign(churn=table.churn.replace("Yes", "=1+1")).to_csv("t.csv", index=False)
    assert ",'=1+1," in predict(cli, "--on", "t.csv").out


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--on", "short.csv"], 'short.csv lacks the column "spend"'),
        (["--on", "worded.csv"], '"lots"'),
        (["--on", "infinite.csv"], '"spend" is infinite in row 2 of infinite.csv'),
        (["--on", "absent.csv"], "absent.csv"),
        ([], "--on"),
        (["--on", "short.csv", "-o", "short.csv"], "another name"),
        (["--on", "t.csv", "--save", "t.csv"], "another name"),
        (["--on", "t.csv", "-o", "out.docx"], ".csv"),
        (["--on", "t.csv", "--use", "forest"], "forest"),
    ],
)
def test_bad_input_is_refused_before_the_fit(cli, table, more, message):
    table.drop(columns="spend").to_csv("short.csv", index=False)
    table.head(2).assign(spend=["2.5", "lots"]).to_csv("worded.csv", index=False)
    table.head(2).assign(spend=[2.5, np.inf]).to_csv("infinite.csv", index=False)
    done = predict(cli, *more)
    assert (done.code, done.out) == (2, "") and message in done.err and "Fitted" not in done.err
