import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import careo
from careo.cli.main import main
from careo.render.terminal import as_text
from careo.render.translator import Translator


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(os.environ.get("CAREO_DATA", "no such folder"))
    if not folder.is_dir():
        pytest.skip("CAREO_DATA does not name a folder")
    return folder


@pytest.fixture(scope="session")
def digits(shared_data):
    """Postal digits 5 and 6: X, y and the given holdout."""
    train, test = (np.loadtxt(shared_data / "digits" / f"zip.{part}.gz") for part in ("train", "test"))
    train, test = (part[np.isin(part[:, 0], (5, 6))] for part in (train, test))
    return train[:, 1:], train[:, 0].astype(int), (test[:, 1:], test[:, 0].astype(int))


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process."""
    monkeypatch.setenv("LC_ALL", "C.UTF-8")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


AWKWARD = ["<script>", "$x_1$", "[red]", "a|b", "50% & up", "_private"]


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="session")
def awkward():
    """Models, classes and the target all have names that mean something to some renderer."""
    rng = np.random.default_rng(0)
    codes = np.arange(150) % 5
    X = rng.normal(size=(150, 2)) + 1.5 * codes[:, None]
    y = pd.Series(np.array(AWKWARD)[codes], name="</title><b>&amp;")
    models = {name: KNeighborsClassifier(2 * i + 1) for i, name in enumerate(AWKWARD)}
    models["\x1b[31m=1+1\n"] = DummyClassifier()
    return careo.compare(models, X[:120], y[:120], holdout=(X[120:], y[120:]), cv=careo.MonteCarlo(12), n_jobs=1)


@pytest.fixture(scope="session")
def awkward_page(awkward, tmp_path_factory):
    return awkward.report(tmp_path_factory.mktemp("page") / "report.html", margin=0.05)


@pytest.fixture(scope="session")
def in_full():
    """A result's text as `--details` prints it."""

    def text(result, lang="en"):
        document = result._document(Translator(lang))
        return as_text(replace(document, sections=document.full()))

    return text
