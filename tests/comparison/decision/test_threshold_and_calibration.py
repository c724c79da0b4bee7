import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_classification
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import average_precision_score, brier_score_loss, f1_score, roc_auc_score

import careo
from benchmarks import decisions
from careo.comparison.decision.curves import mean_curve, precision_recall, roc

X, Y = make_classification(150, n_features=5, weights=[0.75], flip_y=0.2, random_state=1)


def compare(models="logistic", X=X, y=Y, **options):
    return careo.compare(models, X, y, **{"cv": 5, "findings": False, "n_jobs": 1} | options)


def best_f1(rows):
    truth = Y[rows["row"]]
    return max(f1_score(truth, rows["proba_1"] >= cut) for cut in rows["proba_1"])


def test_the_threshold_is_the_best_cut_but_is_not_scored_where_it_was_chosen():
    result = compare()
    rows, cut = result.predictions("logistic"), result.threshold("logistic", "f1")
    assert f1_score(Y[rows["row"]], rows["proba_1"] >= cut.value) == pytest.approx(best_f1(rows))
    assert cut.low < cut.score < best_f1(rows) and cut.score < cut.high
    assert "did not choose" in repr(cut) and "no eligieron" in cut.to_dict(lang="es")["message"]


@pytest.mark.parametrize("options", [{}, {"cv": careo.MonteCarlo(1, 0.5)}, {"groups": np.arange(150) % 30}])
def test_on_noise_the_chosen_cut_promises_nothing(options):
    rng, scores = np.random.default_rng(0), []
    for _ in range(25):
        result = compare("lda", rng.normal(size=(150, 3)), rng.integers(2, size=150), **options)
        scores.append(result.threshold("lda", "balanced_accuracy").score)
    # The best cut on the same rows averages over 0.54.
    assert np.mean(scores) < 0.52


def test_in_time_a_window_is_cut_by_earlier_windows_alone():
    x = np.random.default_rng(0).normal(size=(200, 1))
    y = (x[:, 0] > 0).astype(int)
    result = compare("lda", x, y, time=np.arange(200), cv=2)
    first, second = (rows for _, rows in result.predictions("lda").groupby("split"))
    truth = y[first["row"]]
    lowest, highest = first["proba_1"][truth == 0].max(), first["proba_1"][truth == 1].min()
    possible = [np.mean((second["proba_1"] >= cut) != y[second["row"]]) for cut in np.linspace(lowest, highest, 200)]
    assert min(possible) <= result.threshold("lda").score <= max(possible)


def test_the_fitted_model_takes_the_threshold_also_on_decision_values():
    for name, method in (("logistic", "predict_proba"), ("ridge", "decision_function")):
        result = compare(name)
        value = result.threshold(name, "f1").value
        model = result.fit(name, threshold=value)
        values = getattr(model, method)(X)
        assert (model.predict(X) == ((values[:, 1] if values.ndim == 2 else values) >= value)).all()


def test_a_rare_class_gets_a_threshold_though_no_model_beats_the_constant_on_error():
    X, y = make_classification(400, n_features=5, weights=[0.95], class_sep=0.6, random_state=0)
    result = compare("baseline,logistic", X, y)
    assert result.recommendation().model is None
    assert result.threshold(metric="balanced_accuracy").model == "logistic"


def test_what_has_no_threshold_is_refused():
    for metric in ("auc", "recall", "precision"):
        with pytest.raises(careo.InputError, match="cannot choose a threshold"):
            compare().threshold("logistic", metric)
    with pytest.raises(careo.InputError, match="two classes"):
        compare(y=np.arange(150) % 3).threshold("logistic")
    with pytest.raises(careo.InputError, match="from 0 to 1"):
        compare().fit("logistic", threshold=17)


def test_the_parts_of_the_brier_score_are_those_of_isotonic_regression():
    result = compare("logistic,knn,ridge")
    parts = result.calibration()
    assert parts.loc["ridge"].isna().all()
    for name in ("logistic", "knn"):
        rows = result.predictions(name)
        truth, said = Y[rows["row"]], rows["proba_1"]
        best = brier_score_loss(truth, IsotonicRegression().fit_transform(said, truth))
        brier, constant = brier_score_loss(truth, said), truth.var()
        assert parts.loc[name].tolist() == pytest.approx([brier, brier - best, constant - best, constant])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_parts_add_up_to_the_summarys_score_under_weights_and_repeats(classes):
    y = np.minimum(Y + (X[:, 0] > 0.5), classes - 1)
    result = compare("logistic,tree,baseline", y=y, cv=None, sample_weight=np.arange(150) % 4)
    parts = result.calibration()
    assert (parts >= 0).all(axis=None)
    total = parts["miscalibration"] - parts["discrimination"] + parts["uncertainty"]
    pd.testing.assert_series_equal(total, result.summary("brier")["mean"], check_names=False)
    assert parts["brier"].tolist() == pytest.approx(total.tolist())


def test_the_areas_under_the_curves_are_scikit_learns():
    result = compare()
    splits = [(Y[rows["row"]], rows["proba_1"]) for _, rows in result.predictions("logistic").groupby("split")]
    for curve, metric in ((roc, roc_auc_score), (precision_recall, average_precision_score)):
        area = mean_curve(result._run, "logistic", curve)[1:].mean()
        assert area == pytest.approx(np.mean([metric(*split) for split in splits]), abs=0.01)


@pytest.mark.parametrize("kind", ["roc", "precision-recall", "calibration", "threshold"])
def test_the_figures_are_drawn_with_the_languages_decimal_mark(kind):
    figure = compare().plot(kind, lang="es")
    figure.draw_without_rendering()
    ticks = [tick.get_text() for tick in figure.axes[0].get_xticklabels()]
    assert any("," in tick for tick in ticks) and not any("." in tick for tick in ticks)


def test_residuals_are_truth_minus_prediction_on_axes_without_a_power_of_ten():
    X, y = load_diabetes(return_X_y=True)
    result = compare("linear", X, 1e5 * y)
    figure = result.plot("residuals")
    figure.draw_without_rendering()
    (axes,), rows = figure.axes, result.predictions("linear").sort_values("prediction")
    assert axes.lines[1].get_ydata() == pytest.approx(1e5 * y[rows["row"]] - rows["prediction"])
    assert axes.xaxis.get_offset_text().get_text() == "" and axes.get_xticklabels()[-1].get_text().endswith("M")


def test_a_small_part_of_the_study_of_decisions():
    assert np.mean(decisions.regret_holds(decisions.REGRET[2], 40, training_sets=20)) >= 0.93
    assert np.mean(decisions.noise_is_recommended(decisions.NOISE[3], 40)) <= 0.05
    assert np.mean(decisions.threshold_covers(decisions.THRESHOLD[4], 25)) >= 0.92
