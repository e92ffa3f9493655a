"""The most common sizes of reads and writes. Each record names its own four most common."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ...report import DarshanReport
from .._loaded import prefix, required


class DarshanReportTable:
    """A DataFrame `df` and its `html`. The options are those of DataFrame.to_html()."""

    def __init__(self, df: pd.DataFrame, **options: Any) -> None:
        self.df = df
        self.html: str = df.to_html(**options)

    def _repr_html_(self) -> str:
        return self.html


def collapse_access_cols(df: pd.DataFrame, col_name: str) -> pd.DataFrame:
    """All columns, one below the other."""
    return pd.DataFrame({col_name: df.to_numpy().ravel(order="F")})


def get_access_count_df(mod_df: pd.DataFrame, mod: str) -> pd.DataFrame:
    """A row for each size that a record names, with how often the record saw it."""
    def slots(counter: str) -> Any:
        names = [f"{prefix(mod)}_ACCESS{slot}_{counter}" for slot in (1, 2, 3, 4)]
        return mod_df[names].to_numpy().ravel(order="F")

    return pd.DataFrame({"Access Size": slots("ACCESS"), "Count": slots("COUNT")})


def remove_nonzero_rows(df: pd.DataFrame) -> pd.DataFrame:
    """Despite PyDarshan's name for it, this drops the rows that hold only zeros."""
    return df[df.to_numpy().any(axis=1)]


def combine_access_sizes(df: pd.DataFrame) -> pd.DataFrame:
    return df.groupby("Access Size", as_index=False).sum()


def get_most_common_access_sizes(df: pd.DataFrame, n_rows: int = 4) -> pd.DataFrame:
    return df.sort_values("Count", ascending=False)[:n_rows].reset_index(drop=True)


def plot_common_access_table(report: DarshanReport, mod: str,
                             n_rows: int = 4) -> DarshanReportTable:
    named = get_access_count_df(required(report, mod).to_df(attach=None)["counters"], mod)
    table = get_most_common_access_sizes(combine_access_sizes(remove_nonzero_rows(named)), n_rows)
    return DarshanReportTable(table, index=False, border=0)
