import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import careo
from careo import InputError

VERDICT = ["mean", "low", "high", "best"]


def rows(n=90):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    signal = frame.a + frame.b**2 + rng.normal(size=n)
    about = {"groups": rng.integers(15, size=n), "time": rng.permutation(n), "sample_weight": rng.uniform(0.5, 2, n)}
    return frame, signal, np.where(signal > 1, "=yes", "NA"), about


def regressors():
    return {"line": LinearRegression(), "-ridge": Ridge(50)}


def shuffled(path):
    if path.suffix == ".parquet":
        pd.read_parquet(path).sample(frac=1, random_state=0).to_parquet(path, index=False)
    else:
        header, *lines = path.read_text().splitlines()
        path.write_text("\n".join([header, *np.random.default_rng(0).permutation(lines)]))
    return path


def round_trip(result, folder, ending="csv", **options):
    paths = careo.export(result, splits=folder / f"s.{ending}", predictions=folder / f"p.{ending}")
    splits, predictions = map(shuffled, paths)
    return careo.from_predictions(predictions, splits=splits, **options)


def assert_same_verdict(found, expected, columns=VERDICT):
    pd.testing.assert_frame_equal(found.summary()[columns], expected.summary()[columns], rtol=1e-9)


def long_table(result, y):
    table = pd.concat(result.predictions(name).assign(model=name) for name in result.scores().columns)
    return table.assign(y=np.asarray(y)[table.row]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("about", [(), ("groups",), ("time",), ("sample_weight",), ("groups", "time", "sample_weight")])
def test_export_then_import_gives_the_same_verdict(tmp_path, about, ending):
    X, y, _, known = rows()
    result = careo.compare(regressors(), X, y, **{key: known[key] for key in about})
    assert_same_verdict(round_trip(result, tmp_path, ending), result)


@pytest.mark.parametrize("metric", ["error", "auc", "f1", "log_loss"])
def test_round_trip_of_classes_with_a_holdout(tmp_path, metric):
    X, _, y, _ = rows()
    models = {"logit": LogisticRegression(), "@bayes": GaussianNB(), "1.10": LinearSVC()}
    plan = ShuffleSplit(6, test_size=25, random_state=0)
    result = careo.compare(models, X[:70], y[:70], holdout=(X[70:], y[70:]), cv=plan, metrics=metric, positive="=yes")
    found = round_trip(result, tmp_path, metrics=metric, positive="=yes")
    assert_same_verdict(found, result, [*VERDICT, "holdout", "holdout_percentile"])
    assert not any(f',"{start}' in f",{line}" for line in (tmp_path / "p.csv").open() for start in "=@")


def test_round_trip_keeps_failures_and_rows_that_were_set_aside(tmp_path):
    X, _, y, _ = rows()
    y = np.where(np.arange(90) % 9, y, None)
    plan = [(np.arange(1, 9 + 15 * i), np.arange(70 + 4 * i, 74 + 4 * i)) for i in range(5)]
    result = careo.compare({"near": KNeighborsClassifier(10), "far": KNeighborsClassifier(1)}, X, y, cv=plan)
    found = round_trip(result, tmp_path)
    assert result.failures and found.failures == result.failures
    assert_same_verdict(found, result)
    assert not (pd.read_csv(tmp_path / "s.csv").row % 9 == 0).any()


def test_a_split_column_alone_gives_the_verdict_of_the_run():
    X, y, _, _ = rows()
    result = careo.compare(regressors(), X, y)
    table = long_table(result, y)
    assert_same_verdict(careo.from_predictions(table, truth="y"), result)
    assert_same_verdict(careo.from_predictions(pl.from_pandas(table), truth="y", splits=result), result)
    wide = table.pivot(index=["split", "row", "y"], columns="model", values="prediction")
    assert_same_verdict(careo.from_predictions(wide, truth="y"), result)
    as_caret = table.assign(split=[f"Fold{s % 10 + 1}.Rep{s // 10 + 1}" for s in table.split])
    assert_same_verdict(careo.from_predictions(as_caret, truth="y"), result)


def test_pairs_may_name_rows_that_are_never_tested(tmp_path):
    X, y, _, _ = rows()
    pairs = list(TimeSeriesSplit(5).split(X))
    result = careo.compare(regressors(), X, y, cv=pairs)
    found = careo.from_predictions(long_table(result, y), truth="y", splits=pairs)
    assert_same_verdict(found, result)
    truth = pd.read_csv(*careo.export(found, splits=tmp_path / "s.csv")).groupby("row").truth.first()
    np.testing.assert_allclose(truth, y.where(y.index >= 15))


def test_models_join_a_run_in_memory_or_in_its_folder(tmp_path):
    X, y, _, _ = rows()
    plan = KFold(5, shuffle=True, random_state=0)
    both = careo.compare(regressors(), X, y, cv=plan)
    out_of_fold = both.predictions("-ridge").assign(model="-ridge").drop(columns="split")
    alone = careo.compare({"line": LinearRegression()}, X, y, cv=plan)
    assert_same_verdict(careo.from_predictions(out_of_fold, into=alone), both)
    assert list(alone.summary().index) == ["line"]
    careo.compare({"line": LinearRegression()}, X, y, cv=plan, store=tmp_path / "run")
    careo.from_predictions(out_of_fold, into=tmp_path / "run")
    assert_same_verdict(careo.load(tmp_path / "run"), both)
    with pytest.raises(InputError, match="-ridge"):
        careo.from_predictions(out_of_fold, into=tmp_path / "run")


@pytest.fixture
def folds():
    """Twelve rows in three folds, and two models."""
    one = pd.DataFrame({"row": range(12), "split": np.arange(12) % 3, "y": np.arange(12) / 2, "prediction": 2.5})
    table = pd.concat([one.assign(model="a"), one.assign(model="b")], ignore_index=True)
    return table, [(np.flatnonzero(one.split != i), np.flatnonzero(one.split == i)) for i in range(3)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(index=16), '"b" is missing rows: row 4 in split 1'),
        (lambda t: t[(t.model == "a") | (t.split < 2)], '"b" is missing rows: row 2 in split 2, .* and 1 more'),
        (lambda t: pd.concat([t, t.iloc[[5]]]), '"a" has repeated rows: row 5 in split 2'),
        (lambda t: t.assign(row=t.row.mask(t.index == 3, 0)), "disagree on .y. for rows 0"),
        (lambda t: t.assign(row=t.row + 1), "rows that the splits do not: 12.*count from 0"),
        (lambda t: t.assign(split=t.split.mask(t.index == 13, 0)), '"b" .* training rows: row 1 in split 0'),
        (lambda t: t.assign(split=t.split + 1), "splits that do not exist: 3"),
        (lambda t: t.assign(prediction=t.prediction.mask(t.index == 2)), '"a" .* not a finite number: row 2'),
        (lambda t: t.assign(y=t.y.mask(t.row == 7)), "missing for test rows 7"),
        (lambda t: t.assign(model=t.model.mask(t.index == 1)), "line 2 .* has no model"),
        (lambda t: t.drop(columns="row"), "joined by id, never by position"),
        (lambda t: t.rename(columns={"prediction": "predictions"}), 'Did you mean "predictions"'),
        (lambda t: t.iloc[:0], "no lines"),
    ],
)
def test_lines_that_do_not_fit_the_splits_are_refused_with_examples(folds, change, message):
    table, pairs = folds
    with pytest.raises(InputError, match=message):
        careo.from_predictions(change(table), truth="y", splits=pairs)


