"""Each rule about scores: a planted case, and a near miss."""

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import careo


def line(rng, n=200, p=3, noise=1.0):
    X = rng.normal(size=(n, p))
    return X, X[:, :3].sum(axis=1) + noise * rng.normal(size=n)


def with_holdout(found, models, train, test, **options):
    return found(models, *train, holdout=test, cv=careo.MonteCarlo(40), **options)


def test_guaranteed_training_scores_are_one_finding_for_all_models(found, rng):
    guaranteed = {
        "1-NN": make_pipeline(KNNImputer(), KNeighborsRegressor(1)),
        "weighted": KNeighborsRegressor(5, weights="distance"),
        "tree": DecisionTreeRegressor(),
        "extra": ExtraTreesRegressor(2),
        "wide": make_pipeline(PolynomialFeatures(5), LinearRegression()),
    }
    near_misses = {
        "2-NN": make_pipeline(KNNImputer(n_neighbors=1), KNeighborsRegressor(2)),
        "pruned": DecisionTreeRegressor(max_depth=20),
        "bagged": RandomForestRegressor(2),
        "linear": LinearRegression(),
    }
    finding = found(guaranteed | near_misses, *line(rng, 40), cv=2)["guaranteed-training-score"]
    assert finding.models == list(guaranteed)
    assert max(finding.values["train"].values()) < 1e-12


def test_least_squares_that_is_perfect_on_merit_is_not_guaranteed(found, rng):
    assert "guaranteed-training-score" not in found("linear", *line(rng, noise=0))
    assert found("linear", *line(rng, 30, 40))["guaranteed-training-score"].models == ["linear"]


def test_an_easy_holdout_scores_below_training_and_is_atypical(found, rng):
    findings = with_holdout(found, "linear", line(rng), line(rng, 60, noise=0.3))
    below, atypical = findings["test-below-train"], findings["atypical-holdout"]
    assert below.severity == "warning" and below.values["chance"] == pytest.approx(1 / 41)
    assert (atypical.values["side"], atypical.values["percentile"]) == ("easy", 0)


def test_a_single_split_gets_its_chance_by_resampling(found, rng):
    X, y = line(rng, 400)
    residuals = y - X.sum(axis=1)
    y[300:] -= 0.1 * residuals[300:]
    values = found("linear", X, y, cv=[(np.arange(300), np.arange(300, 400))])["test-below-train"].values
    # Squared normal errors have a standard deviation of √2 times their mean.
    z = (values["train"] - values["test"]) / (np.sqrt(2) * values["test"] * np.sqrt(1 / 100 + 1 / 300))
    assert values["chance"] == pytest.approx(ndtr(-z), abs=0.06)


def test_a_typical_holdout_raises_nothing(found, rng):
    findings = with_holdout(found, ["linear", "knn:k=1"], line(rng, 300), line(rng, 150, noise=1.05))
    assert not findings.keys() & {"test-below-train", "atypical-holdout", "exaggerated-gap"}


def test_a_shifted_holdout_has_its_column_named(found, rng):
    X, y = line(rng, 60, p=10, noise=3)
    X[:, 7] += 1
    finding = with_holdout(found, "linear", line(rng, p=10), (X, y))["atypical-holdout"]
    assert (finding.values["side"], finding.columns) == ("hard", [7])
    assert finding.values["rows_differ_p"] <= 0.02


def test_an_unlucky_holdout_with_ordinary_rows_is_not_said_to_differ(found, rng):
    X, y = line(rng, 60, p=10)
    finding = with_holdout(found, "linear", line(rng, p=10, noise=0.4), (X, 0.9 * y))["atypical-holdout"]
    assert finding.values["rows_differ_p"] > 0.05 and not finding.columns


