import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import careo
from careo import InputError


def table(n=12, shifts=(0, -0.1, 2, 1.9)):
    noise = np.random.default_rng(0).normal(size=(n, len(shifts)))
    return pd.DataFrame(noise / 2 + shifts, [f"set {i}" for i in range(n)], list("abcdefgh"[: len(shifts)]))


def test_demsars_published_values(shared_data):
    printed = pd.read_csv(shared_data / "tables" / "demsar2006_table6.csv", index_col=0)
    result = careo.across_datasets(printed.iloc[:, 4:], higher_is_better=False)
    assert result.summary().mean_rank[printed.columns[4:]].tolist() == pytest.approx([3.143, 2, 2.893, 1.964], abs=1e-3)
    assert (result.friedman.statistic, result.iman_davenport.statistic) == pytest.approx((9.28, 3.69), abs=5e-3)
    assert result.critical_difference == pytest.approx(1.25, abs=5e-3)
    from_aucs = careo.across_datasets(printed.iloc[:, :4])
    assert from_aucs.friedman.statistic == pytest.approx(9.857, abs=1e-3)
    pair = from_aucs.pairs().set_index(["a", "b"]).loc["C4.5+m", "C4.5"]
    assert (pair.statistic, pair.wins, pair.ties, pair.losses) == (12, 10, 2, 2)


@pytest.mark.parametrize("n", [12, 120])
def test_tests_are_those_of_scipy(n):
    scores = table(n)
    result = careo.across_datasets(scores)
    assert (result.friedman.statistic, result.friedman.p_value) == pytest.approx(
        stats.friedmanchisquare(*scores.T.values)
    )
    for pair in result.pairs().itertuples():
        expected = stats.wilcoxon(scores[pair.a], scores[pair.b])
        assert (pair.statistic, pair.p_value) == pytest.approx(tuple(expected))
    nemenyi = stats.studentized_range.ppf(0.95, 4, np.inf) / np.sqrt(2) * np.sqrt(20 / 6 / n)
    assert result.critical_difference == pytest.approx(nemenyi, rel=1e-4)


def test_ties_and_zeros_get_the_permutation_test():
    gaps = np.array([0, 0, 1, 1, -1, 2, 2, 3, 3, -2])
    expected = stats.wilcoxon(gaps, zero_method="zsplit", method=stats.PermutationMethod()).pvalue
    base = np.linspace(0.1, 0.9, 10)
    assert careo.across_datasets({"a": base + gaps / 100, "b": base}).pairs().p_value[0] == pytest.approx(expected)


def test_the_verdict_follows_the_direction_and_not_the_order():
    scores = table()
    assert set(careo.across_datasets(scores).best_set()) == {"c", "d"}
    assert set(careo.across_datasets(scores + 5, metric="val_loss").best_set()) == {"a", "b"}
    long = scores.rename_axis("task").reset_index().melt("task", var_name="model", value_name="score")
    for same in (scores.iloc[::-1, ::-1], long):
        pd.testing.assert_frame_equal(careo.across_datasets(same).summary(), careo.across_datasets(scores).summary())


def test_the_diagram_joins_the_models_that_cannot_be_told_apart():
    result = careo.across_datasets(table())
    bars = [line.get_xdata() for line in result.plot("critical-difference").axes[0].lines if line.get_marker() == "o"]
    np.testing.assert_allclose(np.ravel(bars), result.summary().mean_rank)


def test_errors_are_compared_whatever_each_data_sets_unit():
    errors = np.exp(table())
    rescaled = errors.mul(10.0 ** np.arange(12), axis=0)
    pd.testing.assert_frame_equal(*(careo.across_datasets(each, metric="mse").pairs() for each in (errors, rescaled)))


def test_unanimous_and_equal_scores_divide_nothing_by_zero():
    unanimous = careo.across_datasets({"a": [3, 4, 5], "b": [1, 2, 3]}).to_dict()
    assert unanimous["iman_davenport"] == {"statistic": None, "p_value": pytest.approx(0.25)}
    assert "fewer than 6 data sets" in unanimous["verdict"]
    assert careo.across_datasets({"a": [3, 4], "b": [3, 4]}).pairs().outcome[0] == "identical"


def test_comparisons_and_their_folders_are_ranked_by_their_own_metric(tmp_path, cli):
    errors = {"low": [0.1, 0.2], "high": [0.3, 0.5]}
    runs = {i: careo.from_scores(errors, n_train=9, n_test=9, metric="error", store=tmp_path / i) for i in "abcdef"}
    assert careo.across_datasets(runs).best_set() == ["low"]
    assert json.loads(cli("across", *tmp_path.iterdir(), "--json").out)["models"][0]["name"] == "low"
    with pytest.raises(InputError, match="different metrics"):
        careo.across_datasets(runs | {"g": careo.from_scores(errors, n_train=9, n_test=9, metric="auc")})
    with pytest.raises(InputError, match="no score for high on g"):
        careo.across_datasets(runs | {"g": careo.from_scores({"low": [0, 0]}, n_train=9, n_test=9, metric="error")})


def test_the_command_reads_a_table_and_writes_the_report(tmp_path, cli):
    table().to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    done = cli("across", tmp_path / "t.csv", "--lower-is-better", "--lang", "es", "-o", tmp_path / "r.md")
    assert done.code == 0 and "12 conjuntos" in done.out and "set 11" in (tmp_path / "r.md").read_text()
    table().mask(table() > 2.3).to_csv(tmp_path / "t.csv")
    assert "no score for" in cli("across", tmp_path / "t.csv").err


def test_a_dict_of_dicts_could_be_either_way_round():
    with pytest.raises(careo.InputError, match="which keys are the models"):
        careo.across_datasets({"iris": {"a": 0.9, "b": 0.8}, "wine": {"a": 0.7, "b": 0.6}})
