import json
import os
import subprocess
import sys

import pytest

import careo
from careo.cli.main import COMMANDS


def test_help_imports_no_numerical_library():
    code = (
        "import sys; from careo.cli.main import careo; careo.main(['--help'], standalone_mode=False); "
        "assert not {'numpy', 'pandas', 'sklearn', 'rich'} & set(sys.modules)"
    )
    assert "compare" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_demo_shows_a_split_that_reverses_the_answer(cli):
    best, *_, worst = json.loads(cli("demo", "--json").out)["models"]
    assert worst["holdout"] < best["holdout"]
    assert best["best"] and not worst["best"]
    assert f"you would choose {worst['name']}" in " ".join(cli("demo").out.split())


def test_a_fault_of_our_own_exits_70(cli, monkeypatch):
    monkeypatch.setattr("careo.comparison.demo.demo", lambda: 1 / 0)
    outcome = cli("demo")
    assert outcome.code == 70 and "fault in careo" in outcome.err


def test_an_unknown_command_exits_2(cli):
    outcome = cli("compar")
    assert outcome.code == 2 and "Traceback" not in outcome.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    outcome = cli(command, "--help")
    assert outcome.code == 0 and f"careo {command}" in outcome.out


@pytest.mark.parametrize("name", careo.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(careo, name).__doc__


def test_a_terminal_without_accents_still_gets_the_result():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "careo", "explain", "overfitting", "--lang", "es"]
    assert b"sobreajuste" in subprocess.run(command, capture_output=True, env=ascii_only, check=True).stdout.lower()
