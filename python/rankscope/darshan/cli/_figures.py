"""The charts and tables on the page that follows PyDarshan's summary.

Scripts find its parts by their titles, so those are the same as PyDarshan's.
"""

from __future__ import annotations

import base64
import html
import io
from typing import Any, Callable, Iterator

from .. import _abi
from ..backend.cffi_backend import accumulate_records
from ..experimental._loaded import collection, prefix
from ..experimental.aggregators import HISTOGRAM_MODULES
from ..experimental.plots import (data_access_by_filesystem, plot_access_histogram, plot_io_cost,
                                  plot_opcounts, plot_posix_access_pattern)
from ..experimental.plots.plot_common_access_table import (DarshanReportTable,
                                                           plot_common_access_table)
from ..experimental.plots.plot_dxt_heatmap import plot_heatmap
from ..experimental.plots.plot_opcounts import FILE_MODULES, MODULES
from ..lib.accum import log_file_count_summary_table, log_module_overview_table
from ..report import DarshanReport

_LAYERS = ("MPIIO", "POSIX", "DFS", "DAOS", "STDIO")  # from the program down
_LIBRARIES = {"H5F": "HDF5", "H5D": "HDF5", "PNETCDF_FILE": "PNETCDF", "PNETCDF_VAR": "PNETCDF"}


class ReportFigure:
    """A chart or table, drawn at once by `fig_func(**fig_args)`, or without that only a notice.
    The title and the description are HTML."""

    def __init__(self, section_title: str, fig_title: str, fig_func: Callable[..., Any] | None,
                 fig_args: dict[str, Any] | None, fig_description: str = "", fig_width: int = 500,
                 fig_grid_area: str = "", text_only_color: str = "red") -> None:
        self.section_title, self.fig_title = section_title, fig_title
        self.fig_func, self.fig_args = fig_func, fig_args or {}
        self.fig_description, self.fig_width = fig_description, fig_width
        self.fig_grid_area, self.text_only_color = fig_grid_area, text_only_color
        self.fig_html: str | None = None
        self.generate_fig()

    @staticmethod
    def get_encoded_fig(mpl_fig: Any, width: int = 500) -> str:
        """A PNG in base64, with two pixels for each one of `width`."""
        picture = io.BytesIO()
        mpl_fig.savefig(picture, format="png", dpi=2 * width / mpl_fig.figure.get_figwidth())
        return base64.b64encode(picture.getvalue()).decode()

    def generate_fig(self) -> None:
        drawn = self.fig_func(**self.fig_args) if self.fig_func else None
        if isinstance(drawn, DarshanReportTable):
            self.fig_html = drawn.html
        elif drawn is not None and hasattr(drawn, "savefig"):
            picture = self.get_encoded_fig(drawn, self.fig_width)
            self.fig_html = (f'<img src="data:image/png;base64,{picture}" '
                             f'alt="{html.escape(self.fig_title)}" width="{self.fig_width}">')
        elif drawn is not None:
            raise NotImplementedError(f"a {type(drawn).__name__} is neither a plot nor a table")


def _heatmaps(report: DarshanReport, with_dxt: bool) -> Iterator[ReportFigure]:
    def notice(title: str, text: str) -> ReportFigure:
        return ReportFigure("I/O Summary", title, None, None, text)

    def heatmap(title: str, **arguments: Any) -> ReportFigure:
        return ReportFigure("I/O Summary", title, plot_heatmap, {"report": report, **arguments},
                            "The bytes that each rank read and wrote over time. The bars above "
                            "add up all ranks, and those at the side the whole run.")

    if not report.heatmaps and not set(_abi.DXT) & set(report.modules):
        yield notice("Heat Map", "This log does not say when its I/O happened: it has neither a "
                     "HEATMAP module nor a DXT trace. <code>rankscope record</code> writes logs "
                     "that do.")
    for layer in _LAYERS:
        if layer in report.heatmaps:
            yield heatmap(f"Heat Map: HEATMAP {layer}", mod="HEATMAP", submodule=layer)
        mod = f"DXT_{layer}"
        if mod not in report.modules:
            continue
        title = f"Heat Map: {mod}"
        if not with_dxt:
            yield notice(title, f"The log has a {mod} trace, which can take long to read. Add "
                         "<code>--enable_dxt_heatmap</code> to draw it.")
        elif any(len(collection(report, mod).segments(op)) for op in ("read", "write")):
            yield heatmap(title, mod=mod)
        else:
            yield notice(title, "No read or write of the chosen files was traced.")


def _module(report: DarshanReport, mod: str) -> Iterator[ReportFigure]:
    def figure(title: str, draw: Callable[..., Any], text: str, **arguments: Any) -> ReportFigure:
        return ReportFigure(f"Per-Module Statistics: {_LIBRARIES.get(mod, mod)}", title, draw,
                            arguments, text)

    if mod in _abi.ACCUMULATED:
        metrics, record = accumulate_records(report.records[mod].to_df(), mod,
                                             report.metadata["job"]["nprocs"])
        yield figure("Overview", log_module_overview_table,
                     "The rate is all bytes over the I/O time of the slowest rank.",
                     derived_metrics=metrics, mod_name=mod)
        has_offsets = f"{prefix(mod)}_MAX_BYTE_READ" in _abi.int_names(mod)
        yield figure(f"{'Object' if mod == 'DAOS' else 'File'} Count Summary",
                     log_file_count_summary_table,
                     "A size is estimated from the highest offset that was read or written."
                     if has_offsets else "This module records no offsets, so sizes show as 0.",
                     derived_metrics=metrics, mod_name=mod)
        if mod == "POSIX":
            yield figure("Access Pattern", plot_posix_access_pattern,
                         "A sequential call starts after the end of the one before it, and a "
                         "consecutive one right at that end.", record=record)
    if mod in HISTOGRAM_MODULES:
        yield figure("Access Sizes", plot_access_histogram, "Reads and writes by size, in bytes.",
                     report=report, mod=mod)
        yield figure("Common Access Sizes", plot_common_access_table,
                     "Counted from the four most common sizes of each record.",
                     report=report, mod=mod)
    drawn_with_data = any(mod == files and len(collection(report, data))
                          for data, files in FILE_MODULES.items())
    if mod in MODULES and not drawn_with_data:
        yield figure("Operation Counts", plot_opcounts, "Calls by kind.", report=report, mod=mod)


def figures_of(report: DarshanReport, with_dxt: bool) -> Iterator[ReportFigure]:
    if not report.modules:
        yield ReportFigure("", "", None, None, "No module of this log holds a record, so there "
                           "is nothing to draw.")
        return
    yield from _heatmaps(report, with_dxt)
    yield ReportFigure("Cross-Module Comparisons", "I/O Cost", plot_io_cost, {"report": report},
                       "The time that an average rank spent in each layer. A layer includes the "
                       "layers that it calls, so the bars do not add up.")
    for mod, records in report.records.items():
        if len(records):
            yield from _module(report, mod)
    yield ReportFigure("Data Access by Category", "", data_access_by_filesystem.plot_with_report,
                       {"report": report, "num_cats": 8},
                       "POSIX and STDIO by the first folder of the path, for the eight folders "
                       "with the most bytes.")
