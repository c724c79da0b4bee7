import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import careo
from careo import InputError
from careo.data.columns import categories_of, numbers_of
from careo.data.intake import make_dataset
from careo.data.target import make_target
from careo.render.translator import Translator

N = 40
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 3))
Y = np.arange(N) % 2
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "city": ["Lima", "Quito"] * 20, "Churn": np.where(Y, "yes", "no")})


def said(data, lang="en"):
    return " ".join(map(Translator(lang).note, data.notes))


def changed(values, row, value):
    values = np.array(values, dtype=object if isinstance(value, str | None) else float)
    values[row] = value
    return values


ROLES = {
    "row": (np.arange(1, N + 1), "identifier"),
    "shuffled": (RNG.permutation(N), "identifier"),
    "customerID": (RNG.choice(10**6, N, replace=False), "identifier"),
    "ticket": ([f"T-{i * 7}" for i in range(N)], "identifier"),
    "store_id": (np.arange(N) % 4 + 101, "category"),
    "year": (np.arange(1980, 1980 + N), "number"),
    "paid": (RNG.choice(10**6, N, replace=False), "number"),
    "flag": (Y == 1, "number"),
    "charges": (changed(np.round(X[:, 0], 2).astype(str), 3, " ").tolist(), "number"),
    "zip": (["02134", "10001"] * 20, "category"),
    "dependents": (["0", "1", "2", "3+"] * 10, "category"),
    "tick": (["x", None] * 20, "category"),
    "review": ([f"it was fine, {i} times over" for i in range(N)], "text"),
    "when": (np.datetime64("2024-01-01", "us") + np.arange(N).astype("m8[D]"), "date"),
    "written": ([f"{i % 28 + 1}/02/2024" for i in range(N)], "date"),
    "same": (np.ones(N), "constant"),
    "empty": (np.full(N, np.nan), "constant"),
}


@pytest.mark.parametrize("library", [pd, pl])
def test_roles_are_inferred_and_the_frame_is_left_alone(library):
    frame = library.DataFrame({name: values for name, (values, _) in ROLES.items()})
    data = make_dataset(frame, Y)
    assert data.X is frame
    assert {column.name: column.role for column in data.columns} == {name: role for name, (_, role) in ROLES.items()}
    assert "as identifiers: row, shuffled, customerID, ticket" in said(data) and "review, por ser texto" in said(
        data, "es"
    )
    position = list(ROLES).index
    np.testing.assert_array_equal(numbers_of(frame, position("charges")), changed(X[:, 0].round(2), 3, np.nan))
    assert numbers_of(frame, position("written"))[12] == np.datetime64("2024-02-13").astype(int)
    assert numbers_of(frame, position("when"))[0] == np.datetime64("2024-01-01").astype(int)
    assert categories_of(frame, position("tick"))[0][:2].tolist() == [0, -1]


def test_naming_a_column_brings_it_in():
    frame = pd.DataFrame({name: values for name, (values, _) in ROLES.items()})
    data = make_dataset(frame, Y, features=["ROW", "ticket", "year"], categorical="year")
    assert [(c.name, c.role) for c in data.columns] == [("row", "number"), ("ticket", "category"), ("year", "category")]


def test_an_array_is_not_copied_and_its_only_column_is_never_an_identifier():
    values = np.column_stack([np.arange(N), X[:, 0], np.zeros(N), changed(np.zeros(N), 37, 1)])
    data = make_dataset(values, Y)
    assert data.X is values
    assert [column.role for column in data.columns] == ["identifier", "number", "constant", "number"]
    assert make_dataset(np.arange(N), Y).columns[0].role == "number"


def test_a_stray_word_in_a_frame_is_named():
    data = make_dataset(pd.DataFrame({"x": changed(X[:, 0].astype(str), 5, "broken")}), Y)
    assert data.columns[0].role == "number" and '"broken" in row 5' in said(data)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (Y * 1.0, [0, 1]),
        (Y == 1, [False, True]),
        (np.arange(N) % 10, list(range(10))),
        (np.arange(N) % 11, None),
        (Y + 0.5, None),
        (["None", "NA"] * 20, ["NA", "None"]),
        ([1, "a", "1", 2.5] * 10, ["1", "2.5", "a"]),
        (pd.Series(np.arange(N) % 12, dtype="category"), list(range(12))),
        (pd.Series(Y, dtype="Int64"), [0, 1]),
        (pl.Series(["b", "a"] * 20, dtype=pl.Categorical), ["a", "b"]),
        (Y[:, None], [0, 1]),
    ],
)
def test_the_target_decides_the_task(y, classes):
    found = make_dataset(X, y).target.classes
    assert (None if found is None else found.tolist()) == classes


