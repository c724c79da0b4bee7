import re

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

import careo
from careo.comparison.report.details import consistency_section, method_references, method_sentences, pairs_section
from careo.render.translator import Translator

RNG = np.random.default_rng(0)
X = RNG.standard_normal((150, 3))
Y = 2 * X[:, 0] + RNG.standard_normal(150)


def verdict(models, y=Y, **options):
    return careo.compare(models, X, y, findings=False, **options).to_dict()["verdict"]


def test_a_clear_verdict_says_who_by_how_much_and_for_what():
    text = verdict({"mean": DummyRegressor(), "line": LinearRegression(), "twin": LinearRegression()})
    assert text.startswith("Use line. It scores the same as twin, and beats the rest")
    assert re.search(
        r"line is best, with MSE \d\.\d\d \(95% interval \d\.\d\d to \d\.\d\d\)\. twin gives identical", text
    )
    assert re.search(r"line beats mean by \d\.\d \(\d\.\d to \d\.\d\): mean has \d\.\d times the MSE", text)
    assert "these 3 models when trained on 135 rows, from 20 splits of these 150 rows" in text
    assert "Undecided" not in text


def test_an_undecided_verdict_is_not_equal_and_comes_with_advice():
    text = verdict("knn:k=7,11", Y > 0)
    for phrase in (
        "cannot tell it apart",
        "Undecided is not equal",
        "points worse",
        "most to gain on knn(k=11)",
        "More splits",
    ):
        assert phrase in text
    assert re.search(r"another model ahead of \S+ \d+% of the time.* On another \d+% of splits, \S+ ties", text)


def test_more_rows_are_advised_only_where_a_modest_number_would_do():
    assert re.search(r"about [\d,]+ rows would show it", verdict("knn:k=2,4"))
    assert "would show it" not in verdict("ridge:alpha=1,1.1")


def test_a_higher_is_better_metric_names_the_same_winner_and_positive_gaps():
    by_error, by_accuracy = (verdict(["linear", "knn:k=130"], Y > 1, metrics=name) for name in ("error", "accuracy"))
    gap = re.search(r"linear beats knn\(k=130\) by [\d.]+ points \([\d.]+ to [\d.]+\)", by_error).group()
    assert gap in by_accuracy


def test_the_digits_split_flattered_one_model_and_wronged_another(digits):
    models = {"linear": careo.LeastSquaresClassifier(), "3-NN": KNeighborsClassifier(3)}
    text = careo.compare(models, *digits[:2], holdout=digits[2], findings=False).to_dict()["verdict"]
    assert "flattered 3-NN (0.30%" in text and "wronged linear (4.85%" in text and "ranking survived" in text


def test_a_holdout_that_names_the_wrong_winner_is_overturned():
    flat = np.argsort(np.abs(Y - Y.mean()) - np.abs(Y - 2 * X[:, 0]))
    test, train = flat[:20], flat[20:]
    models = {"mean": DummyRegressor(), "line": LinearRegression()}
    result = careo.compare(models, X[train], Y[train], holdout=(X[test], Y[test]), findings=False)
    text = result.to_dict()["verdict"]
    assert "flattered mean" in text and "wronged line" in text and "its winner, mean, is beaten" in text


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"cv": "loo", "metrics": "r2"}, "predictions were pooled"),
        ({"groups": np.arange(150) % 15}, "unseen groups among 15"),
        ({"time": np.arange(150)}, "trained on 75 to 142 rows"),
        ({"cv": careo.MonteCarlo(1)}, "these fitted models"),
        ({"groups": np.arange(150) % 2}, "decides nothing"),
    ],
)
def test_every_kind_of_run_states_its_scope_in_both_languages(options, phrase):
    result = careo.compare("knn:k=5,7,9", X, Y, findings=False, **options)
    assert phrase in result.to_dict()["verdict"]
    for lang in ("en", "es"):
        run, metric, say = result._run, result._run.metric(), Translator(lang)
        texts = [result.to_dict(lang=lang)["verdict"], *method_sentences(run, metric, say)]
        texts += [str(section(run, metric, say)) for section in (pairs_section, consistency_section)]
        assert not re.search(r"\bnan\b|\binf\b|[{}]", " ".join(texts))
        cited = re.findall(r"(?:19|20)\d\d", " ".join(method_sentences(run, metric, say)))
        assert sorted(cited) == sorted(re.search(r"\((\d{4})\)", each)[1] for each in method_references(run, metric))
