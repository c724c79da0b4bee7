import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_limits

import careo
from careo.comparison.report.mistakes import confusion, hard_rows
from careo.core.plain import Note
from careo.render import style
from careo.render.figures import figure_of
from careo.render.translator import Translator
from careo.store.layout import MANIFEST


class Fragile(RegressorMixin, BaseEstimator):
    """Fails whenever the first row is left out of training, or always."""

    def __init__(self, always=False):
        self.always = always

    def fit(self, X, y):
        if self.always or y[0] != 151:
            raise ValueError("singular")
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def words(result):
    return " ".join(repr(result).split())


def kinds(result):
    return [chart.kind for chart in result._document(Translator()).charts()]


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@pytest.fixture(scope="module")
def troubled():
    models = {
        "ridge": Ridge(0.1),
        "tuned": GridSearchCV(Ridge(), {"alpha": [0.1, 1000]}, cv=2),
        "1-NN": KNeighborsRegressor(1),
        "fragile": Fragile(),
        "broken": Fragile(always=True),
        "wild": DummyRegressor(strategy="constant", constant=1e4),
    }
    X, y = load_diabetes(return_X_y=True)
    return careo.compare(models, X, y, cv=KFold(5), sample_weight=1 + np.arange(len(y)) % 2, n_jobs=1)


def test_the_table_says_what_qualifies_each_number(troubled, in_full):
    text, lines = words(troubled), repr(troubled).splitlines()
    starred = [line.split()[1] for line in lines if re.match(r"\* \S+ .*\d", line)]
    assert starred == troubled.best_set()
    assert re.search(r"1-NN § [^§]* † 0\b", " ".join(in_full(troubled).split()))
    assert "fitted without them, scored with them" in text
    assert "Not every model completed all 5 splits: fragile has 4." in text
    assert "No MSE for broken: it failed on too many splits." in text
    assert text.count("fragile failed on 1 of 5 splits: ValueError: singular") == 1
    assert "tuned most often chose alpha=0.1: on 5 of 5 splits." in text


def test_an_unfinished_run_says_so_in_its_verdict(troubled):
    result = careo.Comparison(replace(troubled._run, notes=(Note("runs.unfinished", {"splits": 5, "planned": 9}),)))
    warning = Translator().note(result._run.notes[0])
    assert warning in result.to_dict()["verdict"]
    assert words(result).count(warning) == 1


def test_a_hopeless_model_does_not_flatten_the_chart(troubled):
    (axes,) = troubled.plot("ranking").axes
    assert axes.get_xlim()[1] < 20_000
    assert [text.get_text()[-1] for text in axes.texts] == ["→"]


def test_a_family_that_blows_up_still_shows_its_minimum():
    X, y = load_diabetes(return_X_y=True)
    result = careo.compare("poly:degree=1..15", X[:60, 2:3], y[:60], cv=10, findings=False)
    means = result.summary()["mean"]
    assert means.max() > 1e6 * means.min()
    for limits in (result.plot("family").axes[0].get_ylim(), result.plot("ranking").axes[0].get_xlim()):
        assert limits[0] < means.min() < limits[1] < 100 * means.min()


def test_without_intervals_no_model_is_marked_as_best():
    X, y = load_diabetes(return_X_y=True)
    cut = list(KFold(5, shuffle=True, random_state=0).split(X))
    result = careo.compare("ridge:alpha=1,100", X, y, groups=np.arange(len(y)) // 4, cv=cut, findings=False)
    assert result.summary()["low"].isna().all()
    assert "*" not in repr(result)


def test_the_charts_draw_the_summary(awkward):
    summary = awkward.summary("accuracy")
    (axes,) = awkward.plot("ranking", metric="accuracy").axes
    drawn = {y: x for line in axes.lines for x, y in line.get_xydata()}
    assert [drawn[i] for i in range(len(drawn))] == summary["mean"].tolist()[: len(drawn)]
    assert len(drawn) + len(axes.texts) == len(summary)
    leader = awkward.best_set()[0]
    assert awkward.plot("settling").axes[0].lines[0].get_ydata()[-1] == pytest.approx(awkward.scores()[leader].mean())
    (band,) = awkward.plot("differences", margin=0.02).axes[0].patches
    assert (band.get_x(), band.get_width()) == (-0.02, 0.04)


def test_a_missing_cell_has_its_reason():
    X, y = load_iris(return_X_y=True)
    models = {"ridge": RidgeClassifier(), "5-NN": KNeighborsClassifier()}
    result = careo.compare(models, X, y, cv=3, metrics=["error", "log_loss"], findings=False, n_jobs=1)
    assert "No log loss for ridge: it gives no probabilities." in words(result)


def test_pooled_scores_are_said_to_be():
    X, y = load_diabetes(return_X_y=True)
    result = careo.compare("ridge:alpha=1,10", X[:40], y[:40], cv="loo", metrics=["mse", "r2"], findings=False)
    assert "R²: test sets are too small or too narrow to score alone" in words(result)
    assert not {"splits", "settling"} & set(kinds(result))


def test_a_warning_of_many_fits_is_told_once():
    models = {name: LogisticRegression(max_iter=1) for name in "ab"}
    result = careo.compare(models, *load_iris(return_X_y=True), cv=3, findings=False, n_jobs=1)
    assert words(result).count("warned") == 1
    assert "a and b warned on 3 of 3 splits" in words(result)


def test_confusion_and_hard_rows_agree_with_scikit_learn():
    X, y = make_classification(300, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
    models, cv = {f"{k}-NN": KNeighborsClassifier(k) for k in (3, 9)}, KFold(5)
    run = careo.compare(models, X, y, cv=cv, findings=False, n_jobs=1)._run
    with threadpool_limits(1):
        first, second = (cross_val_predict(model, X, y, cv=cv) for model in models.values())
    assert confusion(run, "3-NN", 12)[1] == pytest.approx(confusion_matrix(y, first, normalize="true"))
    assert hard_rows(run, list(models))[0].tolist() == np.flatnonzero((first != y) & (second != y)).tolist()


@pytest.mark.parametrize("lang", ["en", "es"])
def test_no_text_of_a_chart_is_cut_off_or_overlaps(lang):
    rng = np.random.default_rng(0)
    y = rng.integers(14, size=280)
    X, labels = rng.normal(size=(280, 2)) + y[:, None], [f"a rather long label {each}" for each in y]
    models = {f"Scaler + WideModel(members=500, neighbours={k})": KNeighborsClassifier(k) for k in range(1, 5)}
    result = careo.compare(models, X, labels, cv=10, metrics="balanced_accuracy", n_jobs=1)
    for chart in result._viewed(None, 0.01)._document(Translator(lang)).charts():
        figure = figure_of(chart)
        figure.draw_without_rendering()
        assert figure.bbox_inches.padded(0.01).contains(*figure.get_tightbbox().min), chart.kind
        assert figure.bbox_inches.padded(0.01).contains(*figure.get_tightbbox().max), chart.kind
        for ticks in (figure.axes[0].get_xticklabels(), figure.axes[0].get_yticklabels()):
            boxes = [tick.get_window_extent().padded(-1) for tick in ticks]
            assert all(box.count_overlaps(boxes) == 1 for box in boxes), chart.kind


def test_training_seeds_are_not_described_as_splits(tmp_path):
    scores = np.random.default_rng(0).random((2, 60))
    table = pd.DataFrame({"seed": np.arange(60) // 20, "row": np.arange(60) % 20, "a": scores[0], "b": scores[1]})
    result = careo.from_item_scores(table)
    text = result.report(tmp_path / "r.md").read_text("utf-8")
    assert "the same 20 test rows, averaged over up to 3 training seeds" in text
    assert "regression" not in text
    assert kinds(result) == ["ranking", "differences"]


def test_long_names_keep_both_ends():
    assert style.label("short") == "short"
    assert style.label("KNeighborsClassifier(n_neighbors=3)") == "KNeighborsClassifier(\nn_neighbors=3)"
    shortened = style.label("start " + "middle " * 30 + "alpha=0.1)")
    assert (shortened[:5], shortened[-10:], shortened.count("\n")) == ("start", "alpha=0.1)", 2)


def test_a_report_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for n in (300, 30_000):
        X, y = make_classification(n, n_features=4, flip_y=0.2, random_state=0)
        result = careo.compare("ridge:alpha=1,100", X, y, cv=5, findings=False, n_jobs=1)
        sizes.append(result.report(tmp_path / "r.html").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_the_digits_report(digits, tmp_path):
    X, y, holdout = digits
    result = careo.compare(["linear", "knn:k=1,3,5,7,9,11,13,15"], X, y, holdout=holdout, scale=False)
    page = result.report(tmp_path / "r.html").read_text("utf-8")
    assert len(page.encode()) < 1_000_000
    assert kinds(result) == [
        "ranking",
        "differences",
        "splits",
        "training",
        "settling",
        "family",
        "confusion",
        "threshold",
        "roc",
        "precision-recall",
        "calibration",
    ]
    headings = re.findall("<h2>(.*)</h2>", page)
    assert headings[:3] == ["Verdict", "Before you decide", "Ranking"]
    assert headings[-2:] == ["Methods", "References"]
    assert "100 random splits, of 1,220 training and 330 test rows" in page
    assert all(part in page for part in ("4.85%", "0.30%", "scikit-learn", "The random seed was 0."))


@pytest.fixture
def arguments(tmp_path):
    X, y = load_iris(return_X_y=True)
    pd.DataFrame(X, columns=list("abcd")).assign(kind=y).to_csv(tmp_path / "my iris.csv", index=False)
    return ["compare", tmp_path / "my iris.csv", "--target", "kind", "--model", "knn:k=5,7", "--no-findings"]


def test_the_command_writes_reports_that_say_how_to_reproduce_them(cli, arguments, tmp_path):
    done = cli(*arguments, "--margin", "0.2", "--report", tmp_path / "r.md")
    assert (done.code, done.err.splitlines()[-1]) == (0, f"Wrote {tmp_path / 'r.md'}")
    assert "Shown to be within 20 points of" in " ".join(done.out.split())
    report = (tmp_path / "r.md").read_text("utf-8")
    assert "careo compare 'my iris.csv' --target kind" in report and tmp_path.name not in report


def test_the_command_follows_the_locale_unless_told(cli, arguments, monkeypatch):
    monkeypatch.setenv("LC_ALL", "es_AR.UTF-8")
    assert "intervalo del 95%" in cli(*arguments).out
    assert "95% interval" in cli(*arguments, "--lang", "en").out


def test_a_report_overwrites_neither_the_data_nor_a_run(cli, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = arguments[1].read_bytes()
    for name in ("./my iris.csv", f"run/{MANIFEST}"):
        done = cli(*arguments, "--report", name)
        assert (done.code, done.out) == (2, "")
        assert "another name" in done.err
    assert arguments[1].read_bytes() == data


@pytest.mark.parametrize("extra", [["--report", "r.docx"], ["--figure", "ranking"], ["--margin", "0"]])
def test_the_command_refuses_a_bad_report_before_the_work(cli, arguments, extra):
    done = cli(*arguments, *extra)
    assert (done.code, done.out) == (2, "")
