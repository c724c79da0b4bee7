import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, RobustScaler, StandardScaler

import careo
from careo.engines.pipeline.columns import DirectColumns

N = 260


def table(rng):
    def holed(values, hole=np.nan):
        return pd.Series(values).mask(rng.random(N) < rng.choice([0, 0.2]), hole)

    words = np.array(["b", "a", "Z", "missing", "é", "10", "9"], dtype=object)
    late = np.where(np.arange(N) == N - 1, "late", rng.choice(["x", "y"], N))
    return pd.DataFrame(
        {
            "age": holed(rng.normal(40, 9, N)),
            "visits": rng.integers(5, size=N),
            "town": holed(rng.choice(words, N)),
            "kind": holed(rng.choice(words[:3], N)).astype(rng.choice(["category", "object", "str"])),
            "late": late,
            "flag": rng.random(N) < 0.5,
            "none": holed(rng.choice(words, N)).astype(object).where(np.arange(N) < N - 9, None),
        }
    )


def transformer(rng):
    def pick(*options):
        return options[rng.integers(len(options))]

    imputer = pick(
        "passthrough",
        SimpleImputer(strategy="most_frequent", add_indicator=pick(True, False)),
        SimpleImputer(strategy="constant", fill_value=pick(None, "missing", "A")),
    )
    encoder = pick(
        OneHotEncoder(handle_unknown="ignore", sparse_output=pick(True, False)),
        OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3),
        OneHotEncoder(drop=pick("first", "if_binary")),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    )
    numbers = pick(
        "passthrough", make_pipeline(SimpleImputer(strategy="median"), pick(StandardScaler(), RobustScaler()))
    )
    categories = list(rng.choice(["town", "kind", "late", "visits", "flag", "none"], rng.integers(1, 4), replace=False))
    return make_column_transformer(
        (numbers, pick(["age", "visits"], [0], make_column_selector(dtype_include="number"))),
        (make_pipeline(imputer, encoder), [str(name) for name in categories]),
        sparse_threshold=pick(0.3, 0.9),
    )


def test_whatever_is_run_on_arrays_is_identical_to_the_last_bit():
    taken = 0
    for seed in range(70):
        rng = np.random.default_rng(seed)
        X, step, rows = table(rng), transformer(rng), rng.permutation(N)
        train, test = rows[: rng.choice([12, 150])], rows[150:]
        direct = DirectColumns.of(step, X)
        if stage := direct and direct.through(train, test):
            taken += 1
            with warnings.catch_warnings(action="error"):
                expected = [(real := clone(step)).fit_transform(X.take(train)), real.transform(X.take(test))]
            for ours, theirs in zip(stage.parts, expected, strict=True):
                assert type(ours) is type(theirs), seed
                dense = [each.toarray() if sparse.issparse(each) else each for each in (ours, theirs)]
                np.testing.assert_array_equal(*dense, strict=True, err_msg=str(seed))
    assert taken > 20


def test_a_step_that_may_need_the_frame_gets_it():
    step = make_column_transformer((FunctionTransformer(np.abs), ["age"]))
    assert DirectColumns.of(step, table(np.random.default_rng(0))) is None


def test_an_unknown_level_is_named_as_the_user_wrote_it():
    X = table(np.random.default_rng(0))
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["late"])), Ridge())
    (failure,) = careo.compare([model], X, np.arange(N) / 7, cv=KFold(4), n_jobs=1, findings=False).failures
    assert "'late'" in failure.message and len(failure.splits) == 1
