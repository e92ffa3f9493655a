"""The bytes and files of POSIX and STDIO, by the first folder of their paths."""

from __future__ import annotations

from typing import Any, Callable, Sequence, Tuple

import numpy as np
import pandas as pd

from ...._native import UsageError
from ..._text import spelled_size
from ...report import DarshanReport
from .._loaded import collection
from ._figures import literal, new_figure

Tables = Tuple[pd.DataFrame, pd.DataFrame]  # the reads and the writes
Totals = Tuple[Any, Any]  # a Series for the reads and one for the writes

_MODULES = ("POSIX", "STDIO")
_ROOT = "filesystem_root"
_FONT_SIZE = 18


def convert_file_path_to_root_path(file_path: str) -> str:
    """`/scratch` for `/scratch/a/b`. A number is what Darshan leaves of a name that it hides."""
    if file_path.startswith("//"):
        return "/"
    root = "/" * file_path.startswith("/") + file_path.lstrip("/").partition("/")[0]
    return f"anonymized\n({root})" if root.isdigit() else root


def identify_filesystems(file_id_dict: dict[int, str], verbose: bool = False) -> list[str]:
    """The roots of some names, each once."""
    roots = list(dict.fromkeys(map(convert_file_path_to_root_path, file_id_dict.values())))
    if verbose:
        print("Roots:", roots)
    return roots


def convert_id_dict_to_arrays(file_id_dict: dict[int, str]) -> tuple[Any, Any]:
    return np.array(list(file_id_dict), np.uint64), np.array(list(file_id_dict.values()), object)


def convert_file_id_to_path(input_id: float, file_hashes: Any, file_paths: Any) -> str | None:
    """The path of an id, which pandas may have rounded to a float."""
    wanted = input_id if isinstance(input_id, float) else np.uint64(input_id)
    return next(iter(file_paths[file_hashes == wanted]), None)


def _moved(table: pd.DataFrame, counter: str) -> Any:
    """Each row's bytes, in whichever of the two modules it has them."""
    names = [f"{mod}_{counter}" for mod in _MODULES if f"{mod}_{counter}" in table]
    return table[names].sum(axis=1).astype(np.int64)


def rec_to_rw_counter_dfs(report: DarshanReport, mod: str = "POSIX") -> Tables:
    """The counters of the records that read, and of those that wrote, from both modules."""
    tables = [records.to_df()["counters"].astype({"id": np.uint64})
              for records in (collection(report, name) for name in _MODULES) if len(records)]
    table = pd.concat(tables) if tables else pd.DataFrame({"rank": [], "id": []})
    reads, writes = (table[_moved(table, counter).to_numpy() > 0]
                     for counter in ("BYTES_READ", "BYTES_WRITTEN"))
    return reads, writes


def add_filesystem_cols(df_reads: pd.DataFrame, df_writes: pd.DataFrame,
                        file_id_dict: dict[int, str]) -> Tables:
    """Adds the columns `filepath` and `filesystem_root`."""
    def with_paths(table: pd.DataFrame) -> pd.DataFrame:
        paths = [file_id_dict.get(id_, str(id_)) for id_ in table["id"].tolist()]
        columns = {"filepath": paths, _ROOT: list(map(convert_file_path_to_root_path, paths))}
        return table.assign(**{key: pd.Series(values, table.index, dtype=object)
                               for key, values in columns.items()})

    return with_paths(df_reads), with_paths(df_writes)


def rec_to_rw_counter_dfs_with_cols(report: DarshanReport, file_id_dict: dict[int, str],
                                    mod: str = "POSIX") -> Tables:
    return add_filesystem_cols(*rec_to_rw_counter_dfs(report, mod), file_id_dict)


def process_byte_counts(df_reads: pd.DataFrame, df_writes: pd.DataFrame) -> Totals:
    """The bytes read and written under each root."""
    reads, writes = (_moved(table, counter).rename(counter).groupby(table[_ROOT]).sum()
                     for table, counter in ((df_reads, "BYTES_READ"), (df_writes, "BYTES_WRITTEN")))
    return reads, writes


def process_unique_files(df_reads: pd.DataFrame, df_writes: pd.DataFrame) -> Totals:
    """The number of files read and written under each root."""
    reads, writes = (table["filepath"].groupby(table[_ROOT]).nunique()
                     for table in (df_reads, df_writes))
    return reads, writes


