"""Files as R, Weka and other programs write them."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pytest

import careo
from careo import InputError


def read(text, **options):
    return careo.read_table(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def penguins(mark, mass):
    rows = [f"{3000 + 7 * i},{['FEMALE', 'MALE'][i % 2]},{['US', 'NA', 'PE', 'CL'][i % 4]}" for i in range(40)]
    return "\n".join(["mass,sex,country", *rows, f"{mass},{mark},US"])


@pytest.mark.parametrize("mark", ["NA", "?", "NULL", "\\N"])
def test_a_mark_for_missing_numbers_marks_missing_words_too(mark):
    table = read(penguins(mark, mark))
    assert table.isna().sum().to_dict() == {"mass": 1, "sex": 1, "country": 0}
    assert careo.check("knn", table, "sex").to_dict()["classes"] == {"FEMALE": 20, "MALE": 20}
    assert mark in set(read(penguins(mark, mark), na="")["sex"])


def test_without_that_evidence_such_a_class_is_asked_about():
    table = read(penguins("NA", 3500))
    with pytest.raises(InputError, match=r'--na "NA".*--na ""'):
        careo.check("knn", table, "sex")
    assert [len(careo.check("knn", table, "sex", na=na).to_dict()["classes"]) for na in ("NA", "")] == [2, 3]


NOW = date.today().year


def with_short_years(years, form="%d-%b-%y"):
    days = pd.to_datetime([f"{year}-03-16" for year in years])
    return days, pd.DataFrame({"when": days.strftime(form), "n": range(len(days))}).to_csv(index=False)


@pytest.mark.parametrize("form", ["%d-%b-%y", "%m/%d/%y"])
@pytest.mark.parametrize(("first", "last"), [(97, 46), (112, 37), (80, 5), (30, 0), (3, 1), (60, 58)])
def test_years_of_two_digits_lie_in_one_stretch_of_the_past(first, last, form):
    days, text = with_short_years(range(NOW - first, NOW - last + 1), form)
    assert read(text)["when"].tolist() == days.tolist()


def test_years_that_could_be_read_two_ways_are_asked_about():
    with pytest.raises(InputError, match=f"two digits, and the latest may be {NOW - 96} or {NOW + 4}"):
        read(with_short_years(range(NOW - 3, NOW + 5))[1])


def test_arff_is_read_as_weka_reads_it():
    table = read(
        """@relation r
        @attribute n numeric % a count
        @attribute 'it\\'s' string
        @attribute day date "dd/MM/yyyy HH:mm"
        @attribute ok {yes, no, '?'}
        @data
        1,'it\\'s',"01/02/2024 10:30",yes % checked
        2,"e f",'03/02/2024 00:00','?'
        3\t'50%'\t?\t?
        4, 007, "05/02/2024 00:00", no, {5}
        """
    )
    assert table["it's"].tolist() == ["it's", "e f", "50%", "007"]
    assert table["ok"].tolist()[:2] == ["yes", "?"] and table["ok"].isna().tolist() == [False, False, True, False]
    assert table["day"][0] == pd.Timestamp("2024-02-01 10:30") and table["day"].isna().sum() == 1
    assert table["instance_weight"].tolist() == [1, 1, 1, 5]


def test_the_weights_of_an_arff_file_weigh_its_rows():
    rows = [f"{i},{i % 5 + i / 10}" + (",{4}" if i % 3 else "") for i in range(30)]
    table = read("\n".join(["@relation r", "@attribute x real", "@attribute y real", "@data", *rows]))
    plain = careo.compare("linear", table[["x"]].to_numpy(), table["y"], sample_weight=table["instance_weight"], cv=3)
    pd.testing.assert_frame_equal(careo.compare("linear", table, "y", cv=3).scores(), plain.scores())


@pytest.mark.parametrize("closing", ['she wrote "later" and left', 'until then"', "nothing"])
@pytest.mark.parametrize("row", [0, 40, 59])
def test_tabs_without_quoting_keep_their_quotes(row, closing):
    texts = [f"message number {i}" for i in range(60)]
    texts[row], texts[50], texts[55] = '"see you there', closing, '"Hello" she said'
    table = read("".join(f"{['ham', 'spam'][i % 2]}\t{text}\n" for i, text in enumerate(texts)), header=False)
    assert table["1"].tolist() == texts


def test_tabs_with_quoting_keep_their_line_breaks():
    table = pd.DataFrame({"n": range(9), "text": ['a "b"', "two\nlines", "a\ttab"] * 3})
    assert read(table.to_csv(sep="\t", index=False))["text"].tolist() == table["text"].tolist()


def test_damaged_characters_are_blamed_on_the_encoding():
    content = b"name,size\n" + b"app,1\n" * 30 + b"\xe3\x81? reader,4\n"
    with pytest.raises(InputError, match=r"the encoding of .* --encoding"):
        read(content)
    assert np.shape(read(content, encoding="latin-1")) == (31, 2)