def test_a_truth_that_differs_from_the_runs_is_refused(tmp_path):
    X, y, _, _ = rows()
    result = careo.compare(regressors(), X, y, cv=3)
    for splits in (result, *careo.export(result, splits=tmp_path / "s.csv")):
        with pytest.raises(InputError, match="another truth than expected for rows 0, 1, 2"):
            careo.from_predictions(long_table(result, y[::-1]), truth="y", splits=splits)


def test_a_misspelt_argument_is_not_taken_for_a_reading_option(folds):
    with pytest.raises(TypeError, match=r"from_predictions.*metric"):
        careo.from_predictions(folds[0], truth="y", metric="mae")


def test_files_in_other_row_orders_are_joined_by_id_as_written(tmp_path):
    rng = np.random.default_rng(0)
    ids, y = [f"{i:03}" for i in range(40)] + [str(i) for i in range(40)], rng.choice(["no", "yes"], 80)
    chance = {name: np.clip(0.3 * (y == "yes") + rng.uniform(0, 0.7, 80), 0, 1) for name in ("v1", "v2")}
    for name, values in chance.items():
        table = pd.DataFrame({"id": ids, "prediction": values}).sample(frac=1, random_state=len(name) + int(name[1]))
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    files, data = [tmp_path / "v1.csv", tmp_path / "v2.csv"], {"id": ids, "label": y}
    result = careo.from_predictions(files, truth="label", row="id", data=data, metrics="auc")
    for name, values in chance.items():
        assert result.summary()["mean"][name] == pytest.approx(reference.roc_auc_score(y, values))
    assert set(result.predictions("v1").row) == set(ids)