def test_rows_with_no_target_are_set_aside_and_the_rest_keep_their_positions():
    y = changed(changed(FRAME["Churn"], 1, None), 4, " ")
    result = careo.compare(DummyClassifier(), X, y, groups=changed(np.arange(N), 1, np.nan), cv=2, findings=False)
    assert sorted(result.predictions("DummyClassifier")["row"]) == [row for row in range(N) if row not in (1, 4)]
    assert "2 rows with no target" in said(make_dataset(X, y))


def test_the_positive_label_and_rare_classes_are_named():
    assert "positive class is yes (20 of 40 rows)" in said(make_dataset(FRAME, "churn"))
    assert "positive class is no" in said(make_dataset(FRAME, "churn", positive="No"))
    y = [1] * 5 + [2] * 4 + [3]
    result = careo.compare(LogisticRegression(), X[:10], y, cv=5, findings=False)
    assert np.isfinite(result.scores()).all(axis=None) and "3 (1)" in " ".join(str(result).split())


def test_times_as_text_are_parsed_and_ranked():
    times = ["13/01/2024", "02/02/2023", "01/03/2024", "13/01/2024"]
    assert make_target([0, 1, 0, 1], time=times).time.tolist() == [1, 0, 2, 1]
    assert make_target([0, 1, 0, 1], time=["10", "9", "100", "9"]).time.tolist() == [1, 0, 2, 0]
    assert make_target([0, 1, 0, 1], time=["2024Q1", "2023Q4", "2024Q2", "2023Q4"]).time.tolist() == [1, 0, 2, 0]
    days = pd.Series(pd.date_range("2023-12-13", periods=N)).sample(frac=1, random_state=0, ignore_index=True)
    result = careo.compare(DummyClassifier(), X, Y, time=days.dt.strftime("%d/%m/%Y"), cv=4, findings=False)
    tested = result.predictions("DummyClassifier").assign(day=lambda table: days[table["row"]].to_numpy())
    assert (
        tested.sort_values("day")["split"].is_monotonic_increasing
        and tested["day"].min() == days.sort_values().iloc[20]
    )


def test_groups_are_numbered_alike_as_text_and_as_numbers():
    groups = np.arange(N) % 13
    np.testing.assert_array_equal(make_target(Y, groups=groups.astype(str)).groups, groups)


@pytest.mark.parametrize("first", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("second", [pd.DataFrame, pl.from_pandas])
def test_a_holdout_is_matched_by_column_name(first, second):
    frame = FRAME.assign(w=np.arange(N) + 1.0)
    train, test = first(frame[:30]), second(frame[30:].iloc[:, ::-1])
    data = make_dataset(train, "Churn", sample_weight="w", drop="b", holdout=(test, "Churn"))
    assert type(data.X) is type(train) and list(data.X.columns) == ["a", "city"] and data.n_holdout == 10
    np.testing.assert_array_equal(data.X["a"], X[:, 0])
    np.testing.assert_array_equal(data.target.weights, frame["w"])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.coo_array])
def test_a_holdout_of_arrays_with_classes_and_columns_chosen(container):
    y = np.arange(N) % 4
    data = make_dataset(container(X[:32]), y[:32], holdout=(container(X[32:]), y[32:]), classes=["1", 3], drop=[1])
    assert sparse.issparse(data.X) == (container is not np.asarray) and data.n_holdout == 4
    np.testing.assert_array_equal(sparse.csr_array(data.X).toarray(), X[1::2, ::2])


def flatten(images):
    return images.reshape(len(images), -1)


@pytest.mark.parametrize(
    ("features", "step"),
    [
        (["good film", "bad film", "good plot", "good mess"] * 10, CountVectorizer()),
        (pd.Series(["good film", "bad film", "good plot", "good mess"] * 10), CountVectorizer()),
        (RNG.normal(size=(N, 2, 3)), FunctionTransformer(flatten)),
        (pl.DataFrame(X), FunctionTransformer(pl.DataFrame.to_numpy)),
        (sparse.csc_array(X), FunctionTransformer(sparse.csr_array.toarray)),
    ],
)
def test_any_container_reaches_a_pipeline_as_in_scikit_learn(features, step):
    model, cv = make_pipeline(step, LogisticRegression()), KFold(2)
    result = careo.compare({"m": model}, features, Y, cv=cv, metrics="accuracy", n_jobs=1, findings=False)
    np.testing.assert_allclose(result.scores()["m"], cross_val_score(model, features, Y, cv=cv))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_code_for_missing_stops_the_run_until_it_is_settled(library):
    frame = library.DataFrame({"x": changed(X[:, 0], 9, -200), "y": changed(X[:, 1] + 5, slice(4), -200)})
    with pytest.raises(InputError, match=r'--na -200.*--na ""'):
        make_dataset(frame, "y")
    assert make_dataset(frame, "y", na="").n_rows == N
    data = make_dataset(frame, "y", na=-200)
    assert data.n_rows == N - 4 and np.isnan(numbers_of(data.X, 0)[5])


