import numpy as np
import pytest
from scipy import stats

from careo.core.candidate import ModelInfo
from careo.core.metrics import BUILT_IN, Metric, Sample
from careo.core.predictions import Predictions
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.inference.fixed.exact_rates import paired_rate_interval, rate_interval, sign_test
from careo.inference.fixed.intervals import FixedTest
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Record
from careo.store.run import Run


def fixed(target, metric, **predicted):
    """Each model's predictions are seeds by rows."""
    n, store = target.n_rows, MemoryStore()
    predicted = {name: np.atleast_2d(values) for name, values in predicted.items()}
    for name, values in predicted.items():
        record = Record(tuple(range(len(values))), tuple(range(0, values.size + 1, n)), "outside")
        store.write([Piece(name, record, Predictions(values.ravel()))])
    plan = SplitPlan((Split(n, np.arange(n)),) * max(map(len, predicted.values())))
    metric = BUILT_IN.get(metric, metric)
    return FixedTest(Run(target, plan, (metric,), tuple(map(ModelInfo, predicted)), store), metric)


def test_exact_values_are_those_of_other_implementations():
    # exact2x2::mcnemarExactDP(x = 1, m = 14, n = 30) in R.
    assert paired_rate_interval(1, 13, 30) == pytest.approx((-0.608030, -0.131291), abs=1e-4)
    assert sign_test(11, 1) == pytest.approx(0.00634765625)
    for k in (0, 3, 50):
        assert rate_interval(k, 50) == pytest.approx(tuple(stats.binomtest(k, 50).proportion_ci()))


def test_exact_interval_agrees_with_its_test():
    for only_a in range(13):
        for only_b in range(13 - only_a):
            low, high = paired_rate_interval(only_a, only_b, 12)
            assert low <= (only_a - only_b) / 12 <= high
            assert (low > 0 or high < 0) == (sign_test(only_a, only_b) < 0.05)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", BUILT_IN)
def test_influence_is_the_derivative_in_the_weight(name, n_classes):
    rng, n, metric = np.random.default_rng(0), 30, BUILT_IN[name]
    weights = rng.uniform(0.5, 2, n)
    if metric.task == "regression":
        target, predictions = Target(rng.normal(size=n), weights=weights), Predictions(rng.normal(size=n))
    else:
        probability = rng.integers(1, 4, (n, n_classes)).astype(float)
        probability /= probability.sum(axis=1, keepdims=True)
        target = Target(rng.integers(n_classes, size=n), np.arange(n_classes), weights=weights)
        predictions = Predictions(probability.argmax(axis=1), probability)
    up, down = (metric.score(Sample(target, np.arange(n), 1 + h * np.eye(n)), predictions) for h in (1e-5, -1e-5))
    influence = metric.influence(Sample(target, np.arange(n), np.ones(n)), predictions)
    np.testing.assert_allclose(influence, (up - down) / 2e-5, atol=1e-7)


def test_many_rows_give_the_paired_t_interval():
    y, a, b = np.random.default_rng(0).normal(size=(3, 20_000))
    expected = stats.ttest_rel(abs(a - y), abs(b - y)).confidence_interval()
    found = fixed(Target(y), "mae", a=a, b=b).difference("a", "b")
    assert (found.low + found.high) / 2 == pytest.approx(np.mean(expected), abs=1e-3)
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.05)


def test_copies_of_a_row_in_one_group_add_nothing():
    y, a, b = np.random.default_rng(1).normal(size=(3, 60))
    copied = Target(np.repeat(y, 5), groups=np.repeat(np.arange(60), 5))
    found = fixed(copied, "mse", a=np.repeat(a, 5), b=np.repeat(b, 5)).difference("a", "b")
    assert found == pytest.approx(fixed(Target(y), "mse", a=a, b=b).difference("a", "b"))


def test_a_metric_of_ones_own_gets_the_interval_of_the_built_in_one():
    y, a = np.random.default_rng(2).normal(size=(2, 70))
    own = Metric("own", lambda y, p: np.abs(y - p).mean(), higher_is_better=False)
    assert fixed(Target(y), own, a=a).score("a")[:3] == pytest.approx(fixed(Target(y), "mae", a=a).score("a")[:3])


def test_seeds_alone_give_welchs_test():
    a, b = np.array([1.0, 1.4, 1.1]), np.array([1.5, 1.9, 1.6, 2.4, 1.7])
    found = fixed(Target(np.zeros(40)), "mae", a=np.outer(a, np.ones(40)), b=np.outer(b, np.ones(40)))
    expected = stats.ttest_ind(a, b, equal_var=False)
    assert found.difference("a", "b")[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_models_that_never_disagree_are_identical_but_the_gap_is_still_uncertain():
    y = np.arange(50) % 2
    found = fixed(Target(y, np.arange(2)), "error", a=y, b=y)
    assert found.identical("a", "b")
    assert found.difference("a", "b").high == pytest.approx(1 - 0.025 ** (1 / 50))


@pytest.mark.parametrize(
    ("only_a", "only_b", "n"), [(1, 49, 50), (9000, 8000, 10**6), (400, 110, 600), (9000, 0, 10**6)]
)
def test_exact_limits_are_quantiles_of_the_melded_distribution(only_a, only_b, n):
    rng, split = np.random.default_rng(0), only_a + only_b
    lead = 2 * rng.beta(only_a, only_b + 1, 100_000) - 1
    most = rng.beta(split + 1, n - split, len(lead)) if n > split else 1
    drawn = lead * np.where(lead > 0, rng.beta(split, n - split + 1, len(lead)), most)
    assert paired_rate_interval(only_a, only_b, n)[0] == pytest.approx(
        np.quantile(drawn, 0.025), abs=0.05 * drawn.std()
    )


@pytest.mark.parametrize(("n", "has_interval"), [(3, False), (9, True)])
def test_a_constant_gap_gets_the_sign_test(n, has_interval):
    found = fixed(Target(np.zeros(n)), "mae", a=np.full(n, 0.7), b=np.full(n, 0.1)).difference("a", "b")
    assert found.p_value == pytest.approx(2.0 ** (1 - n)) and np.isfinite(found.low) == has_interval
