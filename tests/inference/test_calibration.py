"""A small, seeded part of the calibration study. Each limit is its target, less two Monte Carlo standard errors."""

import math
from itertools import chain

import pytest

from benchmarks.calibration import study
from benchmarks.calibration.cells import EQUALS, POWER, REPORTED


def slack(percent, datasets):
    return 2 * math.sqrt(percent * (100 - percent) / datasets)


def cell(key):
    return next(each for each in chain(*REPORTED.values(), EQUALS) if each.key == key)


@pytest.mark.parametrize("key", ["1% errors, 100, default", "numbers, 200, 10 random"])
def test_intervals_cover_the_truth_without_being_useless(key):
    for row in study.coverage(cell(key), 100, study.truths(cell(key), fits=40)):
        assert min(row["score"], row["gap"]) >= 92 - slack(92, 100)
        assert row["width"] < 2


def test_equal_models_are_seldom_told_apart():
    assert study.false_verdicts(cell("linear and 1-NN, noise, 300, default"), 100)["wrong"] <= 5 + slack(5, 100)


def test_a_real_difference_is_found():
    assert study.power(POWER, 100, ["auto"])["auto"] >= 68 - slack(68, 100)
