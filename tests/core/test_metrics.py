from functools import partial

import numpy as np
import pytest
from sklearn import metrics as reference

import careo
from careo.core.formulas import Sample
from careo.core.metrics import BUILT_IN
from careo.core.predictions import Predictions
from careo.core.target import Target


def expected_score(name, y, predicted, n_classes, weights):
    """scikit-learn's value; several classes are averaged one against the rest."""
    two = n_classes == 2
    functions = {
        "error": reference.zero_one_loss,
        "accuracy": reference.accuracy_score,
        "balanced_accuracy": reference.balanced_accuracy_score,
        "auc": partial(reference.roc_auc_score, multi_class="ovr"),
        "average_precision": reference.average_precision_score,
        "f1": partial(reference.f1_score, average="binary" if two else "macro"),
        "log_loss": reference.log_loss,
        "brier": reference.brier_score_loss,
        "mse": reference.mean_squared_error,
        "rmse": reference.root_mean_squared_error,
        "mae": reference.mean_absolute_error,
        "r2": reference.r2_score,
    }
    return functions[name](y, predicted[:, 1] if two and predicted.ndim == 2 else predicted, sample_weight=weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, n) for name, metric in BUILT_IN.items() for n in ([0] if metric.task == "regression" else [2, 4])],
)
def test_batched_metrics_are_scikit_learns(name, n_classes, weighted):
    rng, n, shape = np.random.default_rng(0), 120, (2, 3, 120)
    weights = rng.exponential(size=n) * (rng.random(n) > 0.1) if weighted else None
    if n_classes:
        target = Target(rng.integers(n_classes, size=n), np.arange(n_classes), weights=weights)
        # Few distinct values, so that ranks tie, and some zeros.
        votes = rng.multinomial(4, np.ones(n_classes) / n_classes, size=shape)
        predictions = Predictions(votes.argmax(axis=-1), votes / 4)
    else:
        target, predictions = Target(rng.normal(size=n), weights=weights), Predictions(rng.normal(size=shape))
    counts, metric = rng.integers(3, size=shape[1:]), BUILT_IN[name]
    scores = metric.score(Sample(target, np.arange(n)[None], counts), predictions)
    for model, split in np.ndindex(shape[:2]):
        rows = np.repeat(np.arange(n), counts[split])
        predicted = predictions.get(metric.needs)[model, split, rows]
        own_weights = weights[rows] if weighted else None
        assert scores[model, split] == pytest.approx(
            expected_score(name, target.y[rows], predicted, n_classes, own_weights)
        )


def test_a_metric_of_ones_own_sees_labels_as_written_and_the_positive_probability():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = np.where(X[:, 0] + rng.normal(size=60) > 0, "ill", "well")
    own_f1 = careo.Metric("own f1", partial(reference.f1_score, pos_label="ill"), higher_is_better=True)
    own_brier = careo.Metric(
        "own brier", partial(reference.brier_score_loss, pos_label="ill"), higher_is_better=False, needs="probability"
    )
    metrics = [own_f1, own_brier, "f1", "brier"]
    result = careo.compare("knn", X, y, cv=3, positive="ill", metrics=metrics, sample_weight=rng.random(60))
    for name in ("f1", "brier"):
        for side in ("test", "train"):
            np.testing.assert_allclose(result.scores(f"own {name}", on=side), result.scores(name, on=side))


def test_a_metric_that_takes_no_weights_is_refused_when_rows_have_them():
    metric = careo.Metric("worst", lambda y, predicted: np.abs(y - predicted).max(), higher_is_better=False)
    with pytest.raises(careo.InputError, match="sample_weight"):
        careo.compare("linear", np.c_[range(20)], np.arange(20) ** 1.5, metrics=metric, sample_weight=np.arange(1, 21))


def test_r2_is_not_averaged_over_the_tiny_folds_of_the_default_plan():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1))
    y = X[:, 0] + rng.normal(size=60)
    result = careo.compare("linear", X, y, metrics="r2")
    predicted = result.predictions("linear")
    assert result.summary()["mean"].item() == pytest.approx(
        reference.r2_score(y[predicted["row"]], predicted["prediction"])
    )
