import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import careo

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
