import bz2
import gzip
import io
import lzma
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from careo import InputError, read_table
from careo.tables import limits

CLEAN = 'city,income,age\nMálaga,1234.5,30\n"León, ES",987.25,41\nMálaga,2000,52\nLima,15.75,63\n'
EXPECTED = {
    "city": ["Málaga", "León, ES", "Málaga", "Lima"],
    "income": [1234.5, 987.25, 2000, 15.75],
    "age": [30, 41, 52, 63],
}
SEMICOLONS = "city;income;age\nMálaga;1234,5;30\nLeón, ES;987,25;41\nMálaga;2000;52\nLima;15,75;63\n"


def read(content, **overrides):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **overrides)


def column(*cells, **overrides):
    return read("n;x\n" + "".join(f"{i % 2};{cell}\n" for i, cell in enumerate(cells)), **overrides)["x"].tolist()


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


ROWS = [list(EXPECTED), *map(list, zip(*EXPECTED.values(), strict=True))]
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234,5", "1.234,5").replace("2000", "2.000"),
    "thousands spaces": SEMICOLONS.replace("1234,5", "1\xa0234,5"),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"'),
    "tabs": SEMICOLONS.replace(";", "\t"),
    "aligned": 'city  income age\nMálaga  1234.5\t30\n"León, ES" 987.25 41\n Málaga 2000 52\nLima 15.75 63 ',
    "space after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "loose accents": CLEAN.replace("á", "a\u0301", 1),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "group names": "Who,Figures,\n" + CLEAN,
    "units": CLEAN.replace("age\n", "age\n,EUR,years\n"),
    "totals": CLEAN + "Total,4237.5,186\n",
    "totals with no label": CLEAN + ",4237.5,186\n",
    "footnote": CLEAN + "\nSource: the city council\n",
    "empty rows": CLEAN.replace("41\n", "41\n\n,,\n  \n") + ",,\n,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the data only": CLEAN.replace("\n", ",\n").replace("age,", "age"),
    "one trailing separator": CLEAN.replace("30\n", "30,\n"),
    "letter case": CLEAN.replace("Málaga,2000", "MÁLAGA ,2000"),
    "each line in one cell": workbook(data=[[line] for line in CLEAN.splitlines()]),
    "each line in quotes": "".join('"' + line.replace('"', '""') + '"\n' for line in CLEAN.splitlines()),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(table=CLEAN),
    "parquet": pd.DataFrame(EXPECTED).to_parquet(),
    "workbook": workbook(notes=[["About"]], data=[["Sales"], [], *([None, *row] for row in ROWS)], empty=[]),
    "arff": "% About\n@RELATION r\n@attribute city string\n@attribute 'income' real\n@attribute age integer\n@data\n"
    + CLEAN.partition("\n")[2].replace('"', "'"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    pd.testing.assert_frame_equal(read(FORMS[form]), pd.DataFrame(EXPECTED))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("Auto.csv", (392, 9)), ("Auto.data", (397, 9)), ("Hitters.csv", (322, 20)), ("Default.csv", (10000, 4)),
        ("prostate.data", (97, 11)), ("winequality-red.csv", (1599, 12)), ("student-mat.csv", (395, 33)),
        ("titanic_train.csv", (891, 12)), ("Telco-Customer-Churn.csv", (7043, 21)), ("adult.test", (16281, 15)),
        ("parkinsons.data", (195, 24)), ("day.csv", (731, 16)), ("AirQualityUCI.csv", (9357, 15)),
        ("Paises.txt", (107, 5)), ("ENB2012_data.xlsx", (768, 10)), ("credit-g.arff", (1000, 21)),
        ("demsar2006_table6.csv", (14, 9)),
    ],
)  # fmt: skip
def test_public_tables_have_their_shapes(shared_data, name, shape):
    assert read_table(shared_data / "tables" / name).shape == shape


