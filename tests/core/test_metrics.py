from functools import partial

import numpy as np
import pytest
from sklearn import metrics as reference

import careo
from careo.core.metrics import BUILT_IN, Sample
from careo.core.predictions import Predictions
from careo.core.target import Target


def specificity(y, predicted, **options):
    negatives = reference.multilabel_confusion_matrix(y, predicted, **options)[:, 0]
    return np.mean(negatives[:, 0] / negatives.sum(axis=1))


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
        "precision": partial(reference.precision_score, average="binary" if two else "macro"),
        "recall": partial(reference.recall_score, average="binary" if two else "macro"),
        "specificity": partial(specificity, labels=[1] if two else None),
        "mcc": reference.matthews_corrcoef,
        "kappa": reference.cohen_kappa_score,
        "mape": reference.mean_absolute_percentage_error,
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


@pytest.fixture
def credit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    return X, np.where(X[:, 0] + rng.normal(size=200) > 0.7, "bad", "good")


@pytest.mark.parametrize("positive", [None, "bad", "good"])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("auc", reference.roc_auc_score),
        ("auc", lambda y, p: reference.roc_auc_score(y, p)),
        ("average_precision", reference.average_precision_score),
        ("log_loss", lambda y, p: reference.log_loss(y, p)),
        ("f1", reference.f1_score),
    ],
)
def test_ones_own_metric_is_about_the_positive_class(credit, name, function, positive):
    own = careo.Metric("own", function, higher_is_better=BUILT_IN[name].higher_is_better, needs=BUILT_IN[name].needs)
    result = careo.compare("naive-bayes", *credit, cv=3, positive=positive, metrics=[own, name], findings=False)
    np.testing.assert_allclose(result.scores(), result.scores(name))


def test_a_metric_that_prefers_wrong_predictions_is_refused(credit):
    X, y = credit
    of_good = careo.Metric(
        "own", lambda y, p: reference.roc_auc_score(y == "good", p), higher_is_better=True, needs="probability"
    )
    with pytest.raises(careo.InputError, match="positive='good'"):
        careo.check("knn", X, y, metrics=of_good)
    for function, target in ((reference.mean_absolute_error, X[:, 0]), (reference.zero_one_loss, y)):
        with pytest.raises(careo.InputError, match="higher_is_better=False"):
            careo.check("knn", X, target, metrics=careo.Metric("own", function, higher_is_better=True))
    assert careo.check(
        "knn", X, X[:, 0], metrics=careo.Metric("bias", lambda y, p: np.mean(p - y), higher_is_better=False)
    )


@pytest.mark.parametrize("cv", [10, "loo", [(range(50), range(50, 200))]])
def test_a_total_has_the_interval_of_its_mean(credit, cv):
    def costs(y, predicted):
        return np.where(y == "bad", 5, 1) * (y != predicted)

    total = careo.Metric("total", lambda y, p: costs(y, p).sum(), higher_is_better=False)
    mean = careo.Metric("mean", lambda y, p: costs(y, p).mean(), higher_is_better=False)
    result = careo.compare("knn", *credit, cv=cv, metrics=[total, mean], findings=False)
    of_total, of_mean = (np.array(result.interval("knn", name)) for name in ("total", "mean"))
    np.testing.assert_allclose(of_total / of_total[0], of_mean / of_mean[0])


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_name_of_ones_own_metric_decides_nothing(credit, name):
    X, _ = credit

    def told(name):
        metric = careo.Metric(name, reference.mean_absolute_error, higher_is_better=False)
        result = careo.compare("baseline,linear", X[:, 1:], 40 * X.sum(axis=1), cv=3, metrics=metric)
        return result.to_dict()["verdict"], careo.gate(result, new="linear", old="baseline", margin=2).to_dict()[
            "verdict"
        ]

    assert told(name) == tuple(text.replace("zzz", name) for text in told("zzz"))


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("good", "bad", "bad"),
        ("alive", "dead", "dead"),
        (1, 0, 1),
        (1, 2, 1),
        (True, False, True),
        ("Yes", "No", "Yes"),
        ("Y", "N", "Y"),
        ("y", "x", "x"),
        (6, 5, 5),
    ],
)
def test_the_positive_class_means_yes_or_is_the_rarer(credit, common, rare, positive):
    X, y = credit[0], np.where(credit[1] == "bad", rare, common)
    result = careo.compare("knn", X, y, cv=[(range(100), range(100, 200))], metrics="f1", findings=False)
    expected = reference.f1_score(y[100:], result.predictions("knn")["prediction"].tolist(), pos_label=positive)
    assert result.scores()["knn"].item() == pytest.approx(expected)
    assert (f"F1 ({positive})" in result.to_dict()["verdict"]) == ({common, rare} != {0, 1})


def test_a_stored_run_keeps_its_positive_class(credit, tmp_path):
    options = {"cv": 3, "metrics": "f1", "store": tmp_path, "findings": False}
    first = careo.compare("knn", *credit, positive="good", **options)
    assert careo.compare("knn", *credit, **options).scores().equals(first.scores())


def test_imported_numbers_are_about_the_class_that_sorts_last(credit):
    X, y = credit
    result = careo.from_predictions({"truth": y, "model_a": 1 / (1 + np.exp(X[:, 0]))}, metrics="auc")
    assert result.summary()["mean"].item() == pytest.approx(reference.roc_auc_score(y, -X[:, 0]))


def test_a_sure_mistake_costs_the_same_in_any_precision():
    sample = Sample(Target(np.array([0]), np.arange(2)), np.array([0]), np.ones(1))
    wrong = (Predictions(np.array([1]), np.array([[0, 1]], kind)) for kind in (np.float32, np.float64))
    expected = reference.log_loss([0], [[0.0, 1.0]], labels=[0, 1])
    assert [BUILT_IN["log_loss"].score(sample, each) for each in wrong] == pytest.approx([expected] * 2)
