import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import careo


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(-1, 1, 90), "patient": [f"p{i // 2}" for i in range(90)]})
    frame["y"] = np.sin(3 * frame.x) + rng.normal(0, 0.3, 90)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize("name", ["bias_variance", "optimism", "learning_curve"])
def test_a_command_gives_what_python_gives(cli, table, name):
    arguments = (table, "--target", "y", "--group", "patient", "--model", "poly:degree=1,3,9", "--seed", 3)
    done = cli(name.replace("_", "-"), *arguments, "--json")
    result = getattr(careo, name)("poly:degree=1,3,9", careo.read_table(table), "y", groups="patient", random_state=3)
    assert done.code == 0 and json.loads(done.out) == result.to_dict()
    assert "poly(degree=3)" in result.to_dict()["reading"]


def test_simulate_takes_a_named_truth(cli):
    found = json.loads(cli("simulate", "--truth", "bump", "--replicates", 20, "--json").out)
    assert found == careo.simulate("poly:degree=1..9", truth="bump", n=60, noise_sd=0.3, replicates=20).to_dict()


def test_simulate_takes_a_truth_from_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text("noise_sd = 2\ndef truth(X):\n    return X[:, 0] ** 2\n")
    done = cli("simulate", "--truth", tmp_path / "mine.py", "--fixed", "--rows", 40, "--model", "linear", "--json")
    (row,) = json.loads(done.out)["models"]
    assert [row["noise"], row["bias2"], row["variance"]] == pytest.approx([4, 4 / 45, 4 * 2 / 40], rel=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [("f = 1", "does not define `truth`"), ("1 / 0", "line 1"), ("def truth(X): return X[:, 5]", "IndexError")],
)
def test_a_faulty_truth_is_bad_input(cli, tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    done = cli("simulate", "--truth", tmp_path / "mine.py")
    assert done.code == 2 and message in done.err and "Traceback" not in done.err


def test_optimism_needs_no_data_for_the_exact_curves(cli):
    assert "500 rows afford 25 parameters" in cli("optimism", "--rows", 500).out
    assert json.loads(cli("optimism", "--rows=500", "--noise-sd", 2, "--gap", 0.8, "--json").out)["affordable"] == 50


@pytest.mark.parametrize("name", ["simulate", "bias_variance", "optimism", "learning_curve", "optimism_curve"])
def test_every_result_has_a_report_with_figures_in_both_languages(table, tmp_path, name):
    models = [{"<b>$x$": Ridge()}, "poly:degree=1,3,9"]
    if name == "simulate":
        result = careo.simulate(models, truth="sine", n=30, noise_sd=0.3, replicates=20)
    elif name == "optimism_curve":
        result = careo.optimism_curve(60)
    else:
        result = getattr(careo, name)(models, pd.read_csv(table), "y", drop=["patient"])
    page = result.report(tmp_path / "report.html", lang="es").read_text("utf-8")
    assert "entrenamiento" in page and "<b>$x$" not in page and result.plot().axes
    assert "training" in result._repr_html_() and max(map(len, repr(result).splitlines())) <= 80
