import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from careo.cli.main import main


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
