"""Every public name explains itself in numpydoc's form, and its examples run."""

import dataclasses
import doctest
import inspect
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import careo

# Codes of numpydoc's checks. These ask for optional sections, another order, or the summary on a line of its own.
NOT_REQUIRED = {"ES01", "EX01", "GL01", "PR03", "PR07", "RT02", "RT03", "SA01"}
UNNAMED_PARAMETER, NO_RETURNS = "PR01", "RT01"


def members_of(name):
    """The methods and properties that careo wrote. Those of Metric serve the package, and are not promised."""
    kind = getattr(careo, name)
    if not inspect.isclass(kind) or kind is careo.Metric:
        return []
    ours = [base for base in kind.__mro__ if base.__module__.startswith("careo.")]
    written = {member for base in ours for member, value in vars(base).items() if is_written(value)}
    return [f"{name}.{member}" for member in sorted(written) if not member.startswith("_")]


def is_written(value):
    return isinstance(value, property | cached_property) or (inspect.isfunction(value) and not is_generated(value))


def is_generated(function):
    """scikit-learn adds methods such as set_fit_request to its subclasses."""
    return not function.__module__.startswith("careo.")


def find(path):
    name, _, member = path.partition(".")
    return getattr(getattr(careo, name), member) if member else getattr(careo, name)


def names_in(docstring, *sections):
    parsed = NumpyDocString(docstring)
    return {name.strip() for section in sections for entry in parsed[section] for name in entry.name.split(",")}


PUBLIC = [path for name in careo.__all__ for path in (name, *members_of(name))]


@pytest.mark.parametrize("path", PUBLIC)
def test_the_docstring_is_valid_and_names_every_parameter(path):
    documented, allowed = find(path), set(NOT_REQUIRED)
    if isinstance(documented, property | cached_property):
        allowed |= {UNNAMED_PARAMETER, NO_RETURNS}
    elif inspect.isclass(documented) and not is_made_by_users(documented):
        allowed |= {UNNAMED_PARAMETER}
    errors = validate(f"careo.{path}")["errors"]
    assert [error for error in errors if error[0] not in allowed] == []


def is_made_by_users(kind):
    return hasattr(kind, "get_params") or bool(names_in(inspect.getdoc(kind), "Parameters"))


@pytest.mark.parametrize("name", [name for name in careo.__all__ if dataclasses.is_dataclass(find(name))])
def test_a_record_names_every_field(name):
    fields = {field.name for field in dataclasses.fields(find(name)) if field.init and not field.name.startswith("_")}
    assert fields <= names_in(inspect.getdoc(find(name)), "Parameters", "Attributes")


def test_every_public_function_has_an_example():
    functions = [name for name in careo.__all__ if inspect.isfunction(find(name))]
    assert [name for name in functions if ">>>" not in inspect.getdoc(find(name))] == []


@pytest.mark.parametrize("path", [path for path in PUBLIC if ">>>" in (find(path).__doc__ or "")])
def test_the_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(inspect.getdoc(find(path)), {}, path, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed
