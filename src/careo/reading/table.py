"""From a file to a frame."""

from os import PathLike

import pandas as pd


def read_table(path: str | PathLike[str], *, sep: str = ",", header: bool = True) -> pd.DataFrame:
    """Read delimited text."""
    return pd.read_csv(path, sep=sep, header=0 if header else None).rename(columns=str)