def test_public_tables_have_their_values(shared_data):
    def table(name):
        return read_table(shared_data / "tables" / name)

    pd.testing.assert_frame_equal(
        table("titanic_train.csv")[["Age", "Fare", "Cabin"]],
        pd.read_csv(shared_data / "tables/titanic_train.csv")[["Age", "Fare", "Cabin"]],
    )
    assert table("Auto.data")["horsepower"].isna().sum() == 5
    assert table("Telco-Customer-Churn.csv")["TotalCharges"].isna().sum() == 11
    assert set(table("student-mat.csv")["school"]) == {"GP", "MS"}
    assert "Afganistán" in set(table("Paises.txt")["Pais"])
    air = table("AirQualityUCI.csv")
    assert air["Date"].is_monotonic_increasing and (air["CO(GT)"] == -200).sum() == 1683
    digits = shared_data / "digits" / "zip.test.gz"
    np.testing.assert_array_equal(read_table(digits), np.loadtxt(digits))


def test_words_for_missing_count_among_numbers_but_not_among_labels():
    np.testing.assert_array_equal(column(1, "NA", "?", " ", "#DIV/0!", 2.5), [1, *[np.nan] * 4, 2.5])
    assert column("NA", "None", "EU", "null") == ["NA", "None", "EU", "null"]
    assert pd.isna(column("NA", "EU", "EU", na="NA")[0])
    assert np.isnan(column("-200,0", "1,5", "-200", na=-200)[::2]).all()


def test_a_fraction_after_30000_whole_numbers_is_kept():
    assert column(*[1, 2] * 15000, 2.5)[-1] == 2.5


def test_numbers_read_back_exactly():
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    assert column(*values) == values.tolist()


def test_long_identifiers_and_columns_named_as_text_stay_as_written():
    assert column(2**53 + 1, 2**53, 10**30) == [str(2**53 + 1), str(2**53), str(10**30)]
    assert column("007", "7", "1.10", "NA", text=["X", "absent"]) == ["007", "7", "1.10", "NA"]


def test_labels_that_start_as_numbers_or_differ_in_case_by_design_are_kept():
    assert set(column(*["0", "1", "2", "3+"] * 5)) == {"0", "1", "2", "3+"}
    assert column("AA", "Aa", "aa", "AA") == ["AA", "Aa", "aa", "AA"]
    assert column("Y", "y", "N", "Y") == ["Y", "Y", "N", "Y"]
    assert column("TRUE", "false", "True") == [True, False, True]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01"), ("31/01/2024", "01/02/2024"), ("1/31/2024", "2/1/2024"),
        ("31.01.2024", "01.02.2024"), ("2024/01/31", "2024/02/01"), ("31 Jan 2024", "1 Feb 2024"),
        ("January 31, 2024", "February 1, 2024"), ("31-ene-24", "01-feb-24"), ("31 de enero de 2024", "1/2/2024"),
        ("31/01/2024 00:00", "2024-02-01"), ("2024-01-31T01:00+01:00", "2024-02-01T00:00Z"),
    ],
)  # fmt: skip
def test_date_spellings(cells):
    order = {"dates": "day-first"} if "enero" in cells[0] else {}
    assert column(*cells, **order) == [datetime(2024, 1, 31), datetime(2024, 2, 1)]


