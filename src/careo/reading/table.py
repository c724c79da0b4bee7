"""From a file to a frame."""

from os import PathLike

import pandas as pd


def read_table(path: str | PathLike[str], *, sep: str | None = None, header: bool | None = None) -> pd.DataFrame:
    """Read delimited text."""
    first = str(pd.read_csv(path, sep="\0", header=None, nrows=1).iloc[0, 0])
    sep = sep or (max(",;\t", key=first.count) if set(first) & set(",;\t") else r"\s+")
    header = any(each.isalpha() for each in first) if header is None else header
    return pd.read_csv(path, sep=sep, header=0 if header else None).rename(columns=str)