def test_probabilities_are_placed_by_the_label_in_their_name():
    rng = np.random.default_rng(0)
    chance, y = rng.dirichlet(np.ones(3), 40), rng.choice(["b", "c"], 40)
    table = pd.DataFrame({"y": y, "proba_c": chance[:, 2], "proba_a": chance[:, 0], "proba_b": chance[:, 1]})
    result = careo.from_predictions(table, truth="y", metrics=["log_loss", "accuracy"])
    assert result.scores().iloc[0, 0] == pytest.approx(reference.log_loss(y, chance, labels=["a", "b", "c"]))
    assert result.scores("accuracy").iloc[0, 0] == np.mean(np.array(["a", "b", "c"])[chance.argmax(axis=1)] == y)
    with pytest.raises(InputError, match="do not add up to 1"):
        careo.from_predictions(table.drop(columns="proba_a"), truth="y")
    with pytest.raises(InputError, match="outside 0 to 1"):
        careo.from_predictions(table.assign(proba_a=-2.0), truth="y")


def test_labels_are_matched_as_other_languages_spell_them():
    truth = np.arange(20) % 2 == 0
    table = {"y": truth, "r": np.where(truth, "TRUE", "FALSE"), "ints": truth * 1, "floats": 1.0 - truth}
    assert careo.from_predictions(table, truth="y").scores().iloc[0].tolist() == [0, 0, 1]
    with pytest.raises(InputError, match='"codes" predicts "2", which is not a class'):
        careo.from_predictions({"y": truth * 1, "codes": truth + 1}, truth="y")
    declined = {"y": ["a", "b"] * 5, "llm": ["A", "b"] * 4 + ["a", "none"]}
    assert careo.from_predictions(declined, truth="y", classes=["none"]).scores().iloc[0, 0] == 0.1


def test_the_models_decide_the_task_and_an_unclear_case_is_refused():
    grades, many = np.arange(60) % 5, np.arange(60) % 20
    assert careo.from_predictions({"y": grades, "m": grades + 0.5}, truth="y").to_dict()["task"] == "regression"
    assert careo.from_predictions({"y": grades, "m": grades}, truth="y").to_dict()["task"] == "classification"
    assert careo.from_predictions({"y": many, "m": many}, truth="y", metrics="accuracy").scores().iloc[0, 0] == 1
    with pytest.raises(InputError, match="--task"):
        careo.from_predictions({"y": many, "m": many}, truth="y")


def test_one_test_set_gets_the_exact_test_and_says_what_it_concerns():
    a, b = np.r_[np.ones(11), 0, np.ones(38)], np.r_[np.zeros(11), 1, np.ones(38)]
    y = np.arange(50) % 2
    predicted = {"y": y, "a": np.where(a, y, 1 - y), "b": np.where(b, y, 1 - y)}
    for result in (careo.from_predictions(predicted, truth="y"), careo.from_item_scores({"a": a, "b": b})):
        assert result.difference("a", "b").p_value == pytest.approx(0.00634765625)
        assert result.difference("a", "b").outcome == "better" and result.best_set() == ["a"]
        assert "not the training procedure" in result.to_dict()["verdict"]


def seeded(levels):
    noise = np.random.default_rng(0).normal(size=200)
    return pd.concat(
        pd.DataFrame({"model": model, "seed": seed + 7, "row": range(200), "y": noise, "prediction": noise + level})
        for model, own in levels.items()
        for seed, level in enumerate(own)
    )


def test_training_seeds_add_their_variance_and_may_differ_in_number(tmp_path):
    table = seeded({"a": [1.0, 1.6, 0.7], "b": [1.2, 1.3, 1.9, 0.9, 1.2], "api": [4.0]})
    result = careo.from_predictions(table, truth="y", metrics="mae", store=tmp_path / "run")
    assert result.summary()["mean"].to_dict() == pytest.approx({"a": 1.1, "b": 1.3, "api": 4})
    assert result.best_set() == ["a", "b"] and "seeds" in result.to_dict()["verdict"]
    assert careo.from_predictions(table[table.seed == 7], truth="y").best_set() == ["a"]
    assert_same_verdict(careo.load(tmp_path / "run"), result)
    assert_same_verdict(round_trip(result, tmp_path, metrics="mae"), result)


