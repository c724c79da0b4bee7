import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, median_absolute_error, r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

import careo
from benchmarks import columns_and_segments as study

CV = KFold(4, shuffle=True, random_state=0)
QUICK = {"cv": CV, "findings": False, "n_jobs": 1}


def shops(n=1200):
    """A line suits all regions but one, where the target is flat."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n), "region": rng.choice(["east", "north", "south", "west"], n)})
    return X, X["x"] * (X["region"] != "west") + 0.5 * rng.normal(size=n)


@pytest.fixture(scope="module")
def result():
    return careo.compare("linear,baseline", *shops(), **QUICK)


def of_model(by, model):
    return by.summary().xs(model, level="model")


def test_scores_are_those_of_each_segments_predictions():
    X, y = shops()
    weights = np.arange(len(y)) % 3
    predicted = cross_val_predict(LinearRegression(), X[["x"]], y, cv=CV, params={"sample_weight": weights})
    own = careo.Metric("largest", lambda y, p, sample_weight: median_absolute_error(y, p), higher_is_better=False)
    result = careo.compare({"m": LinearRegression()}, X[["x"]], y, sample_weight=weights, **QUICK)
    tables = [of_model(result.by(X["region"], metric), "m") for metric in ("mse", "r2", own)]
    for region, rows in X.groupby("region").indices.items():
        truth, guess = y[rows], predicted[rows]
        expected = [
            np.average((truth - guess) ** 2, weights=weights[rows]),
            r2_score(truth, guess, sample_weight=weights[rows]),
            median_absolute_error(truth, guess),
        ]
        assert [table.loc[region, "mean"] for table in tables] == pytest.approx(expected)
        assert tables[0].loc[region, "rows"] == len(rows)
        assert all(table.loc[region, "low"] < table.loc[region, "mean"] < table.loc[region, "high"] for table in tables)


def test_auc_ranks_within_fits_and_needs_two_classes():
    X, y = shops()
    labels = y > 0
    result = careo.compare({"m": LogisticRegression()}, X[["x"]], labels, metrics="auc", **QUICK)
    east = result.predictions("m").query("row in @rows", local_dict={"rows": X.index[X["region"] == "east"]})
    areas = [roc_auc_score(labels[fit["row"]], fit["proba_True"]) for _, fit in east.groupby("split")]
    assert of_model(result.by(X["region"]), "m").loc["east", "mean"] == pytest.approx(np.mean(areas))
    f1 = f1_score(labels[east["row"]], east["prediction"])
    assert of_model(result.by(X["region"], "f1"), "m").loc["east", "mean"] == pytest.approx(f1)
    by_truth = result.by(labels)
    assert set(by_truth.summary()["reason"]) == {"no_score"}
    assert "not defined" in by_truth.to_dict()["verdict"]


def test_it_says_where_the_winner_is_beaten(result):
    by = result.by("region")
    linear = of_model(by, "linear")
    assert linear["best"].to_dict() == {"east": True, "north": True, "south": True, "west": False}
    assert 0 < linear.loc["west", "gap_low"] < linear.loc["west", "gap"] < linear.loc["west", "gap_high"]
    assert by.to_dict()["verdict"].startswith('linear is beaten in 1 of 4 segments: in "west", baseline')


@pytest.mark.parametrize(
    ("values", "rows"),
    [
        (np.arange(1200), {"up to 299": 300, "300 to 599": 300, "600 to 899": 300, "900 and up": 300}),
        (np.arange(1200) % 20, {str(i): 60 for i in range(20)}),
        ([0] * 900 + list(range(1, 301)), {"0": 900, "1 and up": 300}),
        (
            ["a"] * 600 + ["b"] * 570 + ["c", "d"] * 5 + [None] * 20,
            {"a": 600, "b": 570, "(2 rare values)": 10, "(missing)": 20},
        ),
        (pd.to_datetime(["2020-01-01", "2021-06-01"] * 600), {"2020-01-01": 600, "2021-06-01": 600}),
        (["007", "7"] * 600, {"007": 600, "7": 600}),
        (["(missing)", None] * 600, {'"(missing)"': 600, "(missing)": 600}),
        (pd.cut(np.arange(1200), [-1, 99, 999, 9999]), {"(-1, 99]": 100, "(99, 999]": 900, "(999, 9999]": 200}),
        (pd.Categorical(["low", "high"] * 600, ["low", "high"]), {"low": 600, "high": 600}),
    ],
    ids=["bands", "codes", "ties", "rare", "dates", "digits", "clash", "cut", "ordered"],
)
def test_how_values_become_segments(result, values, rows):
    assert list(of_model(result.by(values), "linear")["rows"].items()) == list(rows.items())


def test_a_small_segment_says_so(result):
    by = result.by(["large"] * 1190 + ["small"] * 10)
    small = by.summary().loc["small"]
    assert small["low"].isna().all()
    assert small["best"].all()
    assert "No interval for small: too few" in repr(by)


def test_groups_count_as_one_observation_each():
    rng, groups = np.random.default_rng(0), np.arange(1200) // 20
    X, y = rng.normal(size=(1200, 1)), rng.normal(size=60)[groups]
    segments = np.where(groups < 3, "three groups", "the rest")
    grouped, plain = (
        of_model(careo.compare("linear", X, y, groups=each, cv=5, findings=False).by(segments), "linear")
        for each in (groups, None)
    )
    assert grouped.loc["three groups", "reason"] == "too_few"
    widths = [table.loc["the rest", "high"] - table.loc["the rest", "low"] for table in (grouped, plain)]
    assert widths[0] > 3 * widths[1]


def test_in_time_only_tested_rows_count_and_losses_persist():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 1)), rng.normal(size=24).repeat(50)
    segments = np.where(np.arange(1200) < 300, "early", np.where(np.arange(1200) % 2, "odd", "even"))
    table = of_model(careo.compare("linear", X, y, time=np.arange(1200), findings=False).by(segments), "linear")
    assert table["rows"].to_dict() == {"even": 300, "odd": 300}
    as_if_independent = 2 * 1.96 * np.square(y[600::2]).std() / np.sqrt(300)
    assert table.loc["even", "high"] - table.loc["even", "low"] > 2 * as_if_independent


def test_values_for_rows_that_were_set_aside():
    X, y = shops()
    result = careo.compare("linear", X, y.where(np.arange(1200) % 3 > 0), **QUICK)
    pd.testing.assert_frame_equal(result.by(X["region"]).summary(), result.by("region").summary())


def test_a_column_that_is_no_feature_is_found_as_it_was():
    X, y = shops()
    dropped = careo.compare("linear", X[:900], y[:900], drop="region", holdout=(X[900:], y[900:]), **QUICK)
    expected = X["region"].value_counts().to_dict()
    X.loc[:, "region"] = "changed"
    assert of_model(dropped.by("Region"), "linear")["rows"].to_dict() == expected


def test_a_shuffled_index_is_not_guessed_at():
    table = pd.DataFrame({"truth": np.arange(100.0), "net": np.arange(100.0) * 1.1}).sample(frac=1, random_state=0)
    run, is_large = careo.from_predictions(table, truth="truth"), table["truth"] > 49
    with pytest.raises(careo.InputError, match="shuffled"):
        run.by(is_large)
    means = of_model(run.by(is_large.to_numpy(), "mae"), "net")["mean"]
    assert means.to_dict() == pytest.approx({"False": 2.45, "True": 7.45})


def test_imported_rows_go_by_their_ids(cli, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"row": [f"id{i}" for i in range(300)], "truth": rng.integers(2, size=300)})
    table["side"] = np.where(np.arange(300) < 100, "left", "right")
    table["net"] = np.where(np.arange(300) < 30, 1 - table["truth"], table["truth"])
    run = careo.from_predictions(table.drop(columns="side"), truth="truth", store=tmp_path / "run")
    left = of_model(run.by(table.set_index("row")["side"]), "net").loc["left"]
    assert left["mean"] == pytest.approx(0.3)
    assert (left["low"], left["high"]) == pytest.approx(binomtest(30, 100).proportion_ci(), abs=0.006)
    with pytest.raises(careo.InputError, match="indexed by those ids"):
        run.by(table["side"].to_numpy())
    table.sample(frac=1, random_state=0).to_csv(file := tmp_path / "data.csv", index=False)
    shown = json.loads(cli("by", tmp_path / "run", "--data", file, "--column", "side", "--row", "row", "--json").out)
    assert [row["mean"] for row in shown["segments"]] == pytest.approx([0.3, 0])


def test_scores_of_items_also_when_stored(tmp_path):
    scores = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    run = careo.from_item_scores(scores, metric="rating", higher_is_better=True, store=tmp_path)
    topics = np.arange(200) % 2
    for each in (run, careo.load(tmp_path)):
        table = of_model(each.by(topics), "a")
        assert table["mean"].tolist() == pytest.approx(scores["a"].groupby(topics).mean().tolist())
        assert table["low"].notna().all()


@pytest.mark.parametrize(
    ("segments", "message"),
    [
        ("regoin", 'Did you mean "region"'),
        ([1, 2, 3], "1,200 rows, but segments has 3"),
        (np.zeros((1200, 2)), "one value for each row"),
        (pd.Series(np.arange(1200) % 2, np.arange(1200)[::-1]), "out of step"),
        ([f"person {i}" for i in range(1200)], "enough rows"),
    ],
    ids=["name", "length", "shape", "index", "unique"],
)
def test_bad_segments_are_refused(result, segments, message):
    with pytest.raises(careo.InputError, match=message):
        result.by(segments)


def test_values_stay_text(result, tmp_path):
    by = result.by(np.array(["<script>", "=1+1", "$x_1$", "\x1b[31m"])[np.arange(1200) % 4])
    texts = {
        end: by.report(tmp_path / f"by.{end}", lang="es").read_text("utf-8")
        for end in ("html", "csv", "md", "tex", "svg")
    }
    assert "<script>" not in texts["html"] + texts["svg"]
    assert "\n=1+1" not in texts["csv"]
    assert "\x1b" not in "".join(texts.values()) + repr(by)


@pytest.mark.parametrize("name", ["patient_id", "email"])
def test_identifying_values_are_never_shown_or_stored(name, tmp_path):
    X, y = shops()
    X = X.assign(region=X["region"].map("secret-{}".format)).rename(columns={"region": name})
    result = careo.compare("linear,baseline", X, y, cv=CV, categorical=[name], store=tmp_path / "run")
    for by in (result.by(name), careo.load(tmp_path / "run").by(X[name])):
        assert list(of_model(by, "linear").index) == ["#1", "#2", "#3", "#4"]
        by.report(tmp_path / "by.html")
    result.report(tmp_path / "report.html")
    assert not any(b"secret-" in file.read_bytes() for file in tmp_path.rglob("*.*"))


def test_the_finding_and_the_section_are_kept_with_the_run(cli, tmp_path):
    X, y = shops()
    X.assign(y=y).to_csv(file := tmp_path / "shops.csv", index=False)
    shown = cli("compare", file, "--target", "y", "--model", "linear,baseline", "-o", tmp_path / "run")
    assert "Where region is west" in " ".join(shown.out.split())
    loaded = careo.load(tmp_path / "run")
    (finding,) = (each for each in loaded.findings if each.code == "loses-in-segment")
    assert (finding.models, finding.columns, finding.severity) == (["linear", "baseline"], ["region"], "warning")
    by = json.loads(cli("by", tmp_path / "run", "--data", file, "--column", "region", "--json").out)
    west = {row["model"]: row["mean"] for row in by["segments"] if row["segment"] == "west"}
    assert west == pytest.approx({"linear": finding.values["score"], "baseline": finding.values["rival_score"]})
    report = loaded.report(tmp_path / "report.md", lang="es").read_text("utf-8")
    assert "region es west" in report.partition("Dónde falla más linear")[2].split("##")[0]


def test_the_finding_under_a_metric_that_ranks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=1500), "b": rng.normal(size=1500), "kind": np.arange(1500) % 5})
    y = np.where(X["kind"] == 0, X["b"], X["a"]) + 0.5 * rng.normal(size=1500) > 0
    sets = {"a": ["a", "kind"], "b": ["b", "kind"]}
    findings = careo.compare("logistic", X, y, features=sets, metrics="auc", cv=CV).findings
    (finding,) = (each for each in findings if each.code == "loses-in-segment")
    assert finding.columns == ["kind"]
    assert finding.values["score"] < 0.6 < 0.9 < finding.values["rival_score"]


def test_error_rates_in_a_small_simulation():
    assert study.equal_cell(60, n=600, cv=5)["either"] <= 0.1
    assert min(study.reversal_cell(20, cv=5).values()) >= 0.7
