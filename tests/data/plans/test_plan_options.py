import json

import numpy as np
import pytest


@pytest.fixture
def compare(cli, tmp_path):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.random.default_rng(0).random((30, 2)), delimiter=",", header="x,y", comments="")
    return lambda *options: cli(
        "compare", path, "--target", "y", "--model", "linear", "--no-findings", "--json", *options
    )


@pytest.mark.parametrize(
    ("options", "splits", "trained"),
    [
        ("--folds 3", 3, 20),
        ("--loo", 30, 29),
        ("--splits 7", 7, 24),
        ("--test-size 0.5", 100, 15),
        ("--splits 2 --test-size 4", 2, 26),
    ],
)
def test_each_option_gives_its_plan(compare, options, splits, trained):
    result = json.loads(compare(*options.split()).out)
    assert result["splits"] == splits and f"trained on {trained} rows" in result["verdict"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--folds 3 --loo", "choose one plan"), ("--folds 31", "31 folds from 30 rows"), ("--test-size 2.5", "test size")],
)
def test_a_bad_plan_exits_2(compare, options, cause):
    outcome = compare(*options.split())
    assert outcome.code == 2 and cause in outcome.err