def test_item_scores_keep_their_direction_and_groups_in_a_folder(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"doc": np.arange(120) // 6, "a": rng.gamma(2, size=120), "b": rng.gamma(5, size=120)})
    result = careo.from_item_scores(table, metric="cost", higher_is_better=False, groups="doc", store=tmp_path / "r")
    assert result.best_set() == ["a"] and "20 groups" in result.to_dict()["verdict"]
    assert_same_verdict(careo.load(tmp_path / "r"), result)


@pytest.mark.parametrize("lang", ["en", "es"])
def test_every_kind_of_outside_run_has_a_report(tmp_path, lang):
    labels = {"y": ["a", "b"] * 10, "m": ["a"] * 20, "n": ["a", "b"] * 10}
    results = [
        careo.from_predictions(labels, truth="y"),
        careo.from_predictions(seeded({"a": [1.0, 1.6], "b": [1.2]}), truth="y"),
        careo.from_item_scores({"a": [0.5, 1, 0.2, 0.4], "b": [0.1, 0.3, 0.3, 0.9]}),
        careo.from_scores({"a": [0.5, 1, 0.2], "b": [0.1, 0.3, 0.3]}, n_train=80, n_test=40),
    ]
    for result in results:
        page = result.report(tmp_path / "r.md", lang=lang).read_text()
        assert "nan" not in page.lower().split() and result.best_set()[0] in page


def test_importing_needs_no_fitting_library():
    code = "import sys, careo; print(careo.from_predictions({'y': [1., 2, 4, 3], 'm': [1.5, 2, 3, 3]}, truth='y'))"
    subprocess.run([sys.executable, "-c", f"{code}; assert not {{'sklearn', 'numba'}} & set(sys.modules)"], check=True)


@pytest.mark.parametrize("folds", [1, 4])
def test_a_stored_run_keeps_the_intervals_of_a_users_metric(tmp_path, folds):
    y, a, b = np.random.default_rng(0).normal(size=(3, 40))
    table = {"row": range(40), "split": np.arange(40) % folds, "y": y, "a": a, "b": b}
    own = careo.Metric("own", lambda y, p: np.abs(y - p).mean(), higher_is_better=False)
    careo.from_predictions(table, truth="y", metrics=own, store=tmp_path / "run")
    assert_same_verdict(careo.load(tmp_path / "run"), careo.from_predictions(table, truth="y", metrics=own))
    assert careo.load(tmp_path / "run").summary().low.notna().all()


def test_other_tools_column_names_are_not_taken_for_models_or_folds(folds):
    table = folds[0].query("model == 'a'").drop(columns="model").rename(columns={"prediction": "a"})
    expected = careo.from_predictions(table, truth="y")
    assert_same_verdict(
        careo.from_predictions(table.rename(columns={"row": "ID", "split": "fold"}), truth="y"), expected
    )
    with pytest.raises(InputError, match="Keep the test rows only"):
        careo.from_predictions(table.assign(split=["train", "test"] * 6), truth="y")
    with pytest.raises(InputError, match="Give the splits"):
        careo.from_predictions(table.assign(day=table.row), truth="y", time="day")


def test_the_best_of_many_equal_models_on_one_test_set_is_corrected_for_its_luck():
    answers = pd.DataFrame(np.random.default_rng(0).random((200, 20)) < 0.7).assign(prompt="text")
    with pytest.raises(InputError, match="--drop"):
        careo.from_item_scores(answers)
    result = careo.from_item_scores(answers, drop="prompt")
    assert len(result.best_set()) == 20
    assert abs(result.winner().corrected - 0.7) < (result.summary()["mean"].max() - 0.7) / 2


def test_importing_again_serves_nothing_stale_and_spares_a_fitted_run(tmp_path):
    X, y, _, _ = rows()
    for miss in (1, 2):
        careo.from_predictions({"y": y, "m": y + miss}, truth="y", store=tmp_path / "again")
        assert careo.load(tmp_path / "again").scores().iloc[0, 0] == pytest.approx(miss**2)
    fitted = careo.compare(regressors(), X, y, cv=3, store=tmp_path / "fitted")
    with pytest.raises(InputError):
        careo.from_predictions({"y": y, "m": y + 1}, truth="y", store=tmp_path / "fitted")
    assert_same_verdict(careo.load(tmp_path / "fitted"), fitted)