def test_what_is_ambiguous_is_refused_and_an_option_settles_it():
    with pytest.raises(InputError, match=r"01/02/2024.*--dates day-first"):
        column("01/02/2024", "03/04/2024")
    assert column("01/02/2024", "03/04/2024", dates="month-first")[0] == datetime(2024, 1, 2)
    with pytest.raises(InputError, match=r'"1.234".*line 2.*--decimal'):
        column("1.234", "950")
    assert column("1.234", "950", decimal=",") == [1234, 950]
    assert column("1.234", "950", decimal=".") == [1.234, 950]
    assert read("a;b\n1.234;0,5\n950;1,5\n")["a"].tolist() == [1234, 950]


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("1,2.5,a\n4,3.5,b\n7,1.5,a\n", ["0", "1", "2"], 3),
        ("?,2.5,a\n4,3.5,b\n7,1.5,a\n", ["0", "1", "2"], 3),
        ("p,x,s\ne,x,y\ne,b,s\np,x,y\np,b,s\ne,x,s\n", ["0", "1", "2"], 6),
        ("kind,cap,skin\ne,x,y\ne,b,s\np,x,y\n", ["kind", "cap", "skin"], 3),
        ("country,2019,2020\nPeru,1.5,2.5\nChile,3.5,1.5\n", ["country", "2019", "2020"], 2),
        ("0,1,2,label\n.5,.1,.2,1\n.4,.3,.9,0\n", ["0", "1", "2", "label"], 2),
        ("0,1,2\n.5,.1,.2\n.4,.3,.9\n", ["0", "1", "2"], 2),
        ('"a" "b"\n"1" 5 x\n"2" 3 y\n"3" 3 y\n', ["Unnamed: 0", "a", "b"], 3),
        ("# a b\n1.5 2\n3.5 4\n", ["a", "b"], 2),
        ("firm,x,y\nShell,1,7\nBP,2,8\nEni,5,9\nTotal,3,6\n", ["firm", "x", "y"], 4),
        ("a,b,c\n,,x\n1,2,x\n3,4,y\n5,6,x\n", ["a", "b", "c"], 4),
        ("note\nfirst of all\nsecond of all\n", ["note"], 2),
        ("text,y\nso far so good,1\nnot at all good,0\nvery very very bad,0\n", ["text", "y"], 3),
    ],
)
def test_the_header_is_told_from_the_data(content, names, n_rows):
    frame = read(content)
    assert (list(frame), len(frame)) == (names, n_rows)


def test_guesses_can_be_overridden():
    assert read("1,2\n3,4\n5,6\n", header=True).to_dict("list") == {"1": [3, 5], "2": [4, 6]}
    assert read("a,b\nc,d\ne,f\n", header=False).shape == (3, 2)
    assert list(read("x,y\na,b\n1,2\n3,4\n", skip=1)) == ["a", "b"]
    assert list(read("a:b\n1:2\n", sep=":")) == ["a", "b"]
    assert read("город,n\nМосква,1\nКазань,2\n".encode("cp1251"), encoding="cp1251")["город"][0] == "Москва"
    assert list(read(workbook(big=ROWS, small=[["a"], [1]]), sheet="Small")) == ["a"]


def test_a_workbook_keeps_its_own_numbers_and_dates():
    frame = read(
        workbook(data=[["when", "a", "b"], [date(2024, 1, 2), 1.234, "0,5"], [date(2024, 3, 4), 5.678, "1,5"]])
    )
    assert frame.to_dict("list") == {
        "when": [datetime(2024, 1, 2), datetime(2024, 3, 4)],
        "a": [1.234, 5.678],
        "b": [0.5, 1.5],
    }


def test_cells_merged_down_a_column_give_each_row_the_value(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=ROWS)))
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "merged.xlsx")
    assert read_table(tmp_path / "merged.xlsx")["city"].tolist() == ["Málaga", "Málaga", "Málaga", "Lima"]


def test_a_parquet_file_keeps_its_types_and_a_named_index(tmp_path):
    pd.DataFrame(EXPECTED).set_index("city").to_parquet(tmp_path / "table.parquet")
    frame = read_table(tmp_path / "table.parquet", text=["city", "age"])
    assert frame.to_dict("list") == EXPECTED and frame["city"].dtype == "category"
    frame.loc[0, "income"] = 1


def test_day_numbers_are_dates_only_under_a_name_that_says_so():
    frame = read("date,income\n45322,45322\n45323,45323\n")
    assert frame.iloc[0].tolist() == [datetime(2024, 1, 31), 45322]


def test_arff_keeps_nominal_numbers_as_categories():
    frame = read("@relation r\n@attribute a {1,2}\n@attribute b numeric\n@data\n1,?\n?,2\n2,3\n")
    assert frame["a"].dtype == "category" and frame.isna().sum().tolist() == [1, 1]


