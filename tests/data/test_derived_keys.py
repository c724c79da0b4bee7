"""The groups and times that findings offer as options."""

import numpy as np
import pandas as pd
import pytest

import careo
from careo.data.intake import make_dataset

TABLE = pd.DataFrame(
    {
        "file": ["a_1", "a_2", "b_1", "b_2", "plain", "plain", "c_1", "c_2"],
        "p": [0.0, -0.0, 1, 2, np.nan, np.nan, 5, 6],
        "q": [1.0, 1, 2, 1, 3, 3, 4, 4],
        "y": np.linspace(0.5, 3, 8),
    }
)


def partition(codes):
    return pd.factorize(codes)[0].tolist()


def test_groups_by_a_pattern_leave_the_column_out():
    data = make_dataset(TABLE, "y", groups="file~^.*_")
    assert partition(data.target.groups) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert list(data.X.columns) == ["p", "q"]


@pytest.mark.parametrize("X", [TABLE[["p", "q"]], TABLE[["p", "q"]].to_numpy()])
def test_equal_rows_include_missing_cells_and_minus_zero_but_not_swapped_cells(X):
    assert partition(make_dataset(X, TABLE.y, groups="duplicates").target.groups) == [0, 0, 1, 2, 3, 3, 4, 5]


def test_the_order_of_rows_unless_a_column_has_that_name():
    assert make_dataset(TABLE, "y", time="rows").target.time.tolist() == list(range(8))
    assert make_dataset(TABLE.assign(rows=-TABLE.y), "y", time="rows").target.time.tolist() == list(range(8))[::-1]


@pytest.mark.parametrize(("groups", "cause"), [("file~(", "not a regular expression"), ("fil~_", 'mean "file"')])
def test_a_bad_pattern(groups, cause):
    with pytest.raises(careo.InputError, match=cause):
        make_dataset(TABLE, "y", groups=groups)
