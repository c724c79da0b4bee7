"""Random tables, written in the ways that people and programs write them, read back as they were."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from careo import read_table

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
    if blank == "NA" and table.isin(["NA"]).any(axis=None):
        blank = "n/a"  # A file that marks its gaps with NA cannot have it as a label too.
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
