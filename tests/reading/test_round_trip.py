"""Random tables, written in the ways that people and programs write them, read back as they were."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from careo import InputError, read_table
from careo.reading import bulk

LABELS = ["Málaga", "São Paulo", "año", "NA", "None", "a, b", "c; d", 'the "best"', "x|y", "über", "yes", "O'Neil"]
NAMES = ["precio", "año fiscal", "size (cm)", "Größe", "x1", "a,b", "rate %", "kind", "when"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d", "%B %d, %Y", "%d-%m-%y"]


def random_table(rng, n_rows):
    def gaps(values):
        return pd.Series(values).mask((rng.random(n_rows) < 0.1) & (np.arange(n_rows) > 0))

    makers = {
        "amounts": lambda: gaps(np.r_[0.25, rng.normal(0, 10.0 ** rng.integers(6), n_rows - 1).round(2)]),
        "counts": lambda: pd.Series(rng.integers(-5, 900, n_rows)),
        "labels": lambda: gaps(np.r_[["Lima"], rng.choice(rng.choice(LABELS, 4), n_rows - 1)]),
        "truths": lambda: pd.Series(rng.random(n_rows) < 0.5),
        "dates": lambda: gaps(
            np.datetime64("2021-01-31", "us") + np.r_[0, rng.integers(900, size=n_rows - 1)].astype("m8[D]")
        ),
    }
    kinds = rng.permutation(["counts", "amounts", *rng.choice(list(makers), rng.integers(6))])
    return pd.DataFrame({str(name): makers[kind]() for name, kind in zip(rng.permutation(NAMES), kinds, strict=False)})


def as_text(table, rng, comma):
    grouped, blank, form = rng.random() < 0.3, rng.choice(["", "NA", "?", "n/a", " "]), rng.choice(DATES)
    marks = str.maketrans(",.", ".,") if comma else {}

    def cell(value, kind):
        if pd.isna(value):
            return "" if kind == "O" else blank
        if kind == "f":
            return (f"{value:,.2f}" if grouped else repr(value)).translate(marks)
        return value.strftime(form) if kind == "M" else str(value).upper() if kind == "b" else str(value)

    return [list(row) for row in zip(*([cell(v, c.dtype.kind) for v in c] for _, c in table.items()), strict=True)]


def laid_out(table, rows, rng):
    if rng.random() < 0.2:
        rows.insert(rng.integers(1, len(rows)), [""] * table.shape[1])
    if rng.random() < 0.2:
        table = table.set_axis([str(j) for j in range(table.shape[1])], axis=1)
    else:
        rows.insert(0, [name + " " * rng.integers(2) for name in table])
    if rng.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    return table, [["Yearly report"], []] * (rng.random() < 0.3) + rows + [[]] * rng.integers(3)


def delimited(table, rng):
    sep = rng.choice([",", ";", "\t", "|"])
    expected, rows = laid_out(table, as_text(table, rng, comma=rng.random() < 0.4), rng)
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL], p=[0.8, 0.2]).item()
    csv.writer(text, delimiter=sep, lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting).writerows(rows)
    return expected, text.getvalue()


@pytest.mark.parametrize("seed", range(10))
def test_delimited_text(seed):
    for case in range(25):
        rng = np.random.default_rng([seed, case])
        expected, text = delimited(random_table(rng, rng.integers(6, 60)), rng)
        content = text.encode(rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
        content = gzip.compress(content) if rng.random() < 0.1 else content
        pd.testing.assert_frame_equal(read_table(io.BytesIO(content)), expected, check_exact=True, obj=text)


@pytest.mark.parametrize("seed", range(20))
def test_workbooks(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, rng.integers(6, 40))
    native = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    expected, rows = laid_out(table, native if seed % 2 else as_text(table, rng, comma=seed % 4), rng)
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    book.save(saved)
    pd.testing.assert_frame_equal(read_table(io.BytesIO(saved.getvalue())), expected, check_exact=True)


@pytest.fixture
def outcomes(monkeypatch, tmp_path):
    """What the quick way and the careful way make of one text, and whether the quick way took it."""
    monkeypatch.setattr(bulk, "SMALLEST", 0)
    monkeypatch.setattr(bulk, "_HEAD_BYTES", 2500)
    taken = []
    monkeypatch.setattr(
        "careo.reading.table.read_bulk", lambda *given: taken.append(bulk.read_bulk(*given)) or taken[-1]
    )

    def outcome(source):
        try:
            return read_table(source)
        except InputError as error:
            return str(error).replace("the stream", "table.csv")

    def compare(content):
        taken.clear()
        (tmp_path / "table.csv").write_bytes(content)
        quick, careful = outcome(tmp_path / "table.csv"), outcome(io.BytesIO(content))
        if isinstance(careful, str):
            assert isinstance(quick, str) and quick == careful
        else:
            pd.testing.assert_frame_equal(quick, careful, check_exact=True)
        return bool(taken and taken[0])

    return compare


@pytest.mark.skipif(not bulk._IS_FAST, reason="this pandas has no parallel parser")
class TestLargeFiles:
    BODY = "n,x,label,when,ok,z\n" + "".join(
        f"{i % 7},{i / 7},Lima,2024-01-{i % 9 + 10},True,{i}\n" for i in range(200)
    )

    def test_random_tables_are_the_same_either_way(self, outcomes):
        generators = [np.random.default_rng(seed) for seed in range(40)]
        assert sum(outcomes(delimited(random_table(rng, 300), rng)[1].encode()) for rng in generators) >= 3

    @pytest.mark.parametrize(
        "row", ["1,2,Quito,2024-02-01,False,3", "2.5,NA, LIMA ,,True,3", "1,2,a\u0301,31/01/2024,true,", ""]
    )
    def test_clean_rows_are_taken(self, outcomes, row):
        assert outcomes(f"{self.BODY}{row}\n1,2,Lima,2024-02-01,True,3\n".encode())

    @pytest.mark.parametrize(
        "row",
        [
            "1,2,Lima,2024-02-01,True", "1,2,Lima,2024-02-01,True,3,4", "1,two,Lima,2024-02-01,True,3", ",,,,,",
            '1,2,"Lima,2024-02-01,True,3\n1,2,"Lima,2024-02-01,True,3', "n,x,label,when,ok,z", "1,2,Lima,soon,True,3",
            "1,2,León,2024-02-01,True,3", "1,2,Lima,2024-02-01,,3", "1,2,Lima,2024-02-01,True,99999999999999999999",
            ",2842.857,Total,,,19900", "Source: the council",
        ],
    )  # fmt: skip
    @pytest.mark.parametrize("after", ["", "1,2,Lima,2024-02-01,True,3\n"])
    def test_late_faults_are_the_same_either_way(self, outcomes, row, after):
        outcomes(f"{self.BODY}{row}\n{after}".encode("cp1252"))