@pytest.mark.parametrize(("case", "far", "bent"), [("inflated", 3, 0), ("reversed", 1, 1), ("hidden", 1, 0.5)])
def test_a_distorted_gap(found, rng, case, far, bent):
    train, (X, _) = line(rng, 400, noise=0.3), line(rng, 40)
    X *= far
    # Moving the holdout's targets towards one model's predictions is the luck of a split, made to order.
    y = (1 - bent) * X.sum(axis=1) + bent * KNeighborsRegressor(1).fit(*train).predict(X) + 0.3 * rng.normal(size=40)
    if case == "hidden":
        y = (LinearRegression().fit(*train).predict(X) + KNeighborsRegressor(1).fit(*train).predict(X)) / 2
        y += 0.02 * (X.sum(axis=1) - y)
    finding = with_holdout(found, ["linear", "knn:k=1"], train, (X, y), scale=False)["exaggerated-gap"]
    assert (finding.values["case"], finding.models) == (case, ["knn(k=1)", "linear"])
    assert finding.values["holdout_ratio"] == pytest.approx(np.divide(*finding.values["holdout"]))


def test_misleading_training_rank(found, rng):
    X, y = line(rng)
    finding = found(["linear", "tree:depth=7"], X, y)["misleading-training-rank"]
    assert (finding.models, finding.values["rival"]) == (["tree(depth=7)"], "linear")
    assert "misleading-training-rank" not in found(["linear", "tree:depth=1", "knn:k=1"], X, y)


def test_overfitting_needs_test_error_to_rise(found, rng):
    X, y = line(rng, 300, noise=2)
    finding = found("knn:k=1,2,20", X, y)["overfitting"]
    assert (finding.values["parameter"], finding.values["best"]) == ("k", "knn(k=20)")
    assert "knn(k=1)" in finding.models
    assert "overfitting" not in found("knn:k=20,100,200", X, y)


def test_unstable_model(found, rng):
    X, y = line(rng, p=10)
    findings = found(["linear", "tree:leaf=1", "knn:k=9"], X, y, cv=careo.MonteCarlo(15))
    assert findings["unstable-model"].models == ["tree(leaf=1)"]
    labels = found(["linear", "tree:leaf=1"], X, y > 0, cv=careo.MonteCarlo(15))["unstable-model"]
    assert labels.models == ["tree(leaf=1)"] and 0.15 < labels.values["changes"] < 0.5


@pytest.mark.parametrize("metric", ["mse", "mae", "r2", "error", "auc", "log_loss", "balanced_accuracy"])
def test_no_better_than_baseline(found, rng, metric):
    X, y = line(rng, 150)
    y, model = (y, "linear") if metric in ("mse", "mae", "r2") else (y > 0, "logistic")
    assert found(model, X, rng.permutation(y), metrics=metric)["no-better-than-baseline"].severity != "info"
    assert "no-better-than-baseline" not in found([model, "baseline"], X, y, metrics=metric)


def test_the_guess_scores_as_a_dummy_estimator_does(worded, rng):
    X, y = line(rng, 80)
    result = careo.compare(["knn:k=1", "baseline"], X, rng.permutation(y), cv=5)
    finding = worded(result)["no-better-than-baseline"]
    assert finding.values["baseline"] == pytest.approx(result.summary().loc["baseline", "mean"])
    assert (finding.severity, finding.models) == ("critical", ["knn(k=1)"])
    assert "constant guess" in result.to_dict()["verdict"]


def test_only_a_rare_class_brings_the_advice_to_try_auc(rng):
    X, _ = line(rng)
    for share, advised in ((0.08, True), (0.5, False)):
        findings = careo.compare("knn:k=1", X, rng.random(200) < share, cv=5).to_dict()["findings"]
        (message,) = (each["message"] for each in findings if each["code"] == "no-better-than-baseline")
        assert ("auc" in message) == advised


def test_one_useless_model_among_good_ones_is_only_a_note(found, rng):
    finding = found(["linear", "knn:k=1"], *line(rng, 400, p=60, noise=1.5))["no-better-than-baseline"]
    assert (finding.severity, finding.models) == ("info", ["knn(k=1)"])


@pytest.mark.parametrize(("flipped", "raised"), [(0, True), (4, True), (12, False)])
def test_few_errors(found, rng, flipped, raised):
    y = np.arange(300) % 2
    X = rng.normal(size=(300, 6)) + 4 * y[:, None]
    y[rng.choice(300, flipped, replace=False)] ^= 1
    finding = found("linear", X, y).get("few-errors")
    assert (finding and finding.values["errors"]) == (flipped if raised else None)


def test_a_rare_class(found, rng):
    X, y = line(rng)
    labels = np.where(y > 0, "up", "down")
    labels[:4] = "odd"
    assert found("linear", X, labels, metrics="f1", cv=4)["few-errors"].values["classes"] == {"odd": 4}


def test_heavy_tailed_loss_names_the_rows_of_the_input(found, rng):
    X, y = line(rng, 300)
    assert "heavy-tailed-loss" not in found("linear", X, y + rng.laplace(size=300))
    y[[17, 230]] += [14, -12]
    y[3] = np.nan
    finding = found("linear", X, y)["heavy-tailed-loss"]
    assert finding.values["rows"][:2] == [17, 230] and finding.values["share"] > 0.4


def collinear(rng, n, p, spread):
    common = rng.normal(size=(n, 1))
    return common + spread * rng.normal(size=(n, p)), common[:, 0] + rng.normal(size=n)


def test_collinear_features_have_textbook_figures_and_measured_remedies(found, rng):
    X, y = collinear(rng, 80, 25, 0.1)
    finding = found(["linear", "knn"], X, y)["collinear-features"]
    assert (finding.severity, finding.models) == ("warning", ["linear"])
    assert finding.values["condition_number"] == pytest.approx(np.linalg.cond(StandardScaler().fit_transform(X)))
    worst, others = X[:, finding.columns[0]], np.delete(X, finding.columns[0], axis=1)
    explained = LinearRegression().fit(others, worst).score(others, worst)
    assert finding.values["inflation"][str(finding.columns[0])] == pytest.approx(1 / (1 - explained))
    remedies = finding.values["remedies"]
    assert list(remedies) == ["ridge", "principal-components", "variable-selection"]
    assert all(remedy["gain"] > 0 for remedy in remedies.values())


def test_remedies_for_a_classifier_with_probabilities(found, rng):
    X, y = collinear(rng, 80, 4, 0.1)
    X[:, 3] = X[:, 0] - X[:, 1]
    values = found("logistic", X, y > 0, metrics="log_loss", cv=3)["collinear-features"].values
    assert (values["case"], values["condition_number"], len(values["remedies"])) == ("exact", None, 3)


def test_collinearity_near_misses(found, rng):
    assert "collinear-features" not in found("linear", *collinear(rng, 200, 5, 0.6))
    assert "collinear-features" not in found("knn", *collinear(rng, 200, 5, 0.1))
    assert "collinear-features" not in found("linear", *line(rng, 100, 88))


def test_rank_loss_beside_a_huge_column(found, rng):
    X = np.column_stack([1e7 * rng.normal(size=200), rng.integers(2, size=200)])
    y = 3 * X[:, 1] + rng.normal(size=200)
    models = {"raw": LinearRegression(), "scaled": make_pipeline(StandardScaler(), LinearRegression())}
    finding = found(models, X, y)["rank-loss"]
    assert finding.models == ["raw"]
    assert (finding.values["kept"], finding.values["rank"]) == (LinearRegression().fit(X, y).rank_, 2)
    assert finding.values["repaired"] < 1.3 < 2.5 < finding.values["score"]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_truly_dependent_columns_are_no_loss_of_rank(found, rng, kind):
    X, y = line(rng)
    X = np.column_stack([X * [1, 1, 1e4], X[:, 0] + X[:, 1], np.eye(3)[np.arange(200) % 3]]).astype(kind)
    assert "rank-loss" not in found(LinearRegression(), X, y)
