import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import careo
from careo.core.target import Target
from careo.data.plans.published import half_samples

PAIR = {"linear": LinearRegression(), "3-NN": KNeighborsRegressor(3)}


def compare(models, X, y, **options):
    return careo.compare(models, X, y, n_jobs=1, findings=False, **options)


def test_models_that_never_change_get_about_the_paired_t_interval():
    y = np.random.default_rng(0).standard_normal(400)
    models = {str(value): DummyRegressor(strategy="constant", constant=value) for value in (0, 1)}
    gap = compare(models, y[:, None], y).difference("0", "1", method="half_samples")
    paired = y**2 - (y - 1) ** 2
    assert (gap.method, gap.outcome, gap.estimate) == ("half_samples", "better", pytest.approx(paired.mean()))
    # Twenty-five halvings give the standard error to about 14%.
    assert gap.statistic == pytest.approx(paired.mean() / stats.sem(paired), rel=0.3)


def test_halves_share_no_group():
    groups = np.arange(200) // 8
    splits = half_samples(Target(np.zeros(200), groups=groups), np.random.default_rng(0)).splits
    assert len(splits) == 1100
    for first in range(100, 1100, 40):
        sides = [set(groups[np.concatenate([split.train, split.test])]) for split in splits[first : first + 40]]
        assert sides[:20] == [sides[0]] * 20 and sides[20:] == [set(groups) - sides[0]] * 20
    assert not any(set(groups[split.train]) & set(groups[split.test]) for split in splits)


@pytest.mark.parametrize("metric", ["error", "auc", "f1"])
def test_it_agrees_with_its_test_and_its_mirror(two_classes, classifiers, metric):
    X, y = two_classes
    kept = (y == 0) | (np.arange(300) < 50)
    result = compare(classifiers, X[kept], y[kept], metrics=metric)
    gap, mirror = (result.difference(*["linear", "1-NN"][::step], method="half_samples") for step in (1, -1))
    assert gap.low < gap.estimate < gap.high and (gap.p_value < 0.05) == (not gap.low <= 0 <= gap.high)
    assert (gap.low, gap.high, gap.p_value) == pytest.approx((-mirror.high, -mirror.low, mirror.p_value))
    assert result.difference("linear", "linear", method="half_samples").outcome == "identical"


@pytest.mark.parametrize(
    ("options", "cause"), [({"time": np.arange(120)}, "future"), ({"groups": np.arange(120) % 19}, "at least 20")]
)
def test_it_refuses_what_it_cannot_halve(numbers, options, cause):
    with pytest.raises(careo.InputError, match=cause):
        compare(PAIR, *numbers, **options).difference(*PAIR, method="half_samples")


def test_it_is_advised_only_where_it_is_quick_and_may_decide():
    advised = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((120, 3))
        y = X[:, 0] + rng.standard_normal(120)
        result = compare(PAIR, X, y)
        advised.append("half_samples" in result.to_dict()["verdict"])
        if advised[-1]:
            assert 0.05 <= result.difference(*PAIR).p_value < 0.2
            assert "half_samples" not in compare(PAIR, X, y, engine="refit").to_dict()["verdict"]
    assert any(advised) and not all(advised)