NUMBERS = "a,b\n" + "".join(f"{i}.5,x\n" for i in range(30))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b,a\n1,2,3\n", 'more than one column named "a"'),
        (NUMBERS + NUMBERS, r"line 32.*repeats the header"),
        (NUMBERS.replace("\n7.5", "\nabout 7"), r'row 8 \(line 9\).*"about 7".*--na'),
        (NUMBERS.replace("\n0.5", "\nzero"), r'line 2.*"zero"'),
        (NUMBERS.replace("\n7.5", "\n\x1b[2J"), r'"\\x1b\[2J"'),
        (NUMBERS.replace("\n7.5,x", "\n7.5,x,y"), "line 9 .* 3 values where 2"),
        (NUMBERS.replace("\n7.5,x", "\n7.5"), "line 9 .* where 2"),
        (NUMBERS.replace("\n7.5,x", '\n7.5,"x'), "a quote opens in line 9"),
        ("a,b\n" + "2024-01-31,1\n" * 30 + "2024-02-30,1\n", 'holds dates.*"2024-02-30"'),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 9, "is not text"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be unpacked"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        (b"PAR1\0\0 cut short", "Parquet"),
        (b"\xd0\xcf\x11\xe0 cut short", "workbook"),
        (workbook(empty=[]), "is empty"),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse ARFF"),
        ("," * 200_000 + "1\n", "limit is 100,000"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_bad_files_are_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "churn.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=r'Did you mean "churn\.csv"'):
        read_table(tmp_path / "chrun.csv")


def test_limits_refuse_before_the_content_is_held(monkeypatch, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(3 * 2**30)
    with pytest.raises(InputError, match="limit of 2 GiB"):
        read_table(tmp_path / "huge.csv")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(InputError, match="1,000,000 rows by 16,384 columns"):
        read_table(tmp_path / "stray.xlsx")
    with monkeypatch.context() as capped, pytest.raises(InputError, match="limit of 1 MiB of memory"):
        capped.setattr(limits, "memory_cap", lambda: 2**20)
        read("a,b\n" + "1,2\n" * 2**16)
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**20)
    for packed in (gzip.compress(b"0" * 2**22), zipped(table=b"0" * 2**22)):
        with pytest.raises(InputError, match="250 times its size"):
            read(packed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_that_is_nothing_like_prose_keeps_its_signs(encoding):
    rng = np.random.default_rng(0)
    for _ in range(15):
        cells = rng.choice(["5€ each", "Nº", "ÉÉ", "±x", "µg/m³", "©", "¿qué?"], 2, replace=False)[
            rng.integers(2, size=9)
        ]
        text = "sign,n\n" + "".join(f"{cell},{i}\n" for i, cell in enumerate(cells))
        assert read(text.encode(encoding))["sign"].tolist() == cells.tolist()


@pytest.mark.parametrize("encoding", ["windows-1251", "KOI8-R", "utf-8-sig", "utf-16-le"])
def test_a_named_encoding_is_believed(encoding):
    frame = read(("имя,y\n" + "да,1\n" * 40).encode(encoding), encoding=encoding)
    assert frame.to_dict("list") == {"имя": ["да"] * 40, "y": [1] * 40}


def test_an_amount_per_day_is_no_date():
    frame = read("day,steps per day\n45322,20000\n45323,31000\n")
    assert [kind.kind for kind in frame.dtypes] == ["M", "i"]


def test_a_last_row_is_no_total_if_others_have_its_label():
    assert len(read("loss,x,y\n" + "partial,1,2\ntotal,3,4\n" * 3 + "total,5,\n")) == 7


def test_the_names_that_pandas_gives_whole_numbers_are_a_header():
    saved = pd.DataFrame(np.random.default_rng(0).integers(2, size=(20, 4)))
    assert read(saved.to_csv(index=False)).to_numpy().tolist() == saved.to_numpy().tolist()


def test_a_bare_share_among_percentages_is_ambiguous():
    assert column("5%", "0", "12", "7.5%") == [5, 0, 12, 7.5]
    with pytest.raises(InputError, match=r"may mean 0\.05% or 5%"):
        column("5%", "0.05", "12%", "7%")
