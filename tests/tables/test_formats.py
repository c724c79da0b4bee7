"""JSON Lines, Feather, Stata, SAS and SPSS, as their own libraries write them."""

import gzip
import io
import pickle
import sqlite3
import sys

import numpy as np
import pandas as pd
import pytest

import careo

TABLE = pd.DataFrame(
    {
        "spend": [1.5, 0.0, np.nan, -4.25, 1.234],
        "city": ["Lima", "Cañete", None, "Lima", "Quito"],
        "plan": [2.0, 1.0, 3.0, np.nan, 1.0],
        "age": [30.0, 99.0, 41.0, 52.0, 63.0],
        "joined": pd.to_datetime(["2024-01-31", "2024-02-01", "2023-12-25", "2024-03-03", "2024-03-04"]),
    }
)
LABELS = {"plan": {1: "free", 2: "basic", 3: "basic"}, "age": {99: "refused"}}


def write(kind, path):
    if kind == "jsonl":
        TABLE.to_json(path, orient="records", lines=True, date_format="iso")
    elif kind == "feather":
        TABLE.to_feather(path)
    elif kind.startswith("stata"):
        TABLE.to_stata(path, write_index=False, version=int(kind[5:]), value_labels=LABELS)
    elif kind == "xpt":
        pytest.importorskip("pyreadstat").write_xport(TABLE, str(path), file_format_version=5)
    else:
        pyreadstat = pytest.importorskip("pyreadstat")
        pyreadstat.write_sav(TABLE, str(path), variable_value_labels=LABELS, compress=kind == "zsav")
    return path


def values(column):
    return [None if pd.isna(each) else each for each in column]


KINDS = ["jsonl", "feather", "stata114", "stata118", "xpt", "sav", "zsav"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_comes_back_whatever_the_file_is_called(kind, tmp_path):
    content = write(kind, tmp_path / "table").read_bytes()
    for source in (tmp_path / "table", io.BytesIO(gzip.compress(content))):
        table = careo.read_table(source)
        assert list(table) == list(TABLE)
        for name in ["spend", "city", "age", *(["joined"] if kind != "xpt" else [])]:
            assert values(table[name]) == values(TABLE[name])
    assert values(careo.read_table(tmp_path / "table", na=99)["age"]) == [30, None, 41, 52, 63]


@pytest.mark.parametrize("kind", ["stata114", "stata118", "sav"])
def test_value_labels_are_categories_unless_only_some_values_have_one(kind, tmp_path, cli):
    path = write(kind, tmp_path / "table")
    table = careo.read_table(path)
    assert values(table["plan"]) == ["basic", "free", "basic", None, "free"]
    assert list(table["plan"].cat.categories) == ["free", "basic"]
    assert table["age"].dtype.kind == "f"
    assert values(careo.read_table(path, na="free")["plan"]) == ["basic", None, "basic", None, None]
    assert "only some values have labels, in age" in cli("check", path, "--target", "age", "--na", "").err


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_file_that_was_cut_short_is_refused(kind, tmp_path):
    content = write(kind, tmp_path / "table").read_bytes()
    with pytest.raises(careo.InputError, match="cannot be read as"):
        careo.read_table(io.BytesIO(content[: len(content) // 3]))


def test_json_lines_may_nest_lack_keys_and_mix_types():
    lines = [
        '{"id": 9007199254740993, "home": {"city": "Lima"}, "spend": 1.5, "paid": true}',
        "",
        '{"spend": "2.5", "id": 9007199254740995, "paid": false, "tags": ["a"]}',
        '{"id": 9007199254740997, "home": {"city": "Quito"}, "spend": NaN, "paid": true}',
    ]
    table = careo.read_table(io.BytesIO("\r\n".join(lines).encode("utf-8-sig")))
    assert table["id"].nunique() == 3
    assert values(table["home.city"]) == ["Lima", None, "Quito"]
    assert values(table["spend"]) == [1.5, 2.5, None]
    assert values(table["paid"]) == [True, False, True]
    with pytest.raises(careo.InputError, match="line 5 of the stream is not a whole JSON object"):
        careo.read_table(io.StringIO("\n".join([*lines, '{"id": 4, "spe'])))


def test_spss_without_its_package_names_the_extra(tmp_path, monkeypatch):
    path = write("sav", tmp_path / "table")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(careo.InputError, match=r"careo\[spss\]"):
        careo.read_table(path)


def test_a_format_that_is_not_read_is_named():
    array, database = io.BytesIO(), sqlite3.connect(":memory:")
    np.save(array, np.eye(2))
    database.execute("create table t (a)")
    files = {
        "pickle": pickle.dumps(TABLE),
        "NumPy": array.getvalue(),
        "SQLite": database.serialize(),
        "R data": gzip.compress(b"X\n\0\0\0\x03\0\x04\x02\x02"),
        "not with one object on each line": TABLE.to_json(date_format="iso").encode(),
        "HTML": TABLE.to_html().encode(),
    }
    database.close()
    for kind, content in files.items():
        with pytest.raises(careo.InputError, match=kind):
            careo.read_table(io.BytesIO(content))
