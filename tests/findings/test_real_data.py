"""What a careful reader finds in public data sets."""

import json

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import careo


def test_digits(worded, digits):
    X, y, holdout = digits
    findings = worded(careo.compare(["linear", "knn:k=1,3,5,7,9,11,13,15"], X, y, holdout=holdout, scale=False))
    assert findings["guaranteed-training-score"].models == ["knn(k=1)"]
    assert "knn(k=3)" in findings["test-below-train"].models
    assert findings["atypical-holdout"].models[0] == "linear"
    assert findings["misleading-training-rank"].models == ["linear"]
    gap = findings["exaggerated-gap"]
    assert gap.models == ["linear", "knn(k=3)"]
    assert gap.values["holdout_ratio"] == pytest.approx(16)
    assert gap.values["repeated_ratio"] == pytest.approx(3, abs=0.4)
    assert findings["collinear-features"].values["remedies"]["ridge"]["gain"] > 0
    assert all(finding.severity != "critical" for finding in findings.values())


@pytest.fixture
def on_table(cli, shared_data):
    def run(name, target, *options):
        models = ("--model", "linear", "--model", "knn:k=1", "--jobs", 1)
        outcome = cli("compare", shared_data / "tables" / name, "--target", target, *models, "--json", *options)
        assert outcome.code == 0 and "careo skipped" not in outcome.err
        result = json.loads(outcome.out)
        return result["verdict"], {finding["code"]: finding for finding in result["findings"]}

    return run


def test_bike_rentals_leak_and_lie_in_time(on_table):
    verdict, findings = on_table("day.csv", "cnt")
    assert list(findings)[:2] == ["leaking-column", "time-order"]
    assert findings["leaking-column"]["columns"] == ["casual", "registered"]
    assert "--drop casual,registered" in verdict and "--time dteday" in verdict
    _, findings = on_table("day.csv", "cnt", "--drop", "casual,registered", "--time", "dteday")
    assert not findings.keys() & {"leaking-column", "time-order"}


def test_voice_recordings_belong_to_32_subjects(on_table):
    verdict, findings = on_table("parkinsons.data", "status")
    values = findings["hidden-groups"]["values"]
    assert (findings["hidden-groups"]["columns"], values["groups"]) == (["name"], 32)
    assert values["price"]["before"][0] == pytest.approx(0.046, abs=0.02)
    assert values["price"]["after"][0] == pytest.approx(0.256, abs=0.05)
    assert "--group 'name~^.*_'" in verdict
    assert "hidden-groups" not in on_table("parkinsons.data", "status", "--group", "name~^.*_")[1]


def test_wines_are_repeated(on_table):
    _, findings = on_table("winequality-red.csv", "quality")
    assert findings["duplicate-rows"]["values"]["copies"] == 240
    assert findings["duplicate-rows"]["severity"] == "critical"


def test_the_passenger_number_was_left_out(on_table):
    finding = on_table("titanic_train.csv", "Survived")[1]["identifier-column"]
    assert "PassengerId" in finding["columns"] and finding["severity"] == "info"


def test_raw_powers_of_horsepower_lose_rank(found, shared_data):
    cars = careo.read_table(shared_data / "tables" / "Auto.csv")
    models = {f"degree {d}": make_pipeline(PolynomialFeatures(d), LinearRegression()) for d in (2, 3, 5)}
    finding = found(models, cars[["horsepower"]], cars["mpg"])["rank-loss"]
    assert finding.models == ["degree 5", "degree 3"]
    assert finding.values["score"] == pytest.approx(26.74, rel=0.05)
    assert finding.values["repaired"] == pytest.approx(19.03, rel=0.05)