@pytest.mark.parametrize("value", [0, 8, 3.5])
def test_zeros_and_caps_are_not_taken_for_codes(value):
    assert make_dataset(X, changed(X[:, 1] + (5 if value else 1000), slice(10), value)).n_rows == N


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": FRAME.sample(frac=1, random_state=0), "y": pd.Series(Y)}, "different pandas indexes"),
        ({"y": pd.Series(Y), "groups": pd.Series(Y)[::-1]}, "different pandas indexes"),
        ({"y": Y[1:]}, "40 rows, but y has 39"),
        ({"y": np.c_[Y, Y]}, r"one value for each row; got shape \(40, 2\)"),
        ({"y": pd.Series([[0, 1], [1]] * 20)}, "a row holds several"),
        ({"y": changed(Y, slice(5), -99)}, "-99 fills 5 rows"),
        ({"y": None}, "y is missing"),
        ({"y": "Churn"}, "not a frame"),
        ({"X": FRAME, "y": "chrun"}, 'Did you mean "Churn"'),
        ({"X": FRAME, "y": "Churn", "features": ["a", "Churn"]}, "cannot be a feature"),
        ({"X": FRAME[["Churn"]], "y": "Churn"}, "no columns are left"),
        ({"X": FRAME[["a", "a"]]}, 'more than one column named "a"'),
        ({"X": FRAME.rename(columns={"a": "\x1b[2J"}), "drop": "zzzz"}, r"\\x1b"),
        ({"X": "table.csv"}, "read_table"),
        ({"X": pl.LazyFrame(X)}, "Collect it"),
        ({"X": X[:3], "y": Y[:3]}, "too few rows"),
        ({"X": X[:0], "y": Y[:0]}, "too few rows"),
        ({"X": changed(X, (7, 1), np.inf)}, 'column "1" holds inf in row 7'),
        ({"X": pd.DataFrame(changed(X, (7, 1), -np.inf))}, "-inf in row 7"),
        ({"X": sparse.csr_array(changed(X, (7, 1), np.inf))}, "infinite in row 7"),
        ({"y": changed(X[:, 0], 3, np.inf)}, "infinite in row 3"),
        ({"y": np.full(N, np.nan)}, "empty in every row"),
        ({"y": ["a"] * N}, "only one class"),
        ({"y": np.full(N, 2.5)}, "nothing to predict"),
        ({"y": [f"id{i}" for i in range(N)]}, "too many for classes"),
        ({"y": changed(X[:, 0], 2, "high"), "task": "regression"}, 'row 2 .*"high"'),
        ({"task": "ranking"}, "task is"),
        ({"positive": 2}, 'no class "2"'),
        ({"y": np.arange(N) % 3, "positive": 1}, "needs two classes"),
        ({"classes": [0, 7]}, 'no class "7"'),
        ({"classes": [0]}, "at least two"),
        ({"sample_weight": changed(Y, 5, -1)}, "negative or infinite in row 5"),
        ({"sample_weight": changed(Y, 5, np.nan)}, "weight is missing in row 5"),
        ({"sample_weight": np.zeros(N)}, "every weight is 0"),
        ({"groups": changed(FRAME["city"], 6, None)}, "group is missing in row 6"),
        ({"time": changed(["2024-01-31"] * N, 8, "soon")}, 'row 8 .*"soon"'),
        ({"time": ["01/02/2024", "03/04/2024"] * 20}, "day or its month first"),
        ({"holdout": X}, "a pair"),
        ({"holdout": (X[:, :2], Y)}, "3 columns, but the holdout has 2"),
        ({"holdout": (X, Y[1:])}, "40 rows, but 39 targets"),
        ({"holdout": (X, Y), "groups": Y}, "80 rows together"),
        ({"holdout": (X, Y + 2)}, "shares no class"),
        ({"X": FRAME, "holdout": (FRAME.drop(columns="b"), Y)}, 'no column "b" in the holdout'),
        ({"X": FRAME, "holdout": (FRAME.assign(b="x"), Y)}, "Store it the same way"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        make_dataset(**{"X": X, "y": Y, **arguments})