def empty_series_handler(series: Any, filesystem_roots: Sequence[str]) -> Any:
    """A float for every root, which is 0 where the series has none."""
    return series.astype(float).reindex(filesystem_roots, fill_value=0.0)


def check_empty_series(read_groups: Any, write_groups: Any,
                       filesystem_roots: Sequence[str]) -> Totals:
    return (empty_series_handler(read_groups, filesystem_roots),
            empty_series_handler(write_groups, filesystem_roots))


def unique_fs_rw_counter(report: DarshanReport, filesystem_roots: Sequence[str],
                         file_id_dict: dict[int, str], processing_func: Callable[..., Totals],
                         mod: str = "POSIX", verbose: bool = False) -> Totals:
    """What process_byte_counts() or process_unique_files() gives, for each of the roots."""
    if mod not in _MODULES:
        raise NotImplementedError(f"{mod} cannot be divided by file system; POSIX and STDIO can")
    if mod not in report.modules:
        raise UsageError(f"{mod} module data is required, but the log has none")
    reads, writes = rec_to_rw_counter_dfs_with_cols(report, file_id_dict, mod)
    totals = check_empty_series(*processing_func(df_reads=reads, df_writes=writes),
                                filesystem_roots)
    if verbose:
        print("Read:", totals[0], "Written:", totals[1], sep="\n")
    return totals


def _draw_column(column: Any, roots: Sequence[str], noun: str, reads: Any, writes: Any,
                 spell: Callable[[Any], object]) -> None:
    values = np.concatenate([reads, writes])
    if values.max() > 100 * max(values.min(), 1):
        column[0].set_xscale("symlog")
        column[-1].set_xlabel("symmetric log scaled")
    for axes, root in zip(column, roots):
        axes.barh([0, 1], [writes[root], reads[root]], color=["C1", "C0"], alpha=0.35)
        for height, verb, series in (0.75, "read", reads), (0.25, "written", writes):
            axes.text(0, height, f" {noun} {verb}: {spell(series[root])}", va="center",
                      fontsize=_FONT_SIZE, transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        axes.minorticks_off()
        axes.spines["right"].set_visible(False)
    column[0].set_xlim(left=0)


def plot_data(fig: Any, file_rd_series: Any, file_wr_series: Any, bytes_rd_series: Any,
              bytes_wr_series: Any, filesystem_roots: Sequence[str],
              num_cats: int | None = None) -> None:
    """Draws the first `num_cats` roots of the series on `fig`: bytes left, and files right."""
    roots = list(bytes_rd_series.index[:len(filesystem_roots)][:num_cats])
    left, right = fig.subplots(len(roots), 2, sharex="col", squeeze=False).T
    _draw_column(left, roots, "bytes", bytes_rd_series, bytes_wr_series, spelled_size)
    _draw_column(right, roots, "files", file_rd_series, file_wr_series, int)
    for axes, root in zip(left, roots):
        axes.annotate("anonymized" if root.startswith("anonymized\n") else literal(root),
                      (-0.05, 0.5), xycoords="axes fraction", fontsize=_FONT_SIZE, ha="right",
                      va="center")


def plot_with_report(report: DarshanReport, verbose: bool = False,
                     num_cats: int | None = None) -> Any:
    """A figure of the `num_cats` roots with the most bytes; None without POSIX or STDIO records."""
    names = {id_: report.name_records.get(id_, str(id_))
             for mod in _MODULES for id_ in collection(report, mod).column("id").tolist()}
    if not names:
        return None
    roots = identify_filesystems(names, verbose)
    tables = rec_to_rw_counter_dfs_with_cols(report, names)
    files = check_empty_series(*process_unique_files(*tables), roots)
    volumes = check_empty_series(*process_byte_counts(*tables), roots)
    order = (volumes[0] + volumes[1]).to_numpy().argsort(kind="stable")[::-1]
    figure = new_figure(figsize=(12, max(16, len(roots[:num_cats]))))
    figure.subplots_adjust(left=0.2, right=0.97, bottom=0.04, top=0.98)
    files_read, files_written, read, written = (series.iloc[order] for series in (*files, *volumes))
    plot_data(figure, files_read, files_written, read, written, roots, num_cats)
    return figure
